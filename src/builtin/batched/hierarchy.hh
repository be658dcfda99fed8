#ifndef __BUILTIN_BATCHED_HIERARCHY_HH__
#define __BUILTIN_BATCHED_HIERARCHY_HH__

#include <deque>
#include <vector>

#include "builtin/batched/cache_bank.hh"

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
    Hierarchy(const std::vector<Machine> &machines, const Shared &shared);

    /** Of an aligned word. */
    void fetch(uint64_t cycle, Address address)
    {
        for (MissPath *path : noIcache)
            path->uncachedFetch(cycle, address.alignedDown(Bytes(4)));
        for (CacheBank &bank : banks)
            bank.fetch(cycle, address);
    }

    /** The two addresses are those of the first and the last byte. */
    void access(uint64_t cycle, Address first, Address last, unsigned size,
                bool write)
    {
        for (MissPath *path : noDcache)
            path->uncachedAccess(cycle, first, last, size, write);
        for (CacheBank &bank : banks)
            bank.access(cycle, first, last, size, write);
    }

    /** As a Timekeeper's. */
    void clean(uint64_t cycle, Address address, bool invalidates)
    {
        for (CacheBank &bank : banks)
            bank.clean(cycle, address, invalidates);
    }
    uint64_t now(uint64_t cycle) { return paths.front().now(cycle); }

    // A front end need not report what changes nothing.

    /** A fetch, if the last was from the same block of so many bytes. */
    Bytes fetchGrain() const;
    /** What these absorb, if it lies in one block of 16 bytes. */
    Filter fetchFilter() const;
    Filter dataFilter() const;
    /** If so, it must report the fetch after any access that it reports. */
    bool mixesCodeAndData() const { return anyIsUnified; }
    /** Whether that fetch would hit wherever the two are mixed. */
    bool holdsCode(Address address) const
    {
        return std::all_of(banks.begin(), banks.end(), [&](auto &bank) {
            return bank.holdsCode(address);
        });
    }

    void functionalWrite(Extent extent);

    /** Drop the machines for which so many pages are too many. */
    void shed(uint64_t pages);

    void startCounting(uint64_t cycle);
    /** Add what a front end has counted since then, and what became of it. */
    void keepCounts(uint64_t cycle, const Figures &asked);
    void finish();

    /** How much longer a guarded machine has waited than its baseline. */
    int64_t lag() { return paths.front().memories.lag(); }

  private:
    std::deque<MissPath> paths;
    std::vector<CacheBank> banks;
    std::vector<MissPath *> noIcache, noDcache;
    bool anyIsUnified = false;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_HIERARCHY_HH__
