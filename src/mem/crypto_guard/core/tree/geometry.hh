#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__

#include <array>
#include <vector>

#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/layout.hh"

namespace cryptoguard::tree
{

constexpr Bytes BlockSize{64};
using BlockBytes = std::array<uint8_t, BlockSize.count>;

/** A block of metadata: counters at level 0, and nodes above them. */
struct BlockId
{
    /** A block of data MACs. The tree does not cover them, nor need to. */
    static constexpr int Macs = -1;

    int level;
    uint64_t index;
};

/** Where MACs, counters and nodes lie in the tag zone: in that order. */
class Geometry
{
  public:
    Geometry(const Config &config, uint64_t groups_per_block, uint64_t arity,
             Bytes mac_size)
        : arity(arity), groupsPerBlock(groups_per_block), macSize(mac_size),
          base(config.metadata_base)
    {
        const uint64_t groups = Layout(config).groups();
        macZone = total =
            BlockSize * divideUp(groups * macSize.count, BlockSize.count);
        for (uint64_t blocks = divideUp(groups, groupsPerBlock);;
             blocks = divideUp(blocks, arity)) {
            levels.push_back(base + total);
            total += BlockSize * blocks;
            if (blocks <= arity)
                break;
        }
    }

    Extent extentOf(BlockId id) const
    {
        const Address start =
            id.level == BlockId::Macs ? base : levels[id.level];
        return {start + BlockSize * id.index, BlockSize};
    }

    Extent macOf(Group group) const
    {
        return {base + macSize * group.index, macSize};
    }
    BlockId macBlockOf(Group group) const
    {
        return {BlockId::Macs, macSize * group.index / BlockSize};
    }
    size_t macOffsetOf(Group group) const
    {
        return macSize.count * group.index % BlockSize.count;
    }
    BlockId counterBlockOf(Group group) const
    {
        return {0, group.index / groupsPerBlock};
    }
    unsigned slotOf(Group group) const { return group.index % groupsPerBlock; }

    bool isUnderRoot(BlockId id) const
    {
        return size_t(id.level) + 1 == levels.size();
    }
    BlockId parentOf(BlockId id) const
    {
        return {id.level + 1, id.index / arity};
    }

    const uint64_t arity, groupsPerBlock;
    const Bytes macSize;
    Bytes macZone, total;

  private:
    const Address base;
    std::vector<Address> levels;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__
