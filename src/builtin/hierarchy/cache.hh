#ifndef __BUILTIN_HIERARCHY_CACHE_HH__
#define __BUILTIN_HIERARCHY_CACHE_HH__

#include <algorithm>
#include <optional>
#include <vector>

#include "builtin/specification.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard::builtin
{

/** The tags of a write-back, write-allocate LRU cache. The guest has the data.
 */
class Cache
{
  public:
    struct Outcome
    {
        bool hit;
        /** A dirty line that the fill pushed out. */
        std::optional<Address> victim;
    };

    Cache(CacheShape shape, Bytes line)
        : ways(shape.ways), lineBits(log2Of(line.count)),
          setMask(shape.bytes / line.count / shape.ways - 1),
          tags(shape.bytes / line.count, Empty)
    {}

    uint64_t sets() const { return setMask + 1; }

    Outcome access(Address line, bool write)
    {
        uint64_t *set = &tags[firstWayOf(line)];
        uint64_t way = 0;
        while (way + 1 < ways && (set[way] & ~Dirty) != line.value)
            way++;
        const uint64_t old = set[way];
        const bool hit = (old & ~Dirty) == line.value;
        for (; way > 0; way--)
            set[way] = set[way - 1];
        set[0] = (hit ? old : line.value) | (write ? Dirty : 0);
        if (hit || !(old & Dirty))
            return {hit, std::nullopt};
        return {false, Address(old & ~Dirty)};
    }

    /** For a direct-mapped cache: whether an access would change nothing. */
    bool absorbs(Address address, bool write) const
    {
        const uint64_t number = address.value >> lineBits;
        return (tags[number & setMask] | (write ? 0 : Dirty)) ==
               (number << lineBits | Dirty);
    }

    bool holds(Address line) const
    {
        const uint64_t *set = &tags[firstWayOf(line)];
        return isDirty(line) ||
               std::find(set, set + ways, line.value) != set + ways;
    }

    bool isDirty(Address line) const
    {
        const uint64_t *set = &tags[firstWayOf(line)];
        return std::find(set, set + ways, line.value | Dirty) != set + ways;
    }

  private:
    // Lines are aligned, so the low bits of a tag are free.
    static constexpr uint64_t Dirty = 1, Empty = 2;

    uint64_t firstWayOf(Address line) const
    {
        return (line.value >> lineBits & setMask) * ways;
    }

    uint64_t ways;
    unsigned lineBits;
    uint64_t setMask;
    /** Each set has its most recent line first. */
    std::vector<uint64_t> tags;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_HIERARCHY_CACHE_HH__
