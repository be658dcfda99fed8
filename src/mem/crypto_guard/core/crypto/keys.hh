#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_KEYS_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_KEYS_HH__

#include <string>

#include "mem/crypto_guard/core/crypto/block.hh"

namespace cryptoguard
{

/** @throws ConfigError unless the text is 32, 48 or 64 hex digits. */
Key parseKey(const std::string &hex);

/** The values are part of the stored formats. */
enum class KeyUse : uint8_t
{
    NextEpoch = 0,
    XtsTweak = 1,
    TreeNodes = 2,
    MatrixOrder = 3,
    CheckValue = 4,
    Sha3Mac = 5,
    Counterless = 6
};

/**
 * The key's length of AES(key, FF x 8 | use | 00 x 6 | i), for i = 0, 1. No
 * scheme's counter block starts with those eight bytes.
 */
Key deriveKey(const Key &key, KeyUse use);

/**
 * Pammu's key adjusting, in our reading. While a candidate has the Hamming
 * weight of the last key, or lies as far from it as that did from the one
 * before, its bytes are rotated by one and put through the S-box: at most
 * eight times.
 *
 * @param before_last Empty if there was none.
 */
Key adjustKey(Key candidate, const Key &last, const Key &before_last);

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_KEYS_HH__
