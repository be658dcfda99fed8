#ifndef __BUILTIN_MACHINE_HH__
#define __BUILTIN_MACHINE_HH__

#include <memory>
#include <optional>
#include <string>

#include "builtin/cache.hh"
#include "builtin/host_memory.hh"
#include "mem/crypto_guard/core/guard.hh"
#include "mem/crypto_guard/core/sequencer.hh"

namespace cryptoguard::builtin
{

struct MachineSpec
{
    CacheShape icache, dcache;
    uint64_t line_bytes, cycle_ticks, setup_cycles, bus_bytes;
    /** A baseline has none. */
    std::optional<Config> guard;
    std::string dump_path;
};

/**
 * What lies below the caches in one configuration, and how long the core has
 * waited for it. A cycle passed in is the one that the core would have reached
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
    /** An access that spans two lines. */
    void splitAccess(uint64_t cycle, const Address (&lines)[2],
                     const Cache::Outcome (&outcomes)[2]);

    /** The loader or a system call changed bytes, cached or not. */
    void functionalWrite(Extent extent);

    void startCounting(uint64_t cycle);
    uint64_t cycles(uint64_t cycle) const { return cycle + stall - uncounted; }
    void dump();

    const MachineSpec spec;
    std::optional<Failure> failure;
    /** The same sum as SerialMemory's readCycles, for a baseline. */
    Ticks readTime;
    const Counters *counters() const
    {
        return guard ? &guard->counters : nullptr;
    }

  private:
    template <typename Action>
    void guarded(Action action);
    Ticks timeOf(uint64_t cycle) const { return period * (cycle + stall); }
    void resumeAt(uint64_t cycle, Ticks when)
    {
        stall = when / period - cycle;
    }

    void requestFill(Ticks sent, Address line, bool instruction, bool compare);
    /** Returns when the cache answers the core. */
    Ticks awaitFill();
    void writeBack(Ticks sent, Address line);

    friend class Sequencer<Machine>;
    void issue(Transaction &t, const Transfer &transfer, size_t index, bool,
               Ticks now);
    void respond(Transaction &, Ticks now) { filledAt = now; }

    const HostMemory &guest;
    const Ticks period;
    const Bytes lineSize;
    SerialBus bus;
    std::unique_ptr<HostMemory> offChip;
    std::unique_ptr<Guard> guard;
    std::unique_ptr<Sequencer<Machine>> sequencer;

    Ticks filledAt;
    uint64_t stall = 0, uncounted = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_MACHINE_HH__
