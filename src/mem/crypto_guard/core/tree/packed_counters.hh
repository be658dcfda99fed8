#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_PACKED_COUNTERS_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_PACKED_COUNTERS_HH__

#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/tree/counter_format.hh"

namespace cryptoguard::tree
{

/** A block of a counter tree has counters in these bytes, and then its MAC. */
constexpr size_t CounterBytes = 56;

/** A field of such a block: up to 57 bits, the most significant first. */
struct Field
{
    unsigned offset, width;

    uint64_t limit() const { return (uint64_t(1) << width) - 1; }

    uint64_t of(const BlockBytes &block) const
    {
        return loadBig(&block[offset / 8], 8) >> shift() & limit();
    }

    void set(BlockBytes &block, uint64_t value) const
    {
        uint8_t *word = &block[offset / 8];
        const uint64_t change = (of(block) ^ value) & limit();
        storeBig(word, 8, loadBig(word, 8) ^ change << shift());
    }

    /** Of a row of fields that starts with this one. */
    Field operator[](unsigned nth) const
    {
        return {offset + nth * width, width};
    }

  private:
    unsigned shift() const { return 64 - offset % 8 - width; }
};

/** Eight counters of 56 bits, as in SGX. */
const CounterFormat &wholeCounters();

/** A 64-bit major counter, and minors that share the other 384 bits. */
class PackedSplitCounters : public CounterFormat
{
  public:
    explicit PackedSplitCounters(unsigned slots)
        : count(slots), minors{64, 384 / slots}
    {}

    unsigned slots() const override { return count; }
    uint64_t get(const BlockBytes &block, unsigned slot) const override;
    bool advance(BlockBytes &block, unsigned slot) const override;

  private:
    const unsigned count;
    const Field minors;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_PACKED_COUNTERS_HH__
