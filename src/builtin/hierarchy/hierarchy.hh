#ifndef __BUILTIN_HIERARCHY_HIERARCHY_HH__
#define __BUILTIN_HIERARCHY_HIERARCHY_HH__

#include <deque>
#include <vector>

#include "builtin/hierarchy/cache_bank.hh"

namespace cryptoguard::builtin
{

/**
 * The caches of every machine at once, and what a front end talks to. An
 * address is physical. A cycle is the one that the core would have reached
 * with no miss at all.
 */
class Hierarchy
{
  public:
    Hierarchy(const std::vector<MachineSpec> &specs, const HostMemory &guest);

    /** Of an aligned word. */
    void fetch(uint64_t cycle, Address address)
    {
        if (!noIcache.empty())
            fetchPastCaches(cycle, address);
        if ((address.value & shortestLine) != lastFetch) {
            lastFetch = address.value & shortestLine;
            for (CacheBank &bank : banks)
                bank.fetch(cycle, address);
        }
    }

    /** The two addresses are those of the first and the last byte. */
    void access(uint64_t cycle, Address first, Address last, unsigned size,
                bool write)
    {
        for (Machine *machine : noDcache)
            machine->uncachedAccess(cycle, first, last, size, write);
        for (CacheBank &bank : banks)
            bank.access(cycle, first, last, write);
        accesses[write]++;
    }

    void functionalWrite(Extent extent);

    /** Drop the machines for which so many pages are too many. */
    void shed(uint64_t pages);

    void startCounting(uint64_t cycle);
    /**
     * Add what was counted since then to each machine's result.
     *
     * @param common The front end's own figures.
     */
    void keepCounts(uint64_t cycle, const Figures &common);
    /** The figures of each machine, or why it has none. */
    std::vector<Measurement> finish();

    uint64_t dataAccesses() const { return accesses[0] + accesses[1]; }
    /** How many cycles the last machine is behind the first. */
    int64_t lag() const
    {
        return machines.back().stalled() - machines.front().stalled();
    }

  private:
    void fetchPastCaches(uint64_t cycle, Address address);

    std::deque<Machine> machines;
    std::vector<CacheBank> banks;
    std::vector<Machine *> noIcache, noDcache;

    /** Loads, and stores. */
    uint64_t accesses[2] = {};
    /** A mask, and the last line of that size that was fetched. */
    uint64_t shortestLine = 0, lastFetch = 1;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_HIERARCHY_HIERARCHY_HH__
