#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_AES_NI_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_AES_NI_HH__

#include "mem/crypto_guard/core/crypto/aes.hh"
#include "mem/crypto_guard/core/crypto/ghash.hh"

/** The AES-NI and PCLMUL path. Call it only if available(). */
namespace cryptoguard::aes_ni
{

bool available();

Block encrypt(const Aes::Schedule &schedule, const Block &plain);
Block decrypt(const Aes::Schedule &schedule, const Block &cipher);

Ghash::Powers powers(const Block &subkey);
/** The size must be a multiple of 16. */
Block ghash(const Ghash::Powers &powers, const Block &state, ByteView bytes);

/**
 * GCM in one pass, for the case that every fill and write-back is: a 96-bit
 * IV, whole blocks and no associated data. Returns the tag.
 */
Block gcm(const Aes::Schedule &schedule, const Ghash::Powers &powers,
          uint64_t iv_high, uint32_t iv_low, ByteView in, uint8_t *out,
          bool encrypting);

} // namespace cryptoguard::aes_ni

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_AES_NI_HH__
