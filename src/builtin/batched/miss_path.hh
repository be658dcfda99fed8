#ifndef __BUILTIN_BATCHED_MISS_PATH_HH__
#define __BUILTIN_BATCHED_MISS_PATH_HH__

#include <optional>
#include <vector>

#include "builtin/batched/outer_caches.hh"

namespace cryptoguard::builtin
{

/**
 * The misses of the machines that have the same caches, and what those caches
 * make the core wait. A cycle passed in is the one that the core would have
 * reached with no miss at all.
 *
 * The delays are those of gem5's classic cache with one-cycle latencies, on a
 * crossbar with none; docs/timing.md lists them.
 */
class MissPath
{
  public:
    MissPath(const std::vector<Machine> &machines, const Shared &shared);

    /** The L1s' tags, where it has them. They outlive this. */
    void attach(const Cache *icache, const Cache *dcache);

    void fetchMiss(uint64_t cycle, Address line, Tag victim);
    void dataMiss(uint64_t cycle, Address line, bool write, Tag victim);
    /** Whether firstWrite() can cost anything. */
    bool sharesLines() const { return spec.outer.size() > 1; }
    /** A store has hit a clean line. */
    void firstWrite(uint64_t cycle, Address line);
    /**
     * An access that spans two lines.
     *
     * @param had_second Whether the second was cached before the first's fill.
     */
    void splitAccess(uint64_t cycle, const Address (&lines)[2], bool write,
                     const Cache::Outcome (&outcomes)[2], bool had_second);

    /** A cbo instruction has had the D-cache clean a line, or drop it. */
    void clean(uint64_t cycle, Address line, bool was_dirty);

    /** With no cache, each of the core's own accesses goes to memory. */
    void uncachedFetch(uint64_t cycle, Address word);
    /** The two addresses are those of the first and the last byte. */
    void uncachedAccess(uint64_t cycle, Address first, Address last,
                        unsigned size, bool write);

    /** The true cycle, if it has one machine. */
    uint64_t now(uint64_t cycle) { return timeOf(cycle) + memories.stalled(); }

    void startCounting(uint64_t cycle);
    /** Add its own figures, and those of its L1s, to the results. */
    void keepCounts(uint64_t cycle, Figures figures);

    /** That of any of its machines. */
    const MachineSpec &spec;
    Memories memories;

  private:
    Extent lineAt(Address line) const
    {
        return {line, Bytes(spec.line_bytes)};
    }
    uint64_t timeOf(uint64_t cycle) const { return cycle + delay; }
    void resumeAt(uint64_t cycle, uint64_t time) { delay = time - cycle; }

    /** The crossbar asks the other L1 first, if that holds the line. */
    uint64_t snoopOf(const Cache *other, Address address) const
    {
        return other &&
               other->holds(address.alignedDown(Bytes(spec.line_bytes)));
    }

    void twoMisses(uint64_t cycle, const Address (&lines)[2],
                   const Cache::Outcome (&outcomes)[2], bool had_second);
    /** Returns when the cache answers the core. */
    uint64_t awaitFill();
    void writeBack(uint64_t sent, Address line);

    const Cache *icache = nullptr, *dcache = nullptr;
    std::optional<OuterCaches> outer;
    /** The cycles that misses have cost, with none of memory's own. */
    uint64_t delay = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_MISS_PATH_HH__
