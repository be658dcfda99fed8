#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_SHA3_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_SHA3_HH__

#include "mem/crypto_guard/core/crypto/block.hh"

namespace cryptoguard
{

/** The bytes that SHA3-256 takes in for each permutation. */
constexpr size_t Sha3Rate = 136;

/** SHA3-256 of FIPS 202. */
std::array<uint8_t, 32> sha3(ByteView message);

/** The hash of a key, a tweak and a message of one size, as in Intel TDX. */
class Sha3Mac
{
  public:
    Sha3Mac(Key key, size_t size)
        : permutations((key.size() + sizeof(Block) + size) / Sha3Rate + 1),
          key(std::move(key)), size(size)
    {}

    Block of(const Block &tweak, const uint8_t *message) const;

    const uint32_t permutations;

  private:
    const Key key;
    const size_t size;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_SHA3_HH__
