/* Runs N chained AES-128 encryptions or GHASH steps. The set-up does not
 * depend on N, so the difference between two runs gives the cost of a block
 * in software. */

#include "aes128.h"

#include <errno.h>
#include <stdlib.h>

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

/* Test case 2 of the GCM specification, whose AES key is zero. */
static const Element hash_key = {0x66e94bd4ef8a2c3b, 0x884cfa59ca342b2e};
static const Element ciphertext = {0x0388dace60b6a392, 0xf328c2b971b2fe78};
static const Element lengths = {0, 128};
static const Element known_hash = {0xf38cbb1ad69223dc, 0xc3457ae5b6b0f885};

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

/* Encrypts a zero block count times under a zero key. */
static bool
run_aes(uint8_t block[AES_BLOCK], unsigned long count)
{
    aes_build_tables();
    bool correct = aes_self_test();

    AesKey key;
    memset(block, 0, AES_BLOCK);
    aes_expand_key(&key, block);
    for (unsigned long i = 0; i < count; i++)
        aes_encrypt(&key, block);
    return correct;
}

/* Hashes count copies of the test case's ciphertext block. */
static bool
run_ghash(uint8_t block[AES_BLOCK], unsigned long count)
{
    GhashKey key;
    ghash_expand_key(&key, hash_key);
    Element check = ghash_step(&key, (Element){0, 0}, ciphertext);
    check = ghash_step(&key, check, lengths);

    Element hash = {0, 0};
    for (unsigned long i = 0; i < count; i++)
        hash = ghash_step(&key, hash, ciphertext);
    store_be64(block, hash.high);
    store_be64(block + 8, hash.low);
    return check.high == known_hash.high && check.low == known_hash.low;
}

static bool
parse_count(const char *text, unsigned long *count)
{
    /* strtoul alone would accept a sign or leading blanks. */
    if (*text < '0' || *text > '9')
        return false;
    char *end;
    errno = 0;
    *count = strtoul(text, &end, 10);
    return errno == 0 && *end == '\0';
}

int
main(int argc, char **argv)
{
    bool aes = argc == 3 && strcmp(argv[1], "aes") == 0;
    bool ghash = argc == 3 && strcmp(argv[1], "ghash") == 0;
    unsigned long count;
    if (!(aes || ghash) || !parse_count(argv[2], &count)) {
        fputs("usage: cipher_cost aes|ghash BLOCKS\n", stderr);
        return 2;
    }

    uint8_t block[AES_BLOCK];
    bool correct = aes ? run_aes(block, count) : run_ghash(block, count);

    char text[2 * AES_BLOCK + 1];
    to_hex(text, block, AES_BLOCK);
    printf("cipher_cost block=%s", text);
    return verdict(correct);
}
