/* The CRC-32 of IEEE 802.3, a byte at a time from one table. */

#include "common.h"

#include <inttypes.h>

static const uint32_t reflected_polynomial = 0xedb88320;

/* From Python's zlib. */
static const uint32_t expected = 0x8c5e2708;

static uint32_t table[256];
static uint8_t message[64 * 1024];

static void
build_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t r = byte;
        for (int bit = 0; bit < 8; bit++)
            r = r >> 1 ^ (r & 1 ? reflected_polynomial : 0);
        table[byte] = r;
    }
}

static uint32_t
crc32(const uint8_t *bytes, size_t size)
{
    uint32_t r = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        r = r >> 8 ^ table[(r ^ bytes[i]) & 0xff];
    return ~r;
}

int
main(void)
{
    Rng rng = rng_seed(4);
    rng_fill(&rng, message, sizeof message);
    build_table();

    uint32_t crc = crc32(message, sizeof message);
    printf("crc32 crc=%08" PRIx32, crc);
    return verdict(crc == expected);
}
