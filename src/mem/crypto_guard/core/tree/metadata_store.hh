#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_METADATA_STORE_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_METADATA_STORE_HH__

#include <memory>

#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/scheme.hh"
#include "mem/crypto_guard/core/tree/integrity_tree.hh"
#include "mem/crypto_guard/core/tree/metadata_cache.hh"

namespace cryptoguard::tree
{

inline const Counter MetadataHits{"metadataHits",
                                  "Hits in the metadata cache"};
inline const Counter MetadataMisses{"metadataMisses",
                                    "Misses in the metadata cache"};

/**
 * Blocks of metadata, as the chip sees them: through the cache, and checked by
 * the tree when they come from memory. With no plan, the cache is consulted
 * but not disturbed.
 */
class MetadataStore
{
  public:
    struct Found
    {
        BlockBytes bytes;
        /** The step after which the bytes are on chip, if not yet checked. */
        StepId arrived;
        /** That after which they are trusted, if the tree orders its steps. */
        StepId checked = NoStep;
    };

    MetadataStore(const Scheme::Context &context, const Geometry &geometry,
                  MetadataCache cache, std::unique_ptr<IntegrityTree> tree);

    Found read(BlockId id, Plan *plan);
    /** Change part of a block. */
    void write(BlockId id, size_t offset, ByteView bytes, Plan *plan);

    /** Write back what an access pushed out of the cache. */
    void settle(Plan &plan);
    void flush();
    void evict(BlockId id);

    /** The root says nothing of dirty blocks, so there must be none. */
    void save(std::ostream &out) const;
    void restore(std::istream &in) { tree->restore(in); }

  private:
    using Line = MetadataCache::Line;

    Line &fetch(BlockId id, Plan &plan);
    BlockBytes readChecked(BlockId id, Plan *plan);
    void writeOut(BlockId id, BlockBytes bytes, Plan *plan);

    const Geometry geometry;
    Memory &memory;
    uint64_t &hits, &misses;
    MetadataCache cache;
    const std::unique_ptr<IntegrityTree> tree;
    const bool ordered;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_METADATA_STORE_HH__
