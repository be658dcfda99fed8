/* Table-driven AES-128 encryption (FIPS 197). The lookups depend on the key,
 * so this is a workload and is not fit to protect secrets. */

#ifndef KERNELS_AES128_H
#define KERNELS_AES128_H

#include "common.h"

enum
{
    AES_BLOCK = 16,
    AES_ROUNDS = 10
};

typedef struct
{
    uint32_t words[4 * (AES_ROUNDS + 1)];
} AesKey;

static uint8_t aes_sbox[256];

/* Entry [r][x] is what byte x in row r adds to its column after SubBytes and
 * MixColumns. */
static uint32_t aes_table[4][256];

static inline uint8_t
aes_times_two(uint8_t x)
{
    return (uint8_t)(x << 1 ^ (x >> 7) * 0x1b);
}

/* Must run before any other function here. */
static inline void
aes_build_tables(void)
{
    /* 3 generates the field's nonzero elements, so the inverse of 3^i is
     * 3^(255 - i). */
    uint8_t power[256] = {1};
    uint8_t inverse[256] = {0};
    for (int i = 1; i < 256; i++)
        power[i] = power[i - 1] ^ aes_times_two(power[i - 1]);
    for (int i = 0; i < 255; i++)
        inverse[power[i]] = power[255 - i];

    for (int x = 0; x < 256; x++) {
        uint32_t v = inverse[x];
        uint32_t spread = v ^ v << 1 ^ v << 2 ^ v << 3 ^ v << 4;
        uint32_t once = (spread ^ spread >> 8 ^ 0x63) & 0xff;
        uint32_t twice = aes_times_two((uint8_t)once);
        uint32_t column =
            twice << 24 | once << 16 | once << 8 | (twice ^ once);
        aes_sbox[x] = (uint8_t)once;
        for (int row = 0; row < 4; row++) {
            aes_table[row][x] = column;
            column = rotl32(column, 24);
        }
    }
}

/* One output column, taking row 0 from a, row 1 from b, and so on. */
static inline uint32_t
aes_mix(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return aes_table[0][a >> 24] ^ aes_table[1][b >> 16 & 0xff] ^
           aes_table[2][c >> 8 & 0xff] ^ aes_table[3][d & 0xff];
}

/* As aes_mix, without MixColumns. */
static inline uint32_t
aes_substitute(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return (uint32_t)aes_sbox[a >> 24] << 24 |
           (uint32_t)aes_sbox[b >> 16 & 0xff] << 16 |
           (uint32_t)aes_sbox[c >> 8 & 0xff] << 8 | aes_sbox[d & 0xff];
}

static inline void
aes_expand_key(AesKey *key, const uint8_t bytes[AES_BLOCK])
{
    uint8_t round_constant = 1;
    for (int i = 0; i < 4; i++)
        key->words[i] = load_be32(bytes + 4 * i);
    for (int i = 4; i < 4 * (AES_ROUNDS + 1); i++) {
        uint32_t w = key->words[i - 1];
        if (i % 4 == 0) {
            w = rotl32(aes_substitute(w, w, w, w), 8);
            w ^= (uint32_t)round_constant << 24;
            round_constant = aes_times_two(round_constant);
        }
        key->words[i] = key->words[i - 4] ^ w;
    }
}

/* Kept out of line so that every caller pays what a library call costs. */
__attribute__((noinline)) static void
aes_encrypt(const AesKey *key, uint8_t block[AES_BLOCK])
{
    const uint32_t *k = key->words;
    uint32_t a = load_be32(block) ^ k[0];
    uint32_t b = load_be32(block + 4) ^ k[1];
    uint32_t c = load_be32(block + 8) ^ k[2];
    uint32_t d = load_be32(block + 12) ^ k[3];
    for (int round = 1; round < AES_ROUNDS; round++) {
        k += 4;
        uint32_t next_a = aes_mix(a, b, c, d) ^ k[0];
        uint32_t next_b = aes_mix(b, c, d, a) ^ k[1];
        uint32_t next_c = aes_mix(c, d, a, b) ^ k[2];
        d = aes_mix(d, a, b, c) ^ k[3];
        a = next_a;
        b = next_b;
        c = next_c;
    }
    store_be32(block, aes_substitute(a, b, c, d) ^ k[4]);
    store_be32(block + 4, aes_substitute(b, c, d, a) ^ k[5]);
    store_be32(block + 8, aes_substitute(c, d, a, b) ^ k[6]);
    store_be32(block + 12, aes_substitute(d, a, b, c) ^ k[7]);
}

/* FIPS 197, appendix C.1. */
static inline bool
aes_self_test(void)
{
    uint8_t key_bytes[AES_BLOCK], block[AES_BLOCK];
    for (int i = 0; i < AES_BLOCK; i++) {
        key_bytes[i] = (uint8_t)i;
        block[i] = (uint8_t)(0x11 * i);
    }
    AesKey key;
    aes_expand_key(&key, key_bytes);
    aes_encrypt(&key, block);

    char text[2 * AES_BLOCK + 1];
    to_hex(text, block, AES_BLOCK);
    return strcmp(text, "69c4e0d86a7b0430d8cdb78070b4c55a") == 0;
}

#endif
