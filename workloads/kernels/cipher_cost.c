/* Runs N chained AES-128 encryptions or GHASH steps. The set-up does not
 * depend on N, so the difference between two runs gives the cost of a block
 * in software. */

#include "aes128.h"
#include "ghash.h"

#include <errno.h>
#include <stdlib.h>

/* Test case 2 of the GCM specification, whose AES key is zero. */
static const Element hash_key = {0x66e94bd4ef8a2c3b, 0x884cfa59ca342b2e};
static const Element ciphertext = {0x0388dace60b6a392, 0xf328c2b971b2fe78};
static const Element lengths = {0, 128};
static const Element known_hash = {0xf38cbb1ad69223dc, 0xc3457ae5b6b0f885};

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
