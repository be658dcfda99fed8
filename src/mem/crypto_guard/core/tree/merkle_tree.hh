#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_MERKLE_TREE_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_MERKLE_TREE_HH__

#include <iosfwd>

#include "mem/crypto_guard/core/crypto/aes.hh"
#include "mem/crypto_guard/core/crypto/ghash.hh"
#include "mem/crypto_guard/core/scheme.hh"
#include "mem/crypto_guard/core/tree/metadata_cache.hh"

namespace cryptoguard::tree
{

/**
 * Blocks of metadata in memory, checked against a root on chip.
 *
 * A block's hash in its parent is renewed when the block leaves the chip. A
 * hash of zero says that the block was never written and is all zeros, so
 * nothing needs to be built at start-up.
 */
class MerkleTree
{
  public:
    MerkleTree(const Scheme::Context &context, const Geometry &geometry);

    /** With no plan, the cache is consulted but not disturbed. */
    BlockBytes read(BlockId id, Plan *plan);
    /** Change part of a block that the same access has read. */
    void write(BlockId id, size_t offset, ByteView bytes, Plan *plan);
    /** Look a block up, and change part of it. */
    void update(BlockId id, size_t offset, ByteView bytes, Plan *plan);

    /** Write back what an access pushed out of the cache. */
    void settle(Plan &plan);
    void flush();

    void save(std::ostream &out) const;
    void restore(std::istream &in);

  private:
    using Line = MetadataCache::Line;

    Line &fetch(BlockId id, Plan &plan);
    BlockBytes readChecked(BlockId id, Plan *plan);
    void writeOut(BlockId id, const BlockBytes &bytes, Plan *plan);
    Block hashOf(BlockId id, const BlockBytes &bytes) const;
    Transfer transferOf(BlockId id) const;

    const Geometry &geometry;
    Memory &memory;
    Counters &counters;
    const Aes aes;
    const Ghash ghash;
    const Work hashing;
    MetadataCache cache;
    BlockBytes root{};
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_MERKLE_TREE_HH__
