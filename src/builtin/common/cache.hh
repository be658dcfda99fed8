#ifndef __BUILTIN_COMMON_CACHE_HH__
#define __BUILTIN_COMMON_CACHE_HH__

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "builtin/common/machine.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard::builtin
{

/** What a way of a cache holds. Lines are aligned, so low bits are free. */
struct Tag
{
    static constexpr uint64_t Dirty = 1, Empty = 2;
    /** Another cache has it too, and must be asked before a store. */
    static constexpr uint64_t Shared = 4;
    /** A prefetch has brought it, and nothing has used it yet. */
    static constexpr uint64_t Prefetched = 8;

    uint64_t bits = Empty;

    bool empty() const { return bits & Empty; }
    bool dirty() const { return bits & Dirty; }
    Address line() const
    {
        return Address(bits & ~(Dirty | Shared | Prefetched));
    }
};

/** A direct-mapped cache's tags, for a front end to look at as it runs. */
struct Filter
{
    const Tag *tags;
    uint64_t setMask;
    unsigned lineBits;

    /** Whether an access would change nothing. */
    bool absorbs(Address address, bool write) const
    {
        const uint64_t number = address.value >> lineBits;
        return (tags[number & setMask].bits | (write ? 0 : Tag::Dirty)) ==
               (number << lineBits | Tag::Dirty);
    }
};

/** The tags of a write-back, write-allocate LRU cache. The guest has the data.
 */
class Cache
{
  public:
    struct Outcome
    {
        bool hit;
        /** The line as it was; or, after a miss, that which it pushed out. */
        Tag old;

        std::optional<Address> dirtyVictim() const
        {
            return hit || !old.dirty() ? std::nullopt
                                       : std::optional(old.line());
        }
    };

    Cache(CacheShape shape, Bytes line)
        : ways(shape.ways), lineBits(log2Of(line.count)),
          setMask(shape.bytes / line.count / shape.ways - 1),
          tags(shape.bytes / line.count)
    {}

    Outcome access(Address line, bool write)
    {
        Tag *set = &tags[firstWayOf(line)];
        uint64_t way = 0;
        while (way + 1 < ways && set[way].line() != line)
            way++;
        const Tag old = set[way];
        const bool hit = old.line() == line;
        for (; way > 0; way--)
            set[way] = set[way - 1];
        set[0].bits = (hit ? old.bits : line.value) | (write ? Tag::Dirty : 0);
        return {hit, old};
    }

    /** As access(), for a line that arrives with those bits of a Tag. */
    Outcome place(Address line, uint64_t state)
    {
        const Outcome outcome = access(line, false);
        uint64_t &bits = tags[firstWayOf(line)].bits;
        bits = (bits & ~Tag::Shared) | state;
        return outcome;
    }

    /**
     * As access(), but a miss changes nothing. So does a store to a shared
     * line, which is a miss too. Returns the line as it was.
     */
    Tag use(Address line, bool write)
    {
        Tag *set = &tags[firstWayOf(line)];
        for (uint64_t way = 0; way < ways; way++) {
            const Tag old = set[way];
            if (old.line() != line)
                continue;
            if (write && old.bits & Tag::Shared)
                break;
            for (; way > 0; way--)
                set[way] = set[way - 1];
            set[0].bits = old.bits | (write ? Tag::Dirty : 0);
            return old;
        }
        return {};
    }

    /** Of the line that was accessed last. Returns whether it had that bit. */
    bool unset(Address line, uint64_t bit)
    {
        uint64_t &bits = tags[firstWayOf(line)].bits;
        return std::exchange(bits, bits & ~bit) & bit;
    }

    /** Clean a line wherever it is, or drop it. Returns it as it was. */
    Tag flush(Address line, bool drops)
    {
        Tag *const set = &tags[firstWayOf(line)], *const end = set + ways;
        Tag *const way = std::find_if(
            set, end, [line](Tag each) { return each.line() == line; });
        const Tag old = way == end ? Tag() : *way;
        if (way != end && drops)
            *std::copy(way + 1, end, way) = {};
        else if (way != end)
            way->bits &= ~Tag::Dirty;
        return old;
    }

    /** Another cache reads it too. Returns it as it was. */
    Tag share(Address line)
    {
        Tag *const set = &tags[firstWayOf(line)];
        for (Tag *way = set; way != set + ways; way++) {
            if (way->line() == line)
                return {std::exchange(way->bits, way->bits | Tag::Shared)};
        }
        return {};
    }

    /** These two are for a cache with one way. */
    void emptySetOf(Address line) { tags[firstWayOf(line)] = {}; }
    Filter asFilter() const { return {tags.data(), setMask, lineBits}; }

    Tag nextVictimOf(Address line) const
    {
        return tags[firstWayOf(line) + ways - 1];
    }
    void expect(Address line) const
    {
        __builtin_prefetch(&tags[firstWayOf(line)]);
        __builtin_prefetch(&tags[firstWayOf(line) + ways - 1]);
    }

    /** Whether use() would hit, and change nothing. */
    bool absorbs(Address address, bool write) const
    {
        const uint64_t bits = tags[firstWayOf(address)].bits,
                       either = write ? 0 : Tag::Dirty | Tag::Shared;
        return (bits | either) ==
               (address.value >> lineBits << lineBits | Tag::Dirty | either);
    }

    bool holds(Address line) const { return !find(line).empty(); }
    bool isDirty(Address line) const { return find(line).dirty(); }

    Tag find(Address line) const
    {
        const Tag *set = &tags[firstWayOf(line)];
        for (uint64_t way = 0; way < ways; way++) {
            if (set[way].line() == line)
                return set[way];
        }
        return {};
    }

  private:
    uint64_t firstWayOf(Address line) const
    {
        return (line.value >> lineBits & setMask) * ways;
    }

    uint64_t ways;
    unsigned lineBits;
    uint64_t setMask;
    /** Each set has its most recent line first. */
    std::vector<Tag> tags;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_CACHE_HH__
