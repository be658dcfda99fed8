/* A radix-2 complex FFT in place, followed by its inverse. */

#include "common.h"

#include <math.h>

enum
{
    POINTS = 2048,
    SEED = 7
};

typedef struct
{
    double re, im;
} Complex;

static const double pi = 3.14159265358979323846;

/* From numpy.fft: the sum of (k + 1) X[k]. The weights expose bins that are
 * right but out of order. */
static const Complex expected = {-64679.06372154155, 2304364.5967224063};

static Complex samples[POINTS];
static Complex twiddles[POINTS / 2];

static Complex
next_sample(Rng *rng)
{
    double re = rng_next(rng) / 0x1p31 - 1;
    double im = rng_next(rng) / 0x1p31 - 1;
    return (Complex){re, im};
}

static bool
close_to(Complex a, Complex b, double tolerance)
{
    return fabs(a.re - b.re) < tolerance && fabs(a.im - b.im) < tolerance;
}

static void
reverse_index_bits(Complex *x)
{
    size_t mirror = 0;
    for (size_t i = 1; i < POINTS; i++) {
        /* Adds one to mirror, with the carry running towards bit 0. */
        size_t bit = POINTS;
        do {
            bit >>= 1;
            mirror ^= bit;
        } while (!(mirror & bit));
        if (i < mirror) {
            Complex held = x[i];
            x[i] = x[mirror];
            x[mirror] = held;
        }
    }
}

/* sign is that of the exponent: -1 forward, +1 inverse. Neither scales. */
static void
transform(Complex *x, double sign)
{
    reverse_index_bits(x);
    for (size_t half = 1; half < POINTS; half *= 2) {
        size_t stride = POINTS / (2 * half);
        for (Complex *group = x; group < x + POINTS; group += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                Complex w = twiddles[k * stride];
                w.im *= sign;
                Complex a = group[k], b = group[k + half];
                Complex t = {w.re * b.re - w.im * b.im,
                             w.re * b.im + w.im * b.re};
                group[k] = (Complex){a.re + t.re, a.im + t.im};
                group[k + half] = (Complex){a.re - t.re, a.im - t.im};
            }
        }
    }
}

int
main(void)
{
    Rng rng = rng_seed(SEED);
    for (int i = 0; i < POINTS; i++)
        samples[i] = next_sample(&rng);
    for (int k = 0; k < POINTS / 2; k++) {
        double angle = 2 * pi * k / POINTS;
        twiddles[k] = (Complex){cos(angle), sin(angle)};
    }

    transform(samples, -1);
    Complex sum = {0, 0};
    for (int k = 0; k < POINTS; k++) {
        sum.re += (k + 1) * samples[k].re;
        sum.im += (k + 1) * samples[k].im;
    }
    bool correct = close_to(sum, expected, 1e-5);

    transform(samples, +1);
    rng = rng_seed(SEED);
    for (int i = 0; i < POINTS; i++) {
        Complex back = {samples[i].re / POINTS, samples[i].im / POINTS};
        correct &= close_to(back, next_sample(&rng), 1e-12);
    }

    printf("fft re=%.6f im=%.6f", sum.re, sum.im);
    return verdict(correct);
}
