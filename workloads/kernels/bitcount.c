/* The population count of an array, by five methods. */

#include "common.h"

enum
{
    WORDS = 8192
};

/* From Python's int.bit_count. */
static const unsigned expected = 130481;

static uint32_t words[WORDS];
static uint8_t ones_in[256];

static unsigned
by_shifting(uint32_t x)
{
    unsigned n = 0;
    for (; x; x >>= 1)
        n += x & 1;
    return n;
}

static unsigned
by_clearing_lowest(uint32_t x)
{
    unsigned n = 0;
    for (; x; x &= x - 1)
        n++;
    return n;
}

static unsigned
by_nibble_table(uint32_t x)
{
    unsigned n = 0;
    for (; x; x >>= 4)
        n += ones_in[x & 15];
    return n;
}

static unsigned
by_byte_table(uint32_t x)
{
    return ones_in[x & 0xff] + ones_in[x >> 8 & 0xff] +
           ones_in[x >> 16 & 0xff] + ones_in[x >> 24];
}

static unsigned
by_parallel_sums(uint32_t x)
{
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f;
    return x * 0x01010101 >> 24;
}

int
main(void)
{
    static unsigned (*const methods[])(uint32_t) = {
        by_shifting, by_clearing_lowest, by_nibble_table, by_byte_table,
        by_parallel_sums};

    Rng rng = rng_seed(5);
    for (int i = 0; i < WORDS; i++)
        words[i] = rng_next(&rng);
    for (int i = 1; i < 256; i++)
        ones_in[i] = (uint8_t)(ones_in[i / 2] + i % 2);

    bool correct = true;
    printf("bitcount totals=");
    for (size_t m = 0; m < sizeof methods / sizeof *methods; m++) {
        unsigned total = 0;
        for (int i = 0; i < WORDS; i++)
            total += methods[m](words[i]);
        printf("%s%u", m ? "," : "", total);
        correct &= total == expected;
    }
    return verdict(correct);
}
