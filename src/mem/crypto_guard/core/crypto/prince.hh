#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_PRINCE_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_PRINCE_HH__

#include "mem/crypto_guard/core/crypto/block.hh"

namespace cryptoguard
{

/** PRINCE of Borghoff et al. 2012, with all 12 rounds. */
class Prince
{
  public:
    /**
     * @param key k0 and then k1, both big-endian.
     * @throws std::invalid_argument unless it has 16 bytes.
     */
    explicit Prince(const Key &key);

    uint64_t encrypt(uint64_t plain) const;

  private:
    uint64_t k0, k1;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_PRINCE_HH__
