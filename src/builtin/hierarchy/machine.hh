#ifndef __BUILTIN_HIERARCHY_MACHINE_HH__
#define __BUILTIN_HIERARCHY_MACHINE_HH__

#include <optional>
#include <vector>

#include "builtin/hierarchy/cache.hh"
#include "builtin/memory/memory_system.hh"

namespace cryptoguard::builtin
{

/**
 * The misses of one configuration, and how long the core has waited for
 * them. A cycle passed in is the one that the core would have reached
 * with no stall at all.
 *
 * The delays are those of gem5's classic cache with one-cycle latencies, on a
 * crossbar with none; docs/timing.md lists them.
 */
class Machine
{
  public:
    Machine(const MachineSpec &spec, const HostMemory &guest);

    /** @param compare False if the D-cache has newer bytes than memory. */
    void fetchMiss(uint64_t cycle, Address line, bool compare);
    void dataMiss(uint64_t cycle, Address line, std::optional<Address> victim);
    /**
     * An access that spans two lines.
     *
     * @param had_second Whether the second was cached before the first's fill.
     */
    void splitAccess(uint64_t cycle, const Address (&lines)[2],
                     const Cache::Outcome (&outcomes)[2], bool had_second);

    /** With no cache, each of the core's own accesses goes to memory. */
    void uncachedFetch(uint64_t cycle, Address word);
    /** The two addresses are those of the first and the last byte. */
    void uncachedAccess(uint64_t cycle, Address first, Address last,
                        unsigned size, bool write);

    uint64_t stalled() const { return stall; }

    /** The loader or a system call changed bytes, cached or not. */
    void functionalWrite(Extent extent);

    /** Drop out, and give the host its memory back. */
    void defer();

    void startCounting(uint64_t cycle);
    /** Add its own figures, and those of its caches, to the result. */
    void keepCounts(uint64_t cycle, Figures figures);
    Measurement finish();

    const MachineSpec spec;

  private:
    template <typename Action>
    void guarded(Action action);
    Extent lineAt(Address line) const
    {
        return {line, Bytes(spec.line_bytes)};
    }
    Ticks timeOf(uint64_t cycle) const { return period * (cycle + stall); }
    void resumeAt(uint64_t cycle, Ticks when)
    {
        stall = when / period - cycle;
    }

    /** Returns when the cache answers the core. */
    Ticks awaitFill();
    void writeBack(Ticks sent, Address line);

    const Ticks period;
    std::optional<MemorySystem> memory;
    /** What went to memory before the guest had stored into it. */
    std::vector<Extent> stale;
    Figures kept;
    std::optional<Failure> failure;
    uint64_t stall = 0, uncounted = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_HIERARCHY_MACHINE_HH__
