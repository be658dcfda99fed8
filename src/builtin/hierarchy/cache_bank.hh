#ifndef __BUILTIN_HIERARCHY_CACHE_BANK_HH__
#define __BUILTIN_HIERARCHY_CACHE_BANK_HH__

#include <deque>
#include <vector>

#include "builtin/hierarchy/machine.hh"

namespace cryptoguard::builtin
{

struct CacheCounts
{
    uint64_t readMisses = 0, writeMisses = 0, writebacks = 0;
};

/**
 * Every cache of one line size. Machines with the same cache share its tags.
 *
 * A direct-mapped filter with the fewest sets of any cache stands in front. A
 * line that hits there is the most recent of its set in every cache, so most
 * accesses cost one comparison however many caches there are.
 */
class CacheBank
{
  public:
    /** The machines all have one line size, and outlive the bank. */
    explicit CacheBank(const std::vector<Machine *> &machines);

    void fetch(uint64_t cycle, Address address)
    {
        if (!instructions.filter.absorbs(address, false))
            fetchFromEach(cycle, address.alignedDown(lineSize));
    }

    /** The two addresses are those of the first and the last byte. */
    void access(uint64_t cycle, Address first, Address last, bool write)
    {
        if ((first.value ^ last.value) >= lineSize.count)
            splitAccess(cycle, first, last, write);
        else if (!data.filter.absorbs(first, write))
            accessEach(cycle, first.alignedDown(lineSize), write);
    }

    void startCounting();

    CacheCounts icacheOf(const Machine &m) const
    {
        return instructions.countsOf(m);
    }
    CacheCounts dcacheOf(const Machine &m) const { return data.countsOf(m); }

    const Bytes lineSize;
    /** Second halves of loads and of stores, which count as accesses. */
    uint64_t splitReads = 0, splitWrites = 0;

  private:
    struct Shared
    {
        CacheShape shape;
        Cache cache;
        std::vector<Machine *> machines;
        CacheCounts counts;

        Cache::Outcome access(Address line, bool write);
    };

    struct Side
    {
        Side(const std::vector<Machine *> &machines,
             CacheShape MachineSpec::*shape);
        /** Null if the machine has no such cache. */
        const Shared *of(const Machine &machine) const;
        CacheCounts countsOf(const Machine &machine) const
        {
            return of(machine) ? of(machine)->counts : CacheCounts();
        }

        CacheShape MachineSpec::*shape;
        std::vector<Shared> caches;
        Cache filter;
    };

    void fetchFromEach(uint64_t cycle, Address line);
    void accessEach(uint64_t cycle, Address line, bool write);
    void splitAccess(uint64_t cycle, Address first, Address last, bool write);

    Side instructions, data;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_HIERARCHY_CACHE_BANK_HH__
