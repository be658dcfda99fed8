/* Copy, scale, add and triad passes in the manner of STREAM: sequential
 * traffic whose misses can overlap.
 *
 * Initialisation must end within a warm-up of 1.5 million instructions. The
 * loops are unrolled so that few instructions go to counting. */

#include "common.h"

#include <inttypes.h>

enum
{
    LENGTH = 128 * 1024,
    SCALAR = 3
};

static _Alignas(64) double a[LENGTH], b[LENGTH], c[LENGTH];

/* Stops the compiler from merging passes or dropping their stores. */
static inline void
end_pass(void)
{
    __asm__ volatile("" : : "r"(a), "r"(b), "r"(c) : "memory");
}

static void
initialise(void)
{
    double index = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++) {
        a[i] = index++;
        b[i] = 1;
        c[i] = 2;
    }
    end_pass();
}

static void
run_passes(void)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++) {
        /* The volatile store keeps this loop from becoming a memcpy call. */
        *(volatile double *)&c[i] = a[i];
    }
    end_pass();
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++)
        b[i] = SCALAR * c[i];
    end_pass();
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++)
        c[i] = a[i] + b[i];
    end_pass();
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++)
        a[i] = b[i] + SCALAR * c[i];
    end_pass();
}

int
main(void)
{
    initialise();
    run_passes();

    /* Every value is an integer below 2^53, so the sums are exact. */
    double sum_a = 0, sum_b = 0, sum_c = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++) {
        sum_a += a[i];
        sum_b += b[i];
        sum_c += c[i];
    }

    const double indices = LENGTH * (LENGTH - 1.0) / 2;
    printf("stream a=%" PRIu64 " b=%" PRIu64 " c=%" PRIu64, (uint64_t)sum_a,
           (uint64_t)sum_b, (uint64_t)sum_c);
    return verdict(sum_a == SCALAR * (SCALAR + 2) * indices &&
                   sum_b == SCALAR * indices &&
                   sum_c == (SCALAR + 1) * indices);
}
