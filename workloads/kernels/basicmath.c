/* Cubic equations, integer square roots and angle conversions. */

#include "common.h"

#include <inttypes.h>
#include <math.h>

enum
{
    CUBICS = 1024,
    SQUARE_ROOTS = 4096,
    ANGLES = 3600
};

static const double pi = 3.14159265358979323846;

/* From numpy.roots and Python's math.isqrt. */
static const double expected_cubics = 6861.090551394909;
static const uint64_t expected_isqrt = 177741084;

/* x^3 + a x^2 + b x + c */
typedef struct
{
    double a, b, c;
} Cubic;

static Cubic cubics[CUBICS];
static uint32_t radicands[SQUARE_ROOTS];
static double angles[ANGLES];

/* Stores the real roots and returns how many there are. */
static int
solve_cubic(Cubic f, double roots[3])
{
    /* With x = t - shift, the equation is t^3 + 3 p t + 2 q = 0. */
    double shift = f.a / 3;
    double p = f.b / 3 - shift * shift;
    double q = shift * shift * shift + (f.c - shift * f.b) / 2;
    double discriminant = q * q + p * p * p;

    if (discriminant < 0) {
        double radius = sqrt(-p);
        double angle = acos(q / (p * radius));
        for (int k = 0; k < 3; k++)
            roots[k] = 2 * radius * cos((angle + 2 * pi * k) / 3) - shift;
        return 3;
    }
    /* Of Cardano's two cube roots, the larger is free of cancellation. */
    double u = cbrt(-q - copysign(sqrt(discriminant), q));
    roots[0] = (u == 0 ? 0 : u - p / u) - shift;
    return 1;
}

static uint32_t
integer_sqrt(uint32_t n)
{
    uint32_t root = 0;
    for (uint32_t bit = 1u << 15; bit; bit >>= 1) {
        uint32_t trial = root | bit;
        if (trial * trial <= n)
            root = trial;
    }
    return root;
}

static double
coefficient(Rng *rng, double limit)
{
    return (rng_next(rng) / 0x1p31 - 1) * limit;
}

/* The sum of the magnitudes of all real roots. */
static double
run_cubics(Rng *rng)
{
    /* These ranges make one real root and three both common. */
    for (int i = 0; i < CUBICS; i++) {
        cubics[i].a = coefficient(rng, 10);
        cubics[i].b = coefficient(rng, 50);
        cubics[i].c = coefficient(rng, 50);
    }
    double sum = 0;
    for (int i = 0; i < CUBICS; i++) {
        double roots[3];
        int count = solve_cubic(cubics[i], roots);
        for (int k = 0; k < count; k++)
            sum += fabs(roots[k]);
    }
    return sum;
}

static uint64_t
run_square_roots(Rng *rng)
{
    for (int i = 0; i < SQUARE_ROOTS; i++)
        radicands[i] = rng_next(rng);
    uint64_t sum = 0;
    for (int i = 0; i < SQUARE_ROOTS; i++)
        sum += integer_sqrt(radicands[i]);
    return sum;
}

/* Converts each tenth of a degree in a turn to radians and back. Returns the
 * sum in radians, or NaN if an angle does not come back. */
static double
run_angles(void)
{
    for (int i = 0; i < ANGLES; i++)
        angles[i] = i / 10.0 * (pi / 180);
    double sum = 0;
    for (int i = 0; i < ANGLES; i++) {
        if (fabs(angles[i] * (180 / pi) - i / 10.0) > 1e-9)
            return NAN;
        sum += angles[i];
    }
    return sum;
}

int
main(void)
{
    Rng rng = rng_seed(6);
    double roots = run_cubics(&rng);
    uint64_t isqrt = run_square_roots(&rng);
    double radians = run_angles();

    printf("basicmath cubics=%.6f isqrt=%" PRIu64 " radians=%.6f", roots,
           isqrt, radians);
    return verdict(fabs(roots - expected_cubics) < 1e-6 &&
                   isqrt == expected_isqrt &&
                   fabs(radians - (ANGLES - 1) * pi) < 1e-6);
}
