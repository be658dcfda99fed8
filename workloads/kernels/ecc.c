/* One side of an elliptic-curve Diffie-Hellman exchange on NIST P-256. The
 * branches depend on the scalar, so this is not fit to protect secrets. */

#include "common.h"

enum
{
    LIMBS = 4,
    BITS = 64 * LIMBS
};

__extension__ typedef unsigned __int128 Wide;

/* Least significant limb first. Field elements are held in Montgomery form,
 * as x R mod p with R = 2^256. */
typedef struct
{
    uint64_t limb[LIMBS];
} Number;

/* Jacobian coordinates: the affine point is (x / z^2, y / z^3). */
typedef struct
{
    Number x, y, z;
} Point;

static const Number prime = {{0xffffffffffffffff, 0x00000000ffffffff,
                              0x0000000000000000, 0xffffffff00000001}};
static const Number r_squared = {{0x0000000000000003, 0xfffffffbffffffff,
                                  0xfffffffffffffffe, 0x00000004fffffffd}};
static const Number one = {{1}};

/* The peer's public key, and the shared secret from Python's cryptography. */
static const Number peer_x = {{0xa1f26c9c3fdc5a9d, 0x44a8dfa78eb51dd4,
                               0x87759a8a24c06d76, 0x304cffec57093a36}};
static const Number peer_y = {{0x0330e931ec2408be, 0xc172263fe7bb1cf7,
                               0x925da662f5a0064e, 0x6bb9f3ad495e041d}};
static const char expected[] =
    "b20c4c4b9b4748457604ae16a1611572de4c6fd9e2bbb42cdf23667770a85ae3";

static bool
bit_of(const Number *n, int bit)
{
    return n->limb[bit / 64] >> bit % 64 & 1;
}

/* Returns the carry. Here and below, out may be one of the operands. */
static uint64_t
add_limbs(Number *out, const Number *a, const Number *b)
{
    uint64_t carry = 0;
    for (int i = 0; i < LIMBS; i++) {
        Wide sum = (Wide)a->limb[i] + b->limb[i] + carry;
        out->limb[i] = (uint64_t)sum;
        carry = (uint64_t)(sum >> 64);
    }
    return carry;
}

/* Returns the borrow. */
static uint64_t
subtract_limbs(Number *out, const Number *a, const Number *b)
{
    uint64_t borrow = 0;
    for (int i = 0; i < LIMBS; i++) {
        Wide difference = (Wide)a->limb[i] - b->limb[i] - borrow;
        out->limb[i] = (uint64_t)difference;
        borrow = (uint64_t)(difference >> 127);
    }
    return borrow;
}

/* Reduces n + carry R, which must be below 2 p. */
static void
reduce_once(Number *n, uint64_t carry)
{
    Number less;
    if (subtract_limbs(&less, n, &prime) == carry)
        *n = less;
}

static void
add(Number *out, const Number *a, const Number *b)
{
    reduce_once(out, add_limbs(out, a, b));
}

static void
subtract(Number *out, const Number *a, const Number *b)
{
    if (subtract_limbs(out, a, b))
        add_limbs(out, out, &prime);
}

/* Adds n * factor to the LIMBS words at sum and returns the word carried. */
static uint64_t
accumulate(uint64_t *sum, const Number *n, uint64_t factor)
{
    uint64_t carry = 0;
    for (int i = 0; i < LIMBS; i++) {
        Wide term = (Wide)n->limb[i] * factor + sum[i] + carry;
        sum[i] = (uint64_t)term;
        carry = (uint64_t)(term >> 64);
    }
    return carry;
}

/* a b / R mod p. */
static void
multiply(Number *out, const Number *a, const Number *b)
{
    uint64_t product[2 * LIMBS] = {0};
    for (int i = 0; i < LIMBS; i++)
        product[i + LIMBS] = accumulate(product + i, a, b->limb[i]);

    /* p = -1 mod 2^64, so adding p times a limb clears that limb. The carries
     * all land in the upper half, so they can wait until the end. */
    Number carries, upper;
    for (int i = 0; i < LIMBS; i++)
        carries.limb[i] = accumulate(product + i, &prime, product[i]);
    for (int i = 0; i < LIMBS; i++)
        upper.limb[i] = product[i + LIMBS];
    add(out, &upper, &carries);
}

