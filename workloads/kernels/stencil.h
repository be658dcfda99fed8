/* The cells of stencil, for one thread or for many. */

#ifndef KERNELS_STENCIL_H
#define KERNELS_STENCIL_H

#include "memory_bound.h"

enum
{
    /* At the start, the first cell of every line is this hot. */
    HOT = 1000
};

typedef double Line[LINE_WORDS];

static inline void
relax(double *restrict out, const double *north, const double *south,
      double west, const double *here, double east)
{
    const double row[] = {west,    here[0], here[1], here[2], here[3],
                          here[4], here[5], here[6], here[7], east};
#pragma unroll
    for (int i = 0; i < LINE_WORDS; i++) {
        const double around = north[i] + south[i] + row[i] + row[i + 2];
        out[i] = 0.2 * (around + row[i + 1]) + 1;
    }
}

/* All lines start alike and so stay alike. One line that is its own neighbour
 * therefore gives the answer for a grid of any size. */
static void
relax_alone(Line line)
{
    Line old;
    memcpy(old, line, sizeof(old));
    relax(line, old, old, old[LINE_WORDS - 1], old, old[0]);
}

static bool
all_like(const Line expected, Line *grid, uint64_t lines)
{
    for (uint64_t line = 0; line < lines; line++)
        if (grid[line][0] != expected[0])
            return false;
    return true;
}

#endif
