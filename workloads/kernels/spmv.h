/* The matrix of spmv, for one thread or for many. */

#ifndef KERNELS_SPMV_H
#define KERNELS_SPMV_H

#include "memory_bound.h"

enum
{
    SEED = 22,
    BANDS = 7,
    ROW_ENTRIES = BANDS + 1,
    /* Its entries, its start, and its elements of x and y. */
    ROW_BYTES = ROW_ENTRIES * (8 + 4) + 4 + 2 * 8
};

typedef struct
{
    uint64_t rows;
    /* x has this many more elements at each end, for the outer bands. */
    uint64_t margin;
    double *values, *x, *y;
    uint32_t *columns, *starts;
} Problem;

static Problem
set_up(Size size)
{
    const uint32_t side = 1u << log2_of(size.bytes / 128) / 3;
    const uint32_t plane = side * side;
    Problem p = {.margin = plane, .values = size.memory};
    p.rows = (size.bytes - 2 * p.margin * sizeof(double) - 4) / ROW_BYTES;
    p.x = p.values + p.rows * ROW_ENTRIES;
    p.y = p.x + p.rows + 2 * p.margin;
    p.columns = (uint32_t *)(p.y + p.rows);
    p.starts = p.columns + p.rows * ROW_ENTRIES;

    for (uint64_t i = 0; i < p.rows + 2 * p.margin; i++)
        p.x[i] = i;

    static const double weights[ROW_ENTRIES] = {-1, -1, -1, 7, -1, -1, -1, 1};
    const IndexPair first_row[] = {index_pair(0, plane - side),
                                   index_pair(plane - 1, plane),
                                   index_pair(plane + 1, plane + side)};
    Rng rng = rng_seed(SEED);
    for (uint64_t row = 0; row < p.rows; row++) {
        IndexPair *pairs = (IndexPair *)&p.columns[row * ROW_ENTRIES];
        for (int i = 0; i < 3; i++)
            pairs[i] = first_row[i] + row * index_pair(1, 1);
        pairs[3] = index_pair(row + 2 * plane, rng_below(&rng, p.rows));
#pragma unroll
        for (int i = 0; i < ROW_ENTRIES; i++)
            p.values[row * ROW_ENTRIES + i] = weights[i];
        p.starts[row + 1] = (row + 1) * ROW_ENTRIES;
    }
    return p;
}

#endif
