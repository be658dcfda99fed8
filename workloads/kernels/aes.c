/* AES-128 encryption of a message in CBC mode. */

#include "aes128.h"

/* From Python's cryptography. Chaining makes it depend on every block. */
static const char expected_last[] = "f3bd6c2f80fe2f4f246eb601b559f5a6";

static uint8_t message[32 * 1024];

int
main(void)
{
    Rng rng = rng_seed(1);
    uint8_t key_bytes[AES_BLOCK], iv[AES_BLOCK];
    rng_fill(&rng, key_bytes, sizeof key_bytes);
    rng_fill(&rng, iv, sizeof iv);
    rng_fill(&rng, message, sizeof message);

    AesKey key;
    aes_build_tables();
    aes_expand_key(&key, key_bytes);

    const uint8_t *previous = iv;
    for (size_t at = 0; at < sizeof message; at += AES_BLOCK) {
        uint8_t *block = message + at;
        for (int i = 0; i < AES_BLOCK; i++)
            block[i] ^= previous[i];
        aes_encrypt(&key, block);
        previous = block;
    }

    char last[2 * AES_BLOCK + 1];
    to_hex(last, previous, AES_BLOCK);
    printf("aes last=%s", last);
    return verdict(aes_self_test() && strcmp(last, expected_last) == 0);
}
