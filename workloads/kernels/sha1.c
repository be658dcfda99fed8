/* SHA-1 (FIPS 180-4) of a message. */

#include "common.h"

enum
{
    BLOCK = 64,
    DIGEST = 20,
    LENGTH_BYTES = 8
};

/* From Python's hashlib. */
static const char expected[] = "03ad9fc47ee9a5e49b666ea2e9c8eca832adaf2d";

static uint8_t message[48 * 1024];

typedef struct
{
    uint32_t a, b, c, d, e;
} State;

static inline State
step(State s, uint32_t logic, uint32_t constant, uint32_t word)
{
    uint32_t a = rotl32(s.a, 5) + logic + s.e + constant + word;
    return (State){a, s.a, rotl32(s.b, 30), s.c, s.d};
}

static State
compress(State in, const uint8_t block[BLOCK])
{
    uint32_t w[80];
    for (int t = 0; t < 16; t++)
        w[t] = load_be32(block + 4 * t);
    for (int t = 16; t < 80; t++)
        w[t] = rotl32(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);

    State s = in;
    for (int t = 0; t < 20; t++)
        s = step(s, (s.b & s.c) | (~s.b & s.d), 0x5a827999, w[t]);
    for (int t = 20; t < 40; t++)
        s = step(s, s.b ^ s.c ^ s.d, 0x6ed9eba1, w[t]);
    for (int t = 40; t < 60; t++)
        s = step(s, (s.b & s.c) | (s.d & (s.b | s.c)), 0x8f1bbcdc, w[t]);
    for (int t = 60; t < 80; t++)
        s = step(s, s.b ^ s.c ^ s.d, 0xca62c1d6, w[t]);
    return (State){in.a + s.a, in.b + s.b, in.c + s.c, in.d + s.d, in.e + s.e};
}

static void
sha1(uint8_t digest[DIGEST], const uint8_t *bytes, size_t size)
{
    State s = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    size_t rest = size % BLOCK;
    for (size_t at = 0; at < size - rest; at += BLOCK)
        s = compress(s, bytes + at);

    uint8_t tail[2 * BLOCK] = {0};
    size_t padded = rest < BLOCK - LENGTH_BYTES ? BLOCK : 2 * BLOCK;
    memcpy(tail, bytes + size - rest, rest);
    tail[rest] = 0x80;
    store_be64(tail + padded - LENGTH_BYTES, (uint64_t)size * 8);
    for (size_t at = 0; at < padded; at += BLOCK)
        s = compress(s, tail + at);

    const uint32_t words[] = {s.a, s.b, s.c, s.d, s.e};
    for (int i = 0; i < DIGEST / 4; i++)
        store_be32(digest + 4 * i, words[i]);
}

int
main(void)
{
    Rng rng = rng_seed(3);
    rng_fill(&rng, message, sizeof message);

    uint8_t digest[DIGEST];
    char text[2 * DIGEST + 1];
    sha1(digest, message, sizeof message);
    to_hex(text, digest, DIGEST);
    printf("sha1 digest=%s", text);
    return verdict(strcmp(text, expected) == 0);
}
