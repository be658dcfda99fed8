/* The triad of STREAM. Each thread has its own part of the three arrays, and
 * all wait for one another after a pass. A step is one line of each array. */

#include "team.h"

typedef double Line[LINE_WORDS];

static uint64_t lines, steps;
static Line *arrays;

static void
work(uint64_t member)
{
    Line *a = arrays, *b = a + lines, *c = b + lines;
    for (uint64_t pass = 0; pass * lines < steps; pass++) {
        const Share own =
            share_of(member, smaller(steps - pass * lines, lines));
        for (uint64_t line = own.first; line < own.end; line++)
#pragma unroll
            for (int i = 0; i < LINE_WORDS; i++)
                a[line][i] = b[line][i] + (pass + 1.0) * c[line][i];
        wait_for_the_team();
    }
}

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 700000);
    lines = size.bytes / (3 * sizeof(Line));
    steps = size.steps;
    arrays = size.memory;
    for (uint64_t line = 0; line < lines; line++) {
        arrays[lines + line][0] = line;
        arrays[2 * lines + line][0] = 3;
    }

    work_as_a_team(work);

    uint64_t digest = 0, wrong = 0;
    for (uint64_t line = 0; line < smaller(steps, lines); line++) {
        const uint64_t value = arrays[line][0];
        wrong |= value ^ (line + 3 * visits(line, lines, steps));
        digest = digest_add(digest, value);
    }
    return report("triad", digest, !wrong);
}
