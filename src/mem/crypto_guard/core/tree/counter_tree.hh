#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_TREE_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_TREE_HH__

#include "mem/crypto_guard/core/tree/group_cipher.hh"
#include "mem/crypto_guard/core/tree/metadata_store.hh"
#include "mem/crypto_guard/core/tree/packed_counters.hh"

namespace cryptoguard::tree
{

inline const Counter NodeOverflows{
    "nodeOverflows", "Overflows that gave a node's children new MACs",
    "node_overflows"};

/** What tells one counter tree from another. */
struct Design
{
    /** By level, from the counters of data up. The last is for all above. */
    std::vector<const CounterFormat *> formats;
    /** Each MAC has a slot of 64 bits. */
    unsigned dataMacBits = 64, nodeMacBits = 64;

    const CounterFormat &formatAt(size_t level) const
    {
        return *formats[std::min(level, formats.size() - 1)];
    }
    Geometry geometry(const Config &config) const;
};

/** A write that is about to happen: a block's counters, before and after. */
struct Advance
{
    /** @throws Overflow if the counter has no bits left. */
    Advance(const CounterFormat &format, const BlockBytes &before,
            unsigned slot, Address of);

    /** Calls visit(slot, was, is) for each other counter that has changed. */
    template <typename Visit>
    void forEachOther(Visit visit) const
    {
        for (unsigned other = 0; other < format.slots(); other++) {
            const uint64_t was = format.get(before, other);
            const uint64_t is = format.get(after, other);
            if (other != slot && is != was)
                visit(other, was, is);
        }
    }

    const CounterFormat &format;
    const unsigned slot;
    const BlockBytes before;
    BlockBytes after;
    bool overflowed;
    uint64_t counter;
};

/**
 * Every block holds counters, and a MAC that is keyed by its own counter in
 * its parent. That counter is zero until the block is first written.
 */
class CounterTree : public IntegrityTree
{
  public:
    CounterTree(const Scheme::Context &context, const Design &design);

    void admit(BlockId id, BlockBytes &bytes, MetadataStore &store,
               Plan *plan) override;
    void release(BlockId id, BlockBytes &bytes, MetadataStore &store,
                 Plan *plan) override;
    bool ordersItsSteps() const override { return true; }
    void save(std::ostream &out) const override;
    void restore(std::istream &in) override;

  private:
    MetadataStore::Found parentOf(BlockId id, MetadataStore &store,
                                  Plan *plan) const;
    unsigned slotOf(BlockId id) const
    {
        return id.index % geometry.arityAt(id.level + 1);
    }
    Block macOf(BlockId id, uint64_t counter, const BlockBytes &bytes) const;
    void verify(BlockId id, uint64_t counter, BlockBytes &bytes) const;
    void sign(BlockId id, uint64_t counter, BlockBytes &bytes) const;
    void signSiblings(BlockId id, const Advance &advance, StepId ready,
                      Plan *plan);

    const Design design;
    const Geometry geometry;
    const Gcm gmac;
    Memory &memory;
    uint64_t &overflows;
    BlockBytes root{};
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_COUNTER_TREE_HH__
