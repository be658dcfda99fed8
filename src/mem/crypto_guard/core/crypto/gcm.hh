#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_GCM_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_GCM_HH__

#include "mem/crypto_guard/core/crypto/aes_ni.hh"

namespace cryptoguard
{

/** A 96-bit IV or nonce: both parts are big-endian. */
struct Nonce
{
    uint64_t high;
    uint32_t low;

    std::array<uint8_t, 12> bytes() const
    {
        std::array<uint8_t, 12> out;
        storeBig(&out[0], 8, high);
        storeBig(&out[8], 4, low);
        return out;
    }
};

enum class Direction
{
    Encrypt,
    Decrypt
};

/**
 * NIST SP 800-38D. Either direction returns the tag that the ciphertext
 * should have, for the caller to store or to compare. The output may be the
 * input.
 */
class Gcm
{
  public:
    explicit Gcm(const Key &key, CryptoPath path = fastestPath());

    /** @throws std::invalid_argument for an empty IV. */
    Block apply(Direction direction, ByteView iv, ByteView associated,
                ByteView in, uint8_t *out) const;

    /** With no associated data. */
    Block apply(Direction direction, Nonce iv, ByteView in, uint8_t *out) const
    {
        if (path == CryptoPath::AesNi && in.size % 16 == 0) {
            return aes_ni::gcm(aes.schedule(), ghash.powers(), iv.high, iv.low,
                               in, out, direction == Direction::Encrypt);
        }
        return general(direction, {iv.bytes().data(), 12}, {}, in, out);
    }

  private:
    Block general(Direction direction, ByteView iv, ByteView associated,
                  ByteView in, uint8_t *out) const;
    Block hashWithLengths(ByteView first, ByteView second) const;

    Aes aes;
    Ghash ghash;
    CryptoPath path;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_GCM_HH__
