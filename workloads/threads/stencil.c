/* The stencil, in whole sweeps with a barrier after each. Every thread has a
 * band of rows, and reads the edges that its neighbours have written. A step
 * is one line of cells. */

#include "team.h"

#include "stencil.h"

static uint64_t lines, sweeps;
static Line *grids;

static void
work(uint64_t member)
{
    const uint64_t mask = lines - 1;
    const uint64_t row = (1u << log2_of(lines * LINE_WORDS) / 2) / LINE_WORDS;
    const Share own = share_of(member, lines);
    for (uint64_t sweep = 0; sweep < sweeps; sweep++) {
        Line *from = grids + sweep % 2 * lines;
        Line *to = grids + (sweep + 1) % 2 * lines;
        for (uint64_t line = own.first; line < own.end; line++)
            relax(to[line], from[(line - row) & mask],
                  from[(line + row) & mask],
                  from[(line - 1) & mask][LINE_WORDS - 1], from[line],
                  from[(line + 1) & mask][0]);
        wait_for_the_team();
    }
}

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 320000);
    lines = size.bytes / (2 * sizeof(Line));
    sweeps = (size.steps + lines - 1) / lines;
    grids = size.memory;
    for (uint64_t line = 0; line < lines; line++)
        grids[line][0] = HOT;

    work_as_a_team(work);

    Line expected = {HOT};
    for (uint64_t sweep = 0; sweep < sweeps; sweep++)
        relax_alone(expected);
    Line *last = grids + sweeps % 2 * lines;
    return report("stencil", last[0][0] * 1e6,
                  all_like(expected, last, lines));
}
