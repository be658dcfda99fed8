#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_METADATA_CACHE_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_METADATA_CACHE_HH__

#include <algorithm>
#include <optional>
#include <vector>

#include "mem/crypto_guard/core/plan.hh"
#include "mem/crypto_guard/core/tree/geometry.hh"

namespace cryptoguard::tree
{

/**
 * The metadata that is on chip, and so trusted: a write-back LRU cache, and a
 * buffer that holds what the cache cannot until the access in hand is over.
 * A reference to a line lasts until the next insert.
 */
class MetadataCache
{
  public:
    struct Line
    {
        BlockId id{};
        Address address;
        BlockBytes bytes{};
        bool dirty = false;
        /** The read that brought it in. */
        StepRef fetch{};
        /** The serial of the last plan that looked it up. */
        uint64_t lastPlan = 0;
        /** Zero while the line is empty. */
        uint64_t lastUse = 0;
        /** The end of its check, in a tree that orders its steps. */
        StepRef check{};
    };

    MetadataCache(Bytes size, uint64_t ways)
        : ways(ways), sets(size / BlockSize / ways), lines(sets * ways)
    {}

    Line *inCache(Address address)
    {
        return sets ? search(setOf(address), ways, address) : nullptr;
    }

    Line *inBuffer(Address address)
    {
        return search(buffer.data(), buffer.size(), address);
    }

    Line *find(Address address)
    {
        Line *line = inCache(address);
        return line ? line : inBuffer(address);
    }

    void drop(Line &line) { line = {}; }

    void touch(Line &line) { line.lastUse = ++uses; }

    Line &insert(Line line)
    {
        touch(line);
        if (!sets)
            return buffer.emplace_back(line);
        Line *set = setOf(line.address);
        Line &victim = *std::min_element(set, set + ways,
                                         [](const Line &a, const Line &b) {
                                             return a.lastUse < b.lastUse;
                                         });
        if (victim.dirty)
            buffer.push_back(victim);
        return victim = line;
    }

    /**
     * Take the buffer's lowest dirty line, so that a parent is written once
     * for all its children. The buffer is empty when there is none.
     */
    std::optional<Line> takeDirty()
    {
        auto lowest = buffer.end();
        for (auto line = buffer.begin(); line != buffer.end(); ++line) {
            if (line->dirty &&
                (lowest == buffer.end() || line->id.level < lowest->id.level))
                lowest = line;
        }
        if (lowest == buffer.end()) {
            buffer.clear();
            return std::nullopt;
        }
        const Line taken = *lowest;
        buffer.erase(lowest);
        return taken;
    }

    std::vector<Line> &cached() { return lines; }
    const std::vector<Line> &cached() const { return lines; }

  private:
    Line *setOf(Address address)
    {
        return &lines[address.value / BlockSize.count % sets * ways];
    }

    static Line *search(Line *first, size_t count, Address address)
    {
        for (size_t i = 0; i < count; i++) {
            if (first[i].address == address && first[i].lastUse)
                return &first[i];
        }
        return nullptr;
    }

    const uint64_t ways, sets;
    std::vector<Line> lines, buffer;
    uint64_t uses = 0;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_METADATA_CACHE_HH__
