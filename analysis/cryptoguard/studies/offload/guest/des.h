/* DES (FIPS 46-3), with each S-box and the permutation P in one table. */

#ifndef OFFLOAD_DES_H
#define OFFLOAD_DES_H

#include "common.h"

enum
{
    DES_BLOCK = 8,
    DES_ROUNDS = 16
};

/* Six bits for each S-box in each round. */
typedef struct
{
    uint8_t rounds[DES_ROUNDS][8];
} DesKey;

/* The four rows of each S-box, with the first column in the top digit. */
static const uint64_t des_sboxes[8][4] = {
    {0xe4d12fb83a6c5907, 0x0f74e2d1a6cb9538, 0x41e8d62bfc973a50,
     0xfc8249175b3ea06d},
    {0xf18e6b34972dc05a, 0x3d47f28ec01a69b5, 0x0e7ba4d158c6932f,
     0xd8a13f42b67c05e9},
    {0xa09e63f51dc7b428, 0xd709346a285ecbf1, 0xd6498f30b12c5ae7,
     0x1ad069874fe3b52c},
    {0x7de3069a1285bc4f, 0xd8b56f03472c1ae9, 0xa690cb7df13e5284,
     0x3f06a1d8945bc72e},
    {0x2c417ab6853fd0e9, 0xeb2c47d150fa3986, 0x421bad78f9c5630e,
     0xb8c71e2d6f09a453},
    {0xc1af92680d34e75b, 0xaf427c9561de0b38, 0x9ef528c3704a1db6,
     0x432c95fabe17608d},
    {0x4b2ef08d3c975a61, 0xd0b7491ae35c2f86, 0x14bdc37eaf680592,
     0x6bd814a7950fe23c},
    {0xd2846fb1a93e50c7, 0x1fd8a374c56b0e92, 0x7b419ce206adf358,
     0x21e74a8dfc90356b},
};
static const uint8_t des_p[32] = {16, 7, 20, 21, 29, 12, 28, 17, 1,  15, 23,
                                  26, 5, 18, 31, 10, 2,  8,  24, 14, 32, 27,
                                  3,  9, 19, 13, 30, 6,  22, 11, 4,  25};
static const uint8_t des_pc1[56] = {
    57, 49, 41, 33, 25, 17, 9,  1,  58, 50, 42, 34, 26, 18, 10, 2,  59, 51, 43,
    35, 27, 19, 11, 3,  60, 52, 44, 36, 63, 55, 47, 39, 31, 23, 15, 7,  62, 54,
    46, 38, 30, 22, 14, 6,  61, 53, 45, 37, 29, 21, 13, 5,  28, 20, 12, 4};
static const uint8_t des_pc2[48] = {
    14, 17, 11, 24, 1,  5,  3,  28, 15, 6,  21, 10, 23, 19, 12, 4,
    26, 8,  16, 7,  27, 20, 13, 2,  41, 52, 31, 37, 47, 55, 30, 40,
    51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32};

static uint32_t des_table[8][64];

/* The standard numbers bits from 1, starting at the top. */
static uint64_t
des_select(uint64_t value, int width, const uint8_t *places, size_t count)
{
    uint64_t selected = 0;
    for (size_t i = 0; i < count; i++)
        selected = selected << 1 | (value >> (width - places[i]) & 1);
    return selected;
}

static void
des_build_tables(void)
{
    for (int box = 0; box < 8; box++) {
        for (int x = 0; x < 64; x++) {
            uint64_t row = des_sboxes[box][(x >> 4 & 2) | (x & 1)];
            uint64_t digit = row >> (60 - 4 * (x >> 1 & 15)) & 15;
            des_table[box][x] =
                (uint32_t)des_select(digit << (28 - 4 * box), 32, des_p, 32);
        }
    }
}

static void
des_expand_key(DesKey *key, const uint8_t bytes[DES_BLOCK], bool decrypt)
{
    const uint64_t lowest = 1 | UINT64_C(1) << 28;
    uint64_t halves = des_select(load_be64(bytes), 64, des_pc1, 56);
    for (int round = 0; round < DES_ROUNDS; round++) {
        int turns = round < 2 || round == 8 || round == 15 ? 1 : 2;
        while (turns--)
            halves = (halves << 1 & ~lowest) | (halves >> 27 & lowest);
        uint64_t bits = des_select(halves, 56, des_pc2, 48);
        uint8_t *chunks = key->rounds[decrypt ? 15 - round : round];
        for (int box = 0; box < 8; box++)
            chunks[box] = bits >> (42 - 6 * box) & 63;
    }
}

/* Five of these make the initial permutation, or undo it. */
static inline void
des_exchange(uint32_t *high, uint32_t *low, int shift, uint32_t mask)
{
    uint32_t difference = (*high >> shift ^ *low) & mask;
    *low ^= difference;
    *high ^= difference << shift;
}

__attribute__((noinline)) static void
des_crypt(const DesKey *key, uint8_t block[DES_BLOCK])
{
    uint32_t left = load_be32(block), right = load_be32(block + 4);
    des_exchange(&left, &right, 4, 0x0f0f0f0f);
    des_exchange(&left, &right, 16, 0x0000ffff);
    des_exchange(&right, &left, 2, 0x33333333);
    des_exchange(&right, &left, 8, 0x00ff00ff);
    des_exchange(&left, &right, 1, 0x55555555);
    for (int round = 0; round < DES_ROUNDS; round++) {
        /* The expansion E takes overlapping runs of a ring of bits. */
        uint64_t ring =
            (uint64_t)right << 33 | (uint64_t)right << 1 | right >> 31;
        uint32_t next = left;
#pragma GCC unroll 8
        for (int box = 0; box < 8; box++)
            next ^=
                des_table[box]
                         [(ring >> (28 - 4 * box) ^ key->rounds[round][box]) &
                          63];
        left = right;
        right = next;
    }
    des_exchange(&right, &left, 1, 0x55555555);
    des_exchange(&left, &right, 8, 0x00ff00ff);
    des_exchange(&left, &right, 2, 0x33333333);
    des_exchange(&right, &left, 16, 0x0000ffff);
    des_exchange(&right, &left, 4, 0x0f0f0f0f);
    store_be32(block, right);
    store_be32(block + 4, left);
}

#endif
