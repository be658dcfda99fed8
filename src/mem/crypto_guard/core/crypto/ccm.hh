#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_CCM_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_CCM_HH__

#include "mem/crypto_guard/core/crypto/aes.hh"
#include "mem/crypto_guard/core/crypto/gcm.hh"

namespace cryptoguard
{

/** NIST SP 800-38C, for one message. Its two passes can be used apart. */
class Ccm
{
  public:
    /** @throws std::invalid_argument for sizes that the standard forbids. */
    Ccm(const Aes &aes, ByteView nonce, size_t message_size, size_t tag_size);

    /** Encrypt or decrypt the message. */
    void counterMode(const uint8_t *in, uint8_t *out) const;

    /** The masked CBC-MAC, whose first tag_size bytes are the tag. */
    Block tag(ByteView associated, ByteView plain) const;

    /** Both passes. Returns the tag that the ciphertext should have. */
    Block apply(Direction direction, ByteView associated, const uint8_t *in,
                uint8_t *out) const;

  private:
    Block formatted(uint8_t flags, uint64_t number) const;
    Block chain(Block state, ByteView bytes) const;

    const Aes &aes;
    ByteView nonce;
    size_t messageSize, tagSize;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_CCM_HH__
