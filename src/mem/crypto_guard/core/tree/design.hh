#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_DESIGN_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_DESIGN_HH__

#include <functional>
#include <memory>
#include <vector>

#include "mem/crypto_guard/core/formats/formats.hh"
#include "mem/crypto_guard/core/macs/mac_store.hh"
#include "mem/crypto_guard/core/tree/integrity_tree.hh"

namespace cryptoguard::tree
{

/** The parts that a TreeScheme is put together from. */
struct Design
{
    /**
     * By level, from the counters of data up. The last is for all above. A
     * hash tree has counters only at the first.
     */
    std::vector<const CounterFormat *> formats;
    /** In slots of 64 bits, unless `mac_bytes` gives those of data another. */
    unsigned dataMacBits = 64, nodeMacBits = 64;

    /** The hashes in a node. With 0, nodes hold counters and a MAC. */
    uint64_t hashArity = 0;
    /** Whether a node's overflow reads those children that are on chip. */
    bool rereadsCachedChildren = true;

    // Each of these takes the place of the part that the above would give.

    std::function<std::shared_ptr<CachePolicy>()> cachePolicy{};
    std::function<std::unique_ptr<IntegrityTree>(const Scheme::Context &,
                                                 const Geometry &)>
        integrity{};
    std::function<std::unique_ptr<MacStore>(const Scheme::Context &,
                                            Bytes slot)>
        macs{};

    /** The room beside each group, unless `mac_bytes` gives it another. */
    Bytes dataSlot{8};

    const CounterFormat &formatAt(size_t level) const
    {
        return *formats[std::min(level, formats.size() - 1)];
    }
    MacWidth macWidth(const Config &config) const
    {
        return MacWidth{dataSlot, dataMacBits}.under(config);
    }
    /** @throws ConfigError, which names the parts that do not fit. */
    Geometry geometry(const Config &config) const;
};

/** @throws ConfigError, which names both, unless the tree can cover them. */
void requireFit(const CounterFormat &format, const IntegrityTree &tree);

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_DESIGN_HH__
