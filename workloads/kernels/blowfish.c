/* Blowfish encryption of a message in CBC mode. */

#include "blowfish_pi.h"
#include "common.h"

enum
{
    BLOCK = 8,
    KEY_BYTES = 16,
    ROUNDS = 16,
    SUBKEYS = ROUNDS + 2,
    SBOX = 256,
    STATE_WORDS = SUBKEYS + 4 * SBOX
};

_Static_assert(sizeof pi_words == STATE_WORDS * sizeof(uint32_t),
               "pi must fill the subkeys and the S-boxes");

typedef struct
{
    uint32_t left, right;
} Block;

/* From Python's cryptography. Chaining makes it depend on every block. */
static const char expected_last[] = "076b3acf970f76ba";

/* The subkeys, then the four S-boxes: the order the key schedule fills. */
static uint32_t state[STATE_WORDS];
static uint8_t message[32 * 1024];

static uint32_t
feistel(uint32_t x)
{
    const uint32_t *s = state + SUBKEYS;
    uint32_t y = s[x >> 24] + s[SBOX + (x >> 16 & 0xff)];
    return (y ^ s[2 * SBOX + (x >> 8 & 0xff)]) + s[3 * SBOX + (x & 0xff)];
}

static Block
encrypt_block(Block b)
{
    /* Taking the rounds in pairs saves swapping the halves. */
    for (int round = 0; round < ROUNDS; round += 2) {
        b.left ^= state[round];
        b.right ^= feistel(b.left) ^ state[round + 1];
        b.left ^= feistel(b.right);
    }
    return (Block){b.right ^ state[ROUNDS + 1], b.left ^ state[ROUNDS]};
}

static void
schedule_key(const uint8_t key[KEY_BYTES])
{
    memcpy(state, pi_words, sizeof state);
    for (int i = 0; i < SUBKEYS; i++)
        state[i] ^= load_be32(key + 4 * i % KEY_BYTES);

    Block b = {0, 0};
    for (int i = 0; i < STATE_WORDS; i += 2) {
        b = encrypt_block(b);
        state[i] = b.left;
        state[i + 1] = b.right;
    }
}

int
main(void)
{
    Rng rng = rng_seed(2);
    uint8_t key[KEY_BYTES], iv[BLOCK];
    rng_fill(&rng, key, sizeof key);
    rng_fill(&rng, iv, sizeof iv);
    rng_fill(&rng, message, sizeof message);
    schedule_key(key);

    Block chain = {load_be32(iv), load_be32(iv + 4)};
    for (size_t at = 0; at < sizeof message; at += BLOCK) {
        chain.left ^= load_be32(message + at);
        chain.right ^= load_be32(message + at + 4);
        chain = encrypt_block(chain);
        store_be32(message + at, chain.left);
        store_be32(message + at + 4, chain.right);
    }

    char last[2 * BLOCK + 1];
    to_hex(last, message + sizeof message - BLOCK, BLOCK);
    printf("blowfish last=%s", last);
    return verdict(strcmp(last, expected_last) == 0);
}
