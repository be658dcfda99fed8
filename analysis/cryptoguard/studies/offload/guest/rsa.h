/* The RSA-1024 primitive (RFC 8017): square and multiply on Montgomery
 * products, with no padding and without the Chinese remainder theorem. */

#ifndef OFFLOAD_RSA_H
#define OFFLOAD_RSA_H

#include "common.h"

enum
{
    RSA_BLOCK = 128,
    RSA_LIMBS = RSA_BLOCK / 8
};

typedef struct
{
    uint64_t limbs[RSA_LIMBS];
} Number;

typedef struct
{
    Number modulus, exponent;
    /* 2^2048 modulo the modulus; and minus its inverse, modulo 2^64. */
    Number r_squared;
    uint64_t inverse;
    int exponent_bits;
} RsaKey;

typedef unsigned __int128 Wide;

static void
rsa_load(Number *number, const uint8_t bytes[RSA_BLOCK])
{
    for (int i = 0; i < RSA_LIMBS; i++)
        number->limbs[i] = load_be64(bytes + RSA_BLOCK - 8 * (i + 1));
}

static inline bool
rsa_bit(const Number *number, int place)
{
    return number->limbs[place / 64] >> place % 64 & 1;
}

/* The bytes are the modulus, the exponent and r_squared. */
static void
rsa_set_key(RsaKey *key, const uint8_t bytes[3 * RSA_BLOCK])
{
    rsa_load(&key->modulus, bytes);
    rsa_load(&key->exponent, bytes + RSA_BLOCK);
    rsa_load(&key->r_squared, bytes + 2 * RSA_BLOCK);
    /* Each of Newton's steps doubles the bits that are right. */
    uint64_t inverse = 1;
    for (int i = 0; i < 6; i++)
        inverse *= 2 - inverse * key->modulus.limbs[0];
    key->inverse = -inverse;
    key->exponent_bits = 8 * RSA_BLOCK;
    while (key->exponent_bits > 1 &&
           !rsa_bit(&key->exponent, key->exponent_bits - 1))
        key->exponent_bits--;
}

/* a becomes a b / 2^1024, modulo the modulus. */
__attribute__((noinline)) static void
rsa_multiply(const RsaKey *key, Number *a, const Number *b)
{
    const uint64_t *n = key->modulus.limbs, *x = a->limbs;
    Number sum = {{0}};
    uint64_t *t = sum.limbs, top = 0;
    for (int i = 0; i < RSA_LIMBS; i++) {
        const uint64_t y = b->limbs[i];
        Wide product = (Wide)x[0] * y + t[0];
        const uint64_t m = (uint64_t)product * key->inverse;
        Wide reduced = (Wide)n[0] * m + (uint64_t)product;
        for (int j = 1; j < RSA_LIMBS; j++) {
            product = (Wide)x[j] * y + t[j] + (uint64_t)(product >> 64);
            reduced =
                (Wide)n[j] * m + (uint64_t)product + (uint64_t)(reduced >> 64);
            t[j - 1] = (uint64_t)reduced;
        }
        const Wide last = (product >> 64) + (reduced >> 64) + top;
        t[RSA_LIMBS - 1] = (uint64_t)last;
        top = (uint64_t)(last >> 64);
    }
    uint64_t borrow = 0;
    for (int j = 0; j < RSA_LIMBS; j++) {
        const Wide difference = (Wide)t[j] - n[j] - borrow;
        a->limbs[j] = (uint64_t)difference;
        borrow = (uint64_t)(difference >> 127);
    }
    if (borrow > top)
        *a = sum;
}

static void
rsa_power(const RsaKey *key, uint8_t block[RSA_BLOCK])
{
    Number base;
    rsa_load(&base, block);
    rsa_multiply(key, &base, &key->r_squared);
    Number power = base;
    for (int place = key->exponent_bits - 2; place >= 0; place--) {
        rsa_multiply(key, &power, &power);
        if (rsa_bit(&key->exponent, place))
            rsa_multiply(key, &power, &base);
    }
    rsa_multiply(key, &power, &(Number){{1}});
    for (int i = 0; i < RSA_LIMBS; i++)
        store_be64(block + RSA_BLOCK - 8 * (i + 1), power.limbs[i]);
}

#endif
