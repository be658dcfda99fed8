/* What stays in software when a block's work is offloaded: the modes of a
 * cipher, and a hash's padding. Data is changed in place. */

#ifndef OFFLOAD_MODES_H
#define OFFLOAD_MODES_H

#include "aes128.h"
#include "ghash.h"
#include "sha256.h"

typedef void (*Primitive)(uint8_t *block);

/* Its data is aligned to eight bytes, and has zeros to a whole block after. */
typedef struct
{
    uint8_t *data;
    size_t size;
} Bytes;

typedef uint64_t __attribute__((may_alias)) Half;

static inline void
xor_block(void *into, const void *from)
{
    ((Half *)into)[0] ^= ((const Half *)from)[0];
    ((Half *)into)[1] ^= ((const Half *)from)[1];
}

static void
ecb(Primitive cipher, size_t block, Bytes text)
{
    for (size_t at = 0; at < text.size; at += block)
        cipher(text.data + at);
}

static void
cbc_encrypt(Primitive cipher, const uint8_t *iv, Bytes text)
{
    for (size_t at = 0; at < text.size; at += AES_BLOCK) {
        xor_block(text.data + at, at ? text.data + at - AES_BLOCK : iv);
        cipher(text.data + at);
    }
}

/* From the end, so that the block before is still ciphertext. */
static void
cbc_decrypt(Primitive inverse, const uint8_t *iv, Bytes text)
{
    for (size_t at = text.size; at;) {
        at -= AES_BLOCK;
        inverse(text.data + at);
        xor_block(text.data + at, at ? text.data + at - AES_BLOCK : iv);
    }
}

static inline Element
load_element(const uint8_t *block)
{
    return (Element){load_be64(block), load_be64(block + 8)};
}

static inline void
add_pad(Primitive cipher, const uint8_t *iv, size_t count, uint8_t *block)
{
    Half pad[2] = {((const Half *)iv)[0], ((const Half *)iv)[1]};
    store_be32((uint8_t *)pad + 12, (uint32_t)count);
    cipher((uint8_t *)pad);
    xor_block(block, pad);
}

/* The IV has twelve bytes. */
static void
gcm_encrypt(Primitive cipher, const GhashKey *key, const uint8_t *iv,
            Bytes aad, Bytes text, uint8_t tag[AES_BLOCK])
{
    Element hash = {0, 0};
    for (size_t at = 0; at < aad.size; at += AES_BLOCK)
        hash = ghash_step(key, hash, load_element(aad.data + at));
    for (size_t at = 0; at < text.size; at += AES_BLOCK) {
        add_pad(cipher, iv, 2 + at / AES_BLOCK, text.data + at);
        if (text.size - at < AES_BLOCK)
            memset(text.data + text.size, 0, at + AES_BLOCK - text.size);
        hash = ghash_step(key, hash, load_element(text.data + at));
    }
    hash = ghash_step(key, hash, (Element){8 * aad.size, 8 * text.size});
    store_be64(tag, hash.high);
    store_be64(tag + 8, hash.low);
    add_pad(cipher, iv, 1, tag);
}

static void
sha_absorb(Primitive compress, Bytes text)
{
    const size_t rest = text.size % SHA_BLOCK, whole = text.size - rest;
    const size_t padded = rest < SHA_BLOCK - 8 ? SHA_BLOCK : 2 * SHA_BLOCK;
    _Alignas(8) uint8_t end[2 * SHA_BLOCK] = {0};
    memcpy(end, text.data + whole, rest);
    end[rest] = 0x80;
    store_be64(end + padded - 8, 8 * text.size);
    ecb(compress, SHA_BLOCK, (Bytes){text.data, whole});
    ecb(compress, SHA_BLOCK, (Bytes){end, padded});
}

#endif
