/* SHA-256's compression function (FIPS 180-4). */

#ifndef OFFLOAD_SHA256_H
#define OFFLOAD_SHA256_H

#include "common.h"

#include <math.h>

enum
{
    SHA_BLOCK = 64,
    SHA_DIGEST = 32
};

static uint32_t sha_initial[8], sha_constants[64];

/* The first 32 bits after the point, of the roots of the first primes. */
static void
sha_build_tables(void)
{
    for (int found = 0, number = 2; found < 64; number++) {
        int divisor = 2;
        while (number % divisor)
            divisor++;
        if (divisor < number)
            continue;
        if (found < 8)
            sha_initial[found] = (uint32_t)(uint64_t)(sqrt(number) * 0x1p32);
        sha_constants[found++] = (uint32_t)(uint64_t)(cbrt(number) * 0x1p32);
    }
}

static inline uint32_t
rotr32(uint32_t x, unsigned bits)
{
    return rotl32(x, 32 - bits);
}

__attribute__((noinline)) static void
sha_compress(uint32_t state[8], const uint8_t block[SHA_BLOCK])
{
    uint32_t w[64];
    for (int i = 0; i < 16; i++)
        w[i] = load_be32(block + 4 * i);
    for (int i = 16; i < 64; i++) {
        const uint32_t far = w[i - 15], near = w[i - 2];
        w[i] = w[i - 16] + (rotr32(far, 7) ^ rotr32(far, 18) ^ far >> 3) +
               w[i - 7] + (rotr32(near, 17) ^ rotr32(near, 19) ^ near >> 10);
    }
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
#pragma GCC unroll 8
    for (int i = 0; i < 64; i++) {
        const uint32_t first = h + sha_constants[i] + w[i] +
                               (g ^ (e & (f ^ g))) +
                               (rotr32(e, 6) ^ rotr32(e, 11) ^ rotr32(e, 25));
        const uint32_t second = ((a & b) | (c & (a | b))) +
                                (rotr32(a, 2) ^ rotr32(a, 13) ^ rotr32(a, 22));
        h = g, g = f, f = e, e = d + first;
        d = c, c = b, b = a, a = first + second;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

#endif
