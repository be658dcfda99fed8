#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_XTS_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_XTS_HH__

#include "mem/crypto_guard/core/crypto/aes.hh"
#include "mem/crypto_guard/core/crypto/gcm.hh"

namespace cryptoguard
{

/** NIST SP 800-38E, for data units of whole blocks. */
class Xts
{
  public:
    Xts(const Key &data_key, const Key &tweak_key,
        CryptoPath path = fastestPath())
        : data(data_key, path), tweaks(tweak_key, path)
    {}

    /** @throws std::invalid_argument unless the input is whole blocks. */
    void apply(Direction direction, const Block &tweak, ByteView in,
               uint8_t *out) const;

    /** A data unit's number, as IEEE 1619 writes it: little-endian. */
    static Block tweakOf(uint64_t number)
    {
        Block tweak{};
        for (unsigned i = 0; i < 8; i++)
            tweak[i] = number >> 8 * i;
        return tweak;
    }

  private:
    Aes data, tweaks;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_XTS_HH__
