/* Random updates of one table by all threads. A step adds a number to one line
 * with an atomic instruction, so that no update is lost. */

#include "team.h"

typedef _Atomic uint64_t Line[LINE_WORDS];

static uint64_t lines, steps;
static Line *table;

static void
work(uint64_t member)
{
    const Share own = share_of(member, steps);
    const uint64_t mask = lines - 1;
    Line *const shared = table;
    for (uint64_t step = own.first; step < own.end; step++)
        atomic_fetch_add_explicit(shared[scramble(step) & mask], 2 * step + 1,
                                  memory_order_relaxed);
}

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 2500000);
    lines = size.bytes / sizeof(Line);
    steps = size.steps;
    table = size.memory;

    work_as_a_team(work);

    const Totals totals = totals_of(size.memory, lines, sizeof(Line));
    return report("gups", totals.digest, totals.sum == steps * steps);
}
