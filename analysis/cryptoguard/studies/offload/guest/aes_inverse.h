/* Table-driven AES-128 decryption: FIPS 197's equivalent inverse cipher. */

#ifndef OFFLOAD_AES_INVERSE_H
#define OFFLOAD_AES_INVERSE_H

#include "aes128.h"

static uint8_t aes_inverse_sbox[256];
static uint32_t aes_inverse_table[4][256];

/* Must follow aes_build_tables. */
static void
aes_build_inverse_tables(void)
{
    for (int x = 0; x < 256; x++) {
        uint32_t x2 = aes_times_two((uint8_t)x);
        uint32_t x4 = aes_times_two((uint8_t)x2);
        uint32_t x8 = aes_times_two((uint8_t)x4);
        uint32_t column = (x8 ^ x4 ^ x2) << 24 | (x8 ^ x) << 16 |
                          (x8 ^ x4 ^ x) << 8 | (x8 ^ x2 ^ x);
        aes_inverse_sbox[aes_sbox[x]] = (uint8_t)x;
        for (int row = 0; row < 4; row++) {
            aes_inverse_table[row][aes_sbox[x]] = column;
            column = rotl32(column, 24);
        }
    }
}

static inline uint32_t
aes_unmix(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return aes_inverse_table[0][a >> 24] ^
           aes_inverse_table[1][b >> 16 & 0xff] ^
           aes_inverse_table[2][c >> 8 & 0xff] ^
           aes_inverse_table[3][d & 0xff];
}

static inline uint32_t
aes_unsubstitute(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return (uint32_t)aes_inverse_sbox[a >> 24] << 24 |
           (uint32_t)aes_inverse_sbox[b >> 16 & 0xff] << 16 |
           (uint32_t)aes_inverse_sbox[c >> 8 & 0xff] << 8 |
           aes_inverse_sbox[d & 0xff];
}

static void
aes_invert_key(AesKey *inverse, const AesKey *key)
{
    for (int i = 0; i < 4 * (AES_ROUNDS + 1); i++) {
        uint32_t w = key->words[4 * (AES_ROUNDS - i / 4) + i % 4];
        uint32_t s = aes_substitute(w, w, w, w);
        bool is_inner = i >= 4 && i < 4 * AES_ROUNDS;
        inverse->words[i] = is_inner ? aes_unmix(s, s, s, s) : w;
    }
}

__attribute__((noinline)) static void
aes_decrypt(const AesKey *inverse, uint8_t block[AES_BLOCK])
{
    const uint32_t *k = inverse->words;
    uint32_t s[4];
    for (int i = 0; i < 4; i++)
        s[i] = load_be32(block + 4 * i) ^ k[i];
    for (int round = 1; round < AES_ROUNDS; round++) {
        const uint32_t a = s[0], b = s[1], c = s[2], d = s[3];
        k += 4;
        s[0] = aes_unmix(a, d, c, b) ^ k[0];
        s[1] = aes_unmix(b, a, d, c) ^ k[1];
        s[2] = aes_unmix(c, b, a, d) ^ k[2];
        s[3] = aes_unmix(d, c, b, a) ^ k[3];
    }
    store_be32(block, aes_unsubstitute(s[0], s[3], s[2], s[1]) ^ k[4]);
    store_be32(block + 4, aes_unsubstitute(s[1], s[0], s[3], s[2]) ^ k[5]);
    store_be32(block + 8, aes_unsubstitute(s[2], s[1], s[0], s[3]) ^ k[6]);
    store_be32(block + 12, aes_unsubstitute(s[3], s[2], s[1], s[0]) ^ k[7]);
}

#endif
