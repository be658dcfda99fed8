#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_BLOCK_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_BLOCK_HH__

#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/tree/geometry.hh"

namespace cryptoguard::tree
{

/**
 * Eight 56-bit counters in 64-bit slots; or, split, a 64-bit major counter
 * and 64 minors of 7 bits. A counter of zero marks an unwritten group.
 */
struct CounterBlock
{
    static constexpr unsigned Bits = 56, MinorBits = 7;

    BlockBytes bytes;
    bool split;

    uint64_t get(unsigned slot) const
    {
        if (!split)
            return loadBig(&bytes[8 * slot], 8);
        return minorOf(slot) ? majorCounter() << MinorBits | minorOf(slot) : 0;
    }

    /** Returns true if every counter in the block had to change. */
    bool advance(unsigned slot)
    {
        if (!split) {
            storeBig(&bytes[8 * slot], 8, get(slot) + 1);
            return false;
        }
        if (minorOf(slot) < MinorMask) {
            setMinor(slot, minorOf(slot) + 1);
            return false;
        }
        storeBig(&bytes[0], 8, majorCounter() + 1);
        for (unsigned other = 0; other < 64; other++)
            setMinor(other, minorOf(other) ? 1 : 0);
        return true;
    }

  private:
    static constexpr uint64_t MinorMask = (1 << MinorBits) - 1;

    // Each seven bytes after the major hold eight minors.
    static size_t rowOf(unsigned slot) { return 8 + slot / 8 * MinorBits; }
    static unsigned shiftOf(unsigned slot) { return slot % 8 * MinorBits; }

    uint64_t majorCounter() const { return loadBig(&bytes[0], 8); }

    uint64_t minorOf(unsigned slot) const
    {
        return loadBig(&bytes[rowOf(slot)], MinorBits) >> shiftOf(slot) &
               MinorMask;
    }

    void setMinor(unsigned slot, uint64_t value)
    {
        uint8_t *row = &bytes[rowOf(slot)];
        storeBig(row, MinorBits,
                 loadBig(row, MinorBits) ^ (minorOf(slot) ^ value)
                                               << shiftOf(slot));
    }
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_BLOCK_HH__
