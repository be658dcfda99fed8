#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_AES_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_AES_HH__

#include "mem/crypto_guard/core/crypto/block.hh"

namespace cryptoguard
{

/** The product in AES's field, GF(2^8). */
uint8_t multiplyBytes(uint8_t a, uint8_t b);

const std::array<uint8_t, 256> &sbox();

/**
 * FIPS 197, with keys of 16, 24 or 32 bytes. The portable path looks up
 * tables by secret bytes: it is for simulation, not for guarding secrets.
 */
class Aes
{
  public:
    struct Schedule
    {
        alignas(16) std::array<Block, 15> keys;
        unsigned rounds;
    };

    /** @throws std::invalid_argument for any other size of key. */
    explicit Aes(const Key &key, CryptoPath path = fastestPath());

    Block encrypt(const Block &plain) const;
    Block decrypt(const Block &cipher) const;

    const Schedule &schedule() const { return expanded; }

  private:
    Schedule expanded{};
    CryptoPath path;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_AES_HH__
