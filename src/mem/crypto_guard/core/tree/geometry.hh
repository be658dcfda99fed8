#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__

#include <algorithm>
#include <vector>

#include "mem/crypto_guard/core/cache/block.hh"
#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard::tree
{

/** Where MACs, counters, nodes and spills lie in the tag zone, in order. */
class Geometry
{
  public:
    /**
     * @param by_level The children of a block; the last is for all above.
     * @param spill What each block needs beyond its own bytes.
     */
    Geometry(const Config &config, std::vector<uint64_t> by_level,
             Bytes mac_size, Bytes spill = {})
        : arity(by_level.back()), groupsPerBlock(by_level.front()),
          macSize(mac_size), spill(spill), base(config.metadata_base),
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
        spills = {base + total, spill * ((total - macZone) / BlockSize)};
        total += spills.size;
    }

    uint64_t arityAt(size_t level) const
    {
        return arities[std::min(level, arities.size() - 1)];
    }
    size_t depth() const { return levels.size(); }
    uint64_t blocksAt(int level) const
    {
        return levels[level].size / BlockSize;
    }

    /** The tag zone's part of what a scheme stores. */
    Storage storage() const
    {
        Storage zone{{}, {}, macZone, total};
        zone.counters = levels[0].size;
        zone.nodes = total - macZone - zone.counters - spills.size;
        zone.ecc = spills.size;
        zone.levels = levels.size();
        return zone;
    }

    Extent extentOf(BlockId id) const
    {
        const Address start =
            id.level == BlockId::Macs ? base : levels[id.level].address;
        return {start + BlockSize * id.index, BlockSize};
    }

    /** Of the counter block or node at an address; of anything else, empty. */
    Extent spillOf(Address block) const
    {
        if (block < levels[0].address || spills.address <= block)
            return {};
        return {spills.address +
                    spill * ((block - levels[0].address) / BlockSize),
                spill};
    }

    void read(Memory &memory, BlockId id, BlockBytes &bytes) const
    {
        memory.read(extentOf(id), bytes.data());
        if (spill.count && id.level != BlockId::Macs)
            memory.read(spillOf(extentOf(id).address), bytes.spill.data());
    }
    void write(Memory &memory, BlockId id, const BlockBytes &bytes) const
    {
        memory.write(extentOf(id), bytes.data());
        if (spill.count && id.level != BlockId::Macs)
            memory.write(spillOf(extentOf(id).address), bytes.spill.data());
    }

    bool contains(BlockId id) const
    {
        return id.level == BlockId::Macs ? id.index < macZone / BlockSize
                                         : size_t(id.level) < depth() &&
                                               id.index < blocksAt(id.level);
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
    const Bytes macSize, spill;
    Bytes macZone, total;

  private:
    const Address base;
    const std::vector<uint64_t> arities;
    std::vector<Extent> levels;
    Extent spills;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_GEOMETRY_HH__
