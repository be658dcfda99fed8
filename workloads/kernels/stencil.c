/* Jacobi sweeps of a five-point stencil between two grids of doubles: heat
 * spreads over a plate that is warmed evenly. A step is one line of cells. The
 * end of a row joins the start of the next, and the last row the first, so
 * there are no edges. */

#include "stencil.h"

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 320000);
    const uint64_t lines = size.bytes / (2 * sizeof(Line)), mask = lines - 1;
    /* The grid is square, or twice as high as it is wide. */
    const uint64_t row = (1u << log2_of(lines * LINE_WORDS) / 2) / LINE_WORDS;
    Line *from = size.memory, *to = from + lines;
    for (uint64_t line = 0; line < lines; line++)
        from[line][0] = HOT;

    work_begin();
    for (uint64_t left = size.steps;; left -= lines) {
        const uint64_t count = smaller(left, lines);
        for (uint64_t line = 0; line < count; line++)
            relax(to[line], from[(line - row) & mask],
                  from[(line + row) & mask],
                  from[(line - 1) & mask][LINE_WORDS - 1], from[line],
                  from[(line + 1) & mask][0]);
        if (left <= lines)
            break;
        Line *const swept = to;
        to = from;
        from = swept;
    }
    work_end();

    const uint64_t whole_sweeps = (size.steps - 1) / lines;
    const uint64_t last_lines = size.steps - whole_sweeps * lines;
    Line expected = {HOT};
    for (uint64_t sweep = 0; sweep < whole_sweeps; sweep++)
        relax_alone(expected);
    bool correct = all_like(expected, from, lines);
    relax_alone(expected);
    correct &= all_like(expected, to, last_lines);

    uint64_t digest = last_lines;
    for (int i = 0; i < LINE_WORDS; i++)
        digest = digest_add(digest, to[last_lines - 1][i] * 1e6);
    return report("stencil", digest, correct);
}
