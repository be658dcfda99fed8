#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_FORMAT_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_FORMAT_HH__

#include "mem/crypto_guard/core/tree/geometry.hh"

namespace cryptoguard::tree
{

/** How a block holds counters. A block of zeros has them all at zero. */
class CounterFormat
{
  public:
    /** No counter may grow wider than this. */
    static constexpr unsigned Bits = 56;

    virtual ~CounterFormat() = default;

    virtual unsigned slots() const = 0;
    virtual uint64_t get(const BlockBytes &block, unsigned slot) const = 0;
    /** Returns true if other counters of the block had to change too. */
    virtual bool advance(BlockBytes &block, unsigned slot) const = 0;
};

// For a TreeScheme. A counter stays at zero until its group is written.

/** Eight counters in 64-bit slots. */
const CounterFormat &monolithicCounters();
/** A 64-bit major counter, and 64 minors of 7 bits. */
const CounterFormat &splitCounters();

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_FORMAT_HH__
