#ifndef __MEM_CRYPTO_GUARD_CORE_SHUFFLE_HH__
#define __MEM_CRYPTO_GUARD_CORE_SHUFFLE_HH__

#include <cstdint>

namespace cryptoguard
{

/**
 * A fixed, random-looking order of the numbers below a limit, which needs no
 * table: a Feistel network, applied again until its result is in range. It is
 * part of the stored formats.
 */
class Shuffle
{
  public:
    explicit Shuffle(uint64_t limit = 0) : limit(limit)
    {
        while (limit >> halfBits >> halfBits)
            halfBits++;
    }

    /** A number past the limit stays where it is. */
    uint64_t forward(uint64_t n) const { return walk(n, false); }
    uint64_t back(uint64_t n) const { return walk(n, true); }

  private:
    static constexpr unsigned Rounds = 4;

    uint64_t walk(uint64_t n, bool backward) const
    {
        if (n >= limit)
            return n;
        const uint64_t mask = (uint64_t(1) << halfBits) - 1;
        uint64_t halves[2] = {n >> halfBits, n & mask};
        do {
            for (unsigned i = 0; i < Rounds; i++) {
                const unsigned round = backward ? Rounds - 1 - i : i;
                halves[round % 2] ^= mix(halves[1 - round % 2], round) & mask;
            }
            n = halves[0] << halfBits | halves[1];
        } while (n >= limit);
        return n;
    }

    static uint64_t mix(uint64_t half, unsigned round)
    {
        constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
        const uint64_t product = (Rounds * half + round + 1) * GoldenRatio;
        return (product ^ product >> 29) * GoldenRatio >> 32;
    }

    uint64_t limit;
    unsigned halfBits = 0;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_SHUFFLE_HH__
