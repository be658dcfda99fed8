#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_GHASH_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_GHASH_HH__

#include "mem/crypto_guard/core/crypto/block.hh"

namespace cryptoguard
{

/** GHASH of NIST SP 800-38D, under one hash subkey H. */
class Ghash
{
  public:
    /** H to H^5, in the form that the PCLMUL path multiplies by. */
    struct Powers
    {
        alignas(16) std::array<Block, 5> of;
    };

    explicit Ghash(const Block &subkey, CryptoPath path = fastestPath());

    /** Absorb bytes, padded with zeros to whole blocks. */
    Block update(Block state, ByteView bytes) const;

    const Powers &powers() const { return fast; }

  private:
    struct Element
    {
        uint64_t high, low;
    };

    static Element timesX(Element e);
    Block multiply(const Block &x) const;

    CryptoPath path;
    Powers fast{};
    /** H times each polynomial of four bits. */
    std::array<Element, 16> multiples{};
    /** What four bits that are shifted out fold back into. */
    std::array<uint64_t, 16> folds{};
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_GHASH_HH__
