/* y += A x, for a sparse matrix in compressed rows (CSR). A step is one row.
 * It has the seven bands of a three-dimensional mesh, and one far column that
 * may be anywhere. */

#include "spmv.h"

int
main(int argc, char **argv)
{
    const Size size = resident_size_from(argc, argv, 350000);
    const Problem p = set_up(size);

    work_begin();
    for (uint64_t step = 0, row = 0; step < size.steps; step++) {
        double sum = 0;
        for (uint64_t i = p.starts[row]; i < p.starts[row + 1]; i++)
            sum += p.values[i] * p.x[p.columns[i]];
        p.y[row] += sum;
        row = following(row, p.rows);
    }
    work_end();

    /* x rises evenly, so the bands cancel but for one diagonal element. */
    uint64_t digest = 0, wrong = 0;
    for (uint64_t row = 0; row < smaller(size.steps, p.rows); row++) {
        const uint64_t far = p.columns[row * ROW_ENTRIES + BANDS];
        const uint64_t times = visits(row, p.rows, size.steps);
        const uint64_t value = p.y[row];
        wrong |= value ^ times * (row + p.margin + far);
        digest = digest_add(digest, value);
    }
    return report("spmv", digest, !wrong);
}
