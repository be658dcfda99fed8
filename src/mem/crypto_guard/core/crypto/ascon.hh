#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_ASCON_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_ASCON_HH__

#include "mem/crypto_guard/core/crypto/gcm.hh"

namespace cryptoguard
{

/** Ascon-AEAD128 of NIST SP 800-232, which differs from Ascon v1.2. */
class Ascon
{
  public:
    /** @throws std::invalid_argument unless the key has 16 bytes. */
    explicit Ascon(const Key &key);

    /**
     * Returns the tag that the ciphertext should have. The output may be the
     * input.
     */
    Block apply(Direction direction, const Block &nonce, ByteView associated,
                ByteView in, uint8_t *out) const;

  private:
    uint64_t k0, k1;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_ASCON_HH__
