#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__

#include <algorithm>
#include <array>
#include <vector>

#include "mem/crypto_guard/core/scheme.hh"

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
        : Geometry(config, {groups_per_block, arity}, mac_size)
    {}

    /** @param by_level The children of a block; the last is for all above. */
    Geometry(const Config &config, std::vector<uint64_t> by_level,
             Bytes mac_size)
        : arity(by_level.back()), groupsPerBlock(by_level.front()),
          macSize(mac_size), base(config.metadata_base),
          arities(std::move(by_level))
    {
        const uint64_t groups = Layout(config).groups();
        macZone = total =
            BlockSize * divideUp(groups * macSize.count, BlockSize.count);
        for (uint64_t blocks = divideUp(groups, groupsPerBlock);;
             blocks = divideUp(blocks, arityAt(levels.size()))) {
            levels.push_back({base + total, BlockSize * blocks});
            total += BlockSize * blocks;
            if (blocks <= arityAt(levels.size()))
                break;
        }
    }

    uint64_t arityAt(size_t level) const
    {
        return arities[std::min(level, arities.size() - 1)];
    }
    uint64_t blocksAt(int level) const
    {
        return levels[level].size / BlockSize;
    }

    /** The tag zone's part of what a scheme stores. */
    Storage storage() const
    {
        Storage zone{{}, {}, macZone, total};
        zone.counters = levels[0].size;
        zone.nodes = total - macZone - zone.counters;
        zone.levels = levels.size();
        return zone;
    }

    Extent extentOf(BlockId id) const
    {
        const Address start =
            id.level == BlockId::Macs ? base : levels[id.level].address;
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
        return {id.level + 1, id.index / arityAt(id.level + 1)};
    }

    const uint64_t arity, groupsPerBlock;
    const Bytes macSize;
    Bytes macZone, total;

  private:
    const Address base;
    const std::vector<uint64_t> arities;
    std::vector<Extent> levels;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__
