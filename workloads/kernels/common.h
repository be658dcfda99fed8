/* Input generation, byte order and reporting for the bundled kernels. */

#ifndef KERNELS_COMMON_H
#define KERNELS_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* A 64-bit linear congruential generator with Knuth's MMIX constants. It is
 * cheap enough that making the input stays a small part of each run. */
typedef struct
{
    uint64_t state;
} Rng;

static inline Rng
rng_seed(uint64_t seed)
{
    /* Hiding the seed stops the compiler from precomputing any result. */
    volatile uint64_t hidden = seed;
    return (Rng){hidden};
}

static inline uint32_t
rng_next(Rng *rng)
{
    rng->state = rng->state * 6364136223846793005u + 1442695040888963407u;
    /* The low bits of such a generator have short periods. */
    return (uint32_t)(rng->state >> 32);
}

/* A value in [0, bound). */
static inline uint32_t
rng_below(Rng *rng, uint32_t bound)
{
    return (uint32_t)(((uint64_t)rng_next(rng) * bound) >> 32);
}

static inline uint32_t
load_be32(const uint8_t *p)
{
    return (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 |
           p[3];
}

static inline uint64_t
load_be64(const uint8_t *p)
{
    return (uint64_t)load_be32(p) << 32 | load_be32(p + 4);
}

static inline void
store_be32(uint8_t *p, uint32_t x)
{
    p[0] = (uint8_t)(x >> 24);
    p[1] = (uint8_t)(x >> 16);
    p[2] = (uint8_t)(x >> 8);
    p[3] = (uint8_t)x;
}

static inline void
store_be64(uint8_t *p, uint64_t x)
{
    store_be32(p, (uint32_t)(x >> 32));
    store_be32(p + 4, (uint32_t)x);
}

/* size must be a multiple of four. */
static inline void
rng_fill(Rng *rng, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i += 4)
        store_be32(bytes + i, rng_next(rng));
}

/* bits must be in [1, 31]. */
static inline uint32_t
rotl32(uint32_t x, unsigned bits)
{
    return x << bits | x >> (32 - bits);
}

/* Appends a value to a digest that depends on the order of its values. */
static inline uint64_t
digest_add(uint64_t digest, uint64_t value)
{
    return digest * 1000003 + value;
}

/* text needs room for 2 * size + 1 characters. The cost does not depend on
 * the bytes, so it cancels when two runs are subtracted. */
static inline void
to_hex(char *text, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *text++ = digits[bytes[i] >> 4];
        *text++ = digits[bytes[i] & 15];
    }
    *text = '\0';
}

/* Ends the result line and gives the exit status. */
static inline int
verdict(bool correct)
{
    puts(correct ? " ok" : " WRONG");
    return correct ? 0 : 1;
}

#endif
