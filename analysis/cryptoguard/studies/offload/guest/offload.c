/* Runs one algorithm on each request of standard input, in software or through
 * the driver. A request is a key, an IV, associated data and a text, each
 * after four bytes of length. Its answer is the result, in the same form.
 *
 * A request's key is set up first. Then it runs once to warm the caches, and
 * once more between gem5's work markers. */

#include "aes_inverse.h"
#include "des.h"
#include "driver.h"
#include "modes.h"
#include "rsa.h"

#include <stdlib.h>

static AesKey aes_key, aes_inverse_key;
static GhashKey ghash_key;
static DesKey des_key;
static RsaKey rsa_key;
static uint32_t sha_state[8];

static void
soft_aes(uint8_t *block)
{
    aes_encrypt(&aes_key, block);
}
static void
soft_inverse(uint8_t *block)
{
    aes_decrypt(&aes_inverse_key, block);
}
static void
soft_des(uint8_t *block)
{
    des_crypt(&des_key, block);
}
static void
soft_rsa(uint8_t *block)
{
    rsa_power(&rsa_key, block);
}
static void
soft_sha(uint8_t *block)
{
    sha_compress(sha_state, block);
}

static void
drive_aes(uint8_t *block)
{
    device_crypt(block, AES_BLOCK);
}
static void
drive_des(uint8_t *block)
{
    device_crypt(block, DES_BLOCK);
}
static void
drive_rsa(uint8_t *block)
{
    device_crypt(block, RSA_BLOCK);
}
static void
drive_sha(uint8_t *block)
{
    device_run(block, SHA_BLOCK);
}

typedef enum
{
    ECB,
    CBC_ENCRYPT,
    CBC_DECRYPT,
    GCM,
    HASH
} Mode;

typedef struct
{
    const char *name;
    Mode mode;
    size_t block;
    Primitive software, driver;
} Algorithm;

static const Algorithm algorithms[] = {
    {"aes-encrypt", ECB, AES_BLOCK, soft_aes, drive_aes},
    {"aes-decrypt", ECB, AES_BLOCK, soft_inverse, drive_aes},
    {"cbc-encrypt", CBC_ENCRYPT, AES_BLOCK, soft_aes, drive_aes},
    {"cbc-decrypt", CBC_DECRYPT, AES_BLOCK, soft_inverse, drive_aes},
    {"gcm-encrypt", GCM, AES_BLOCK, soft_aes, drive_aes},
    {"des-encrypt", ECB, DES_BLOCK, soft_des, drive_des},
    {"des-decrypt", ECB, DES_BLOCK, soft_des, drive_des},
    {"rsa-encrypt", ECB, RSA_BLOCK, soft_rsa, drive_rsa},
    {"rsa-decrypt", ECB, RSA_BLOCK, soft_rsa, drive_rsa},
    {"sha-256", HASH, SHA_BLOCK, soft_sha, drive_sha},
};

static void
set_key(const Algorithm *algorithm, const uint8_t *key)
{
    if (algorithm->block == AES_BLOCK) {
        uint8_t h[AES_BLOCK] = {0};
        aes_expand_key(&aes_key, key);
        aes_invert_key(&aes_inverse_key, &aes_key);
        soft_aes(h);
        ghash_expand_key(&ghash_key, load_element(h));
    } else if (algorithm->block == DES_BLOCK) {
        des_expand_key(&des_key, key, strstr(algorithm->name, "decrypt"));
    } else if (algorithm->block == RSA_BLOCK) {
        rsa_set_key(&rsa_key, key);
    }
}

static void
hash(Primitive compress, Bytes text, uint8_t digest[SHA_DIGEST])
{
    if (compress == drive_sha) {
        sha_absorb(compress, text);
        device_read(digest, SHA_DIGEST);
        return;
    }
    memcpy(sha_state, sha_initial, sizeof sha_state);
    sha_absorb(compress, text);
    for (int i = 0; i < 8; i++)
        store_be32(digest + 4 * i, sha_state[i]);
}

/* Returns the size of the tag or the digest. */
__attribute__((noinline)) static size_t
process(const Algorithm *algorithm, Primitive primitive, const uint8_t *iv,
        Bytes aad, Bytes text, uint8_t *tag)
{
    switch (algorithm->mode) {
    case ECB:
        ecb(primitive, algorithm->block, text);
        break;
    case CBC_ENCRYPT:
        cbc_encrypt(primitive, iv, text);
        break;
    case CBC_DECRYPT:
        cbc_decrypt(primitive, iv, text);
        break;
    case GCM:
        gcm_encrypt(primitive, &ghash_key, iv, aad, text, tag);
        return AES_BLOCK;
    case HASH:
        hash(primitive, text, tag);
        return SHA_DIGEST;
    }
    return 0;
}

#define MARK(function)                                                        \
    __asm__ volatile("li a0, 0; li a1, 0; .word 0x7b | " #function            \
                     " << 25" ::                                              \
                         : "a0", "a1", "memory")

static bool
read_field(Bytes *field)
{
    uint8_t size[4];
    if (fread(size, 1, 4, stdin) != 4)
        return false;
    free(field->data);
    field->size = load_be32(size);
    field->data = calloc(field->size + AES_BLOCK, 1);
    return field->data &&
           fread(field->data, 1, field->size, stdin) == field->size;
}

static int
serve(const Algorithm *algorithm, Primitive primitive)
{
    Bytes key = {0}, iv = {0}, aad = {0}, text = {0};
    while (read_field(&key)) {
        if (!read_field(&iv) || !read_field(&aad) || !read_field(&text))
            return 1;
        uint8_t *original = malloc(text.size + 1);
        _Alignas(8) uint8_t tag[SHA_DIGEST], size[4];
        if (!original)
            return 1;
        set_key(algorithm, key.data);
        memcpy(original, text.data, text.size);
        process(algorithm, primitive, iv.data, aad, text, tag);
        memcpy(text.data, original, text.size);
        MARK(0x5a);
        size_t tag_size =
            process(algorithm, primitive, iv.data, aad, text, tag);
        MARK(0x5b);
        free(original);

        size_t text_size = algorithm->mode == HASH ? 0 : text.size;
        store_be32(size, (uint32_t)(text_size + tag_size));
        fwrite(size, 1, 4, stdout);
        fwrite(text.data, 1, text_size, stdout);
        fwrite(tag, 1, tag_size, stdout);
    }
    return 0;
}

int
main(int argc, char **argv)
{
    aes_build_tables();
    aes_build_inverse_tables();
    des_build_tables();
    sha_build_tables();
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++) {
        const Algorithm *each = &algorithms[i];
        if (argc == 3 && strcmp(argv[1], each->name) == 0)
            return serve(each, strcmp(argv[2], "driver") ? each->software
                                                         : each->driver);
    }
    fputs("usage: offload ALGORITHM software|driver < REQUESTS\n", stderr);
    return 2;
}
