/* GHASH (NIST SP 800-38D), four bits at a time. */

#ifndef KERNELS_GHASH_H
#define KERNELS_GHASH_H

#include <stdint.h>

/* An element of GF(2^128) in GCM's order: the top bit of high is the
 * coefficient of x^0. */
typedef struct
{
    uint64_t high, low;
} Element;

/* Shoup's 4-bit tables. */
typedef struct
{
    /* The hash key times each polynomial of four bits. */
    Element multiple[16];
    /* What four bits shifted out of low reduce to in high. */
    uint64_t overflow[16];
} GhashKey;

static Element
plus(Element a, Element b)
{
    return (Element){a.high ^ b.high, a.low ^ b.low};
}

static Element
times_x(Element a)
{
    uint64_t reduction = a.low & 1 ? UINT64_C(0xe1) << 56 : 0;
    return (Element){a.high >> 1 ^ reduction, a.low >> 1 | a.high << 63};
}

static void
ghash_expand_key(GhashKey *key, Element h)
{
    for (unsigned nibble = 0; nibble < 16; nibble++) {
        Element sum = {0, 0}, term = h, spill = {0, nibble};
        for (unsigned bit = 8; bit; bit >>= 1) {
            if (nibble & bit)
                sum = plus(sum, term);
            term = times_x(term);
            spill = times_x(spill);
        }
        key->multiple[nibble] = sum;
        key->overflow[nibble] = spill.high;
    }
}

/* Horner's rule over the nibbles of a word, highest powers of x first. */
static inline Element
absorb_word(const GhashKey *key, Element z, uint64_t word)
{
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++, word >>= 4) {
        Element shifted = {z.high >> 4 ^ key->overflow[z.low & 15],
                           z.low >> 4 | z.high << 60};
        z = plus(shifted, key->multiple[word & 15]);
    }
    return z;
}

/* (hash + block) H. Kept out of line, as aes_encrypt is. */
__attribute__((noinline)) static Element
ghash_step(const GhashKey *key, Element hash, Element block)
{
    Element y = plus(hash, block);
    Element z = absorb_word(key, (Element){0, 0}, y.low);
    return absorb_word(key, z, y.high);
}

#endif
