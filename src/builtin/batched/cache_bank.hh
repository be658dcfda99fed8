#ifndef __BUILTIN_BATCHED_CACHE_BANK_HH__
#define __BUILTIN_BATCHED_CACHE_BANK_HH__

#include <vector>

#include "builtin/batched/miss_path.hh"

namespace cryptoguard::builtin
{

struct CacheCounts
{
    uint64_t readMisses = 0, writeMisses = 0, writebacks = 0;
    /** Of a D-cache that holds code too. */
    uint64_t fetchMisses = 0;
};

/**
 * Every L1 of one line size, one policy for stores and one place for code.
 * Paths with the same cache share its tags.
 *
 * A direct-mapped filter with the fewest sets of any cache stands in front. A
 * line that hits there is the most recent of its set in every cache, so most
 * accesses cost one comparison however many caches there are.
 */
class CacheBank
{
  public:
    /** The paths are alike in those three, and outlive the bank. */
    explicit CacheBank(const std::vector<MissPath *> &paths);

    Filter fetchFilter() const
    {
        return (unified ? data : instructions).filter.asFilter();
    }
    Filter dataFilter() const { return data.filter.asFilter(); }

    void fetch(uint64_t cycle, Address address)
    {
        if (!fetchFilter().absorbs(address, false))
            fetchFromEach(cycle, address.alignedDown(lineSize));
    }

    /** The two addresses are those of the first and the last byte. */
    void access(uint64_t cycle, Address first, Address last, unsigned size,
                bool write)
    {
        if (write && writesThrough)
            storeThrough(cycle, first, last, size);
        else if ((first.value ^ last.value) >= lineSize.count)
            splitAccess(cycle, first, last, write);
        else if (!dataFilter().absorbs(first, write))
            accessEach(cycle, first.alignedDown(lineSize), write);
    }

    /** Whether a fetch would hit in every D-cache that holds code. */
    bool holdsCode(Address address) const;
    void clean(uint64_t cycle, Address address, bool invalidates);

    void startCounting();

    CacheCounts icacheOf(const MissPath &p) const
    {
        return instructions.countsOf(p);
    }
    CacheCounts dcacheOf(const MissPath &p) const { return data.countsOf(p); }

    const Bytes lineSize;
    const bool writesThrough, unified;
    /** Second halves of loads and of stores, which count as accesses. */
    uint64_t splitReads = 0, splitWrites = 0;

  private:
    struct Level
    {
        CacheShape shape;
        Cache cache;
        std::vector<MissPath *> paths{};
        /** Those that must hear of a store to a clean line. */
        std::vector<MissPath *> sharing{};
        CacheCounts counts{};

        Cache::Outcome access(Address line, bool write);
    };

    struct Side
    {
        Side(const std::vector<MissPath *> &paths,
             CacheShape MachineSpec::*shape);
        /** Null if the path has no such cache. */
        const Level *of(const MissPath &path) const;
        const Cache *cacheOf(const MissPath &path) const
        {
            return of(path) ? &of(path)->cache : nullptr;
        }
        CacheCounts countsOf(const MissPath &path) const
        {
            return of(path) ? of(path)->counts : CacheCounts();
        }

        CacheShape MachineSpec::*shape;
        std::vector<Level> caches;
        Cache filter;
    };

    void fetchFromEach(uint64_t cycle, Address line);
    void fetchAmongData(uint64_t cycle, Address line);
    void accessEach(uint64_t cycle, Address line, bool write);
    void storeThrough(uint64_t cycle, Address first, Address last,
                      unsigned size);
    void splitAccess(uint64_t cycle, Address first, Address last, bool write);

    Side instructions, data;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_CACHE_BANK_HH__
