/* y += A x. Each thread takes the next few rows when it has done its last, and
 * all wait for one another after a pass. A step is one row. */

#include "team.h"

#include "spmv.h"

enum
{
    ROWS_AT_ONCE = 64
};

static Problem problem;
static uint64_t steps;
static _Alignas(LINE_BYTES) _Atomic uint64_t next_row;

static void
work(uint64_t member)
{
    (void)member;
    const Problem p = problem;
    for (uint64_t done = 0; done < steps; done += p.rows) {
        const uint64_t rows = smaller(steps - done, p.rows);
        for (Share own; take_some(&next_row, rows, ROWS_AT_ONCE, &own);) {
            for (uint64_t row = own.first; row < own.end; row++) {
                double sum = 0;
                for (uint64_t i = p.starts[row]; i < p.starts[row + 1]; i++)
                    sum += p.values[i] * p.x[p.columns[i]];
                p.y[row] += sum;
            }
        }
        if (wait_for_the_team())
            next_row = 0;
        wait_for_the_team();
    }
}

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 350000);
    const Problem p = problem = set_up(size);
    steps = size.steps;

    work_as_a_team(work);

    /* x rises evenly, so the bands cancel but for one diagonal element. */
    uint64_t digest = 0, wrong = 0;
    for (uint64_t row = 0; row < smaller(steps, p.rows); row++) {
        const uint64_t far = p.columns[row * ROW_ENTRIES + BANDS];
        const uint64_t value = p.y[row];
        wrong |= value ^ visits(row, p.rows, steps) * (row + p.margin + far);
        digest = digest_add(digest, value);
    }
    return report("spmv", digest, !wrong);
}