/* By Fermat's little theorem, the inverse is a^(p - 2). */
static void
invert(Number *out, const Number *a)
{
    Number exponent = prime, power = *a;
    exponent.limb[0] -= 2;
    for (int bit = BITS - 2; bit >= 0; bit--) {
        multiply(&power, &power, &power);
        if (bit_of(&exponent, bit))
            multiply(&power, &power, a);
    }
    *out = power;
}

static void
double_point(Point *p)
{
    /* The curve has a = -3, so 3 x^2 + a z^4 = 3 (x - z^2) (x + z^2). */
    Number slope, t, u;
    multiply(&t, &p->z, &p->z);
    subtract(&u, &p->x, &t);
    add(&t, &p->x, &t);
    multiply(&t, &t, &u);
    add(&slope, &t, &t);
    add(&slope, &slope, &t);

    Number two_yy, four_xyy;
    add(&t, &p->y, &p->y);
    multiply(&p->z, &p->z, &t);
    multiply(&two_yy, &t, &p->y);
    add(&u, &two_yy, &two_yy);
    multiply(&four_xyy, &u, &p->x);

    multiply(&t, &slope, &slope);
    subtract(&t, &t, &four_xyy);
    subtract(&p->x, &t, &four_xyy);

    subtract(&t, &four_xyy, &p->x);
    multiply(&t, &t, &slope);
    multiply(&u, &u, &two_yy);
    subtract(&p->y, &t, &u);
}

/* q must have z = 1, and be neither p nor its negative. */
static void
add_point(Point *p, const Point *q)
{
    Number run, rise, t;
    multiply(&t, &p->z, &p->z);
    multiply(&run, &q->x, &t);
    subtract(&run, &run, &p->x);
    multiply(&t, &t, &p->z);
    multiply(&rise, &q->y, &t);
    subtract(&rise, &rise, &p->y);

    Number run_cubed, scaled_x;
    multiply(&p->z, &p->z, &run);
    multiply(&t, &run, &run);
    multiply(&run_cubed, &t, &run);
    multiply(&scaled_x, &t, &p->x);

    multiply(&t, &rise, &rise);
    subtract(&t, &t, &run_cubed);
    subtract(&t, &t, &scaled_x);
    subtract(&p->x, &t, &scaled_x);

    subtract(&t, &scaled_x, &p->x);
    multiply(&t, &t, &rise);
    multiply(&p->y, &p->y, &run_cubed);
    subtract(&p->y, &t, &p->y);
}

/* A scalar that is nonzero and below the group's order never meets the cases
 * that add_point excludes. */
static Point
multiply_point(const Point *base, const Number *scalar)
{
    int bit = BITS - 1;
    while (!bit_of(scalar, bit))
        bit--;
    Point p = *base;
    while (--bit >= 0) {
        double_point(&p);
        if (bit_of(scalar, bit))
            add_point(&p, base);
    }
    return p;
}

int
main(void)
{
    Rng rng = rng_seed(8);
    Number scalar;
    for (int i = LIMBS - 1; i >= 0; i--) {
        uint64_t high = rng_next(&rng);
        scalar.limb[i] = high << 32 | rng_next(&rng);
    }

    Point peer;
    multiply(&peer.x, &peer_x, &r_squared);
    multiply(&peer.y, &peer_y, &r_squared);
    multiply(&peer.z, &one, &r_squared);
    Point shared = multiply_point(&peer, &scalar);

    Number x;
    multiply(&x, &shared.z, &shared.z);
    invert(&x, &x);
    multiply(&x, &x, &shared.x);
    multiply(&x, &x, &one);

    uint8_t secret[8 * LIMBS];
    char text[2 * sizeof secret + 1];
    for (int i = 0; i < LIMBS; i++)
        store_be64(secret + 8 * i, x.limb[LIMBS - 1 - i]);
    to_hex(text, secret, sizeof secret);
    printf("ecc secret=%s", text);
    return verdict(strcmp(text, expected) == 0);
}
