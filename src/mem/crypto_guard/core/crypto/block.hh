#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_BLOCK_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_BLOCK_HH__

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace cryptoguard
{

using Block = std::array<uint8_t, 16>;
using Key = std::vector<uint8_t>;

struct ByteView
{
    const uint8_t *data = nullptr;
    size_t size = 0;
};

/** Which code does the arithmetic. The results are the same. */
enum class CryptoPath
{
    Portable,
    AesNi
};

/** AES-NI with PCLMUL if the host has both and CRYPTOGUARD_PORTABLE is unset.
 */
CryptoPath fastestPath();

inline void
storeBig(uint8_t *bytes, size_t size, uint64_t value)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        bytes[i] = i + 8 < size ? 0 : value >> 8 * (size - 1 - i);
}

inline uint64_t
loadBig(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

inline void
xorBytes(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out[i] = a[i] ^ b[i];
}

inline Block
xored(Block a, const Block &b)
{
    xorBytes(a.data(), a.data(), b.data(), a.size());
    return a;
}

/** A MAC's first bits, and zeros for the rest. */
inline Block
truncated(Block mac, unsigned bits)
{
    for (unsigned i = bits / 8; i < mac.size(); i++)
        mac[i] &= i == bits / 8 ? 0xff00 >> bits % 8 : 0;
    return mac;
}

inline std::string
toHex(ByteView bytes)
{
    std::string text;
    for (size_t i = 0; i < bytes.size; i++) {
        text += "0123456789abcdef"[bytes.data[i] >> 4];
        text += "0123456789abcdef"[bytes.data[i] & 15];
    }
    return text;
}

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_BLOCK_HH__
