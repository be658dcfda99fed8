#ifndef __BUILTIN_MEMORY_BASELINE_HH__
#define __BUILTIN_MEMORY_BASELINE_HH__

#include "builtin/memory/serial_host.hh"
#include "builtin/memory/tally.hh"

namespace cryptoguard::builtin
{

/** A serial memory with no guard. Cycles are those of Memories. */
class Baseline
{
  public:
    /** Its bus has a tick for each cycle. */
    explicit Baseline(Machine machine)
        : machine(machine), bus(Ticks(1), machine.spec.setup_cycles,
                                Bytes(machine.spec.bus_bytes))
    {}

    void request(uint64_t cycle, Bytes size)
    {
        answeredAt = transfer(cycle, size);
        reads++;
        readCycles += answeredAt - cycle - stall;
    }
    void write(uint64_t cycle, Bytes size, bool acknowledged)
    {
        const uint64_t end = transfer(cycle, size);
        writes++;
        if (acknowledged) {
            answeredAt = end;
            writeCycles += end - cycle - stall;
        }
    }
    /** @param cycle That of the last arrival. */
    void await(uint64_t cycle)
    {
        stall = std::max(answeredAt, cycle + stall) - cycle;
    }

    uint64_t stalled() const { return stall; }

    void shed(uint64_t pages)
    {
        if (pages > machine.spec.page_limit)
            machine.tally.fail(deferral());
    }

    void startCounting(uint64_t cycle)
    {
        uncounted = cycle + stall;
        readCycles = writeCycles = reads = writes = 0;
    }
    void keepCounts(uint64_t cycle, Figures figures)
    {
        try {
            const Ticks period(machine.spec.cycle_ticks);
            figures["cycles"] = period * (cycle + stall) / period - uncounted;
            figures["readCycles"] = readCycles;
            figures["writeCycles"] = writeCycles;
            figures["memoryReads"] = reads;
            figures["memoryWrites"] = writes;
            machine.tally.add(figures);
        } catch (...) {
            machine.tally.fail(currentFailure());
        }
    }

  private:
    uint64_t transfer(uint64_t cycle, Bytes size)
    {
        return bus.reserve(Ticks(cycle + stall), size).count;
    }

    Machine machine;
    SerialBus bus;
    uint64_t stall = 0, answeredAt = 0, uncounted = 0, reads = 0, writes = 0;
    /** The same sums as SerialMemory's. */
    uint64_t readCycles = 0, writeCycles = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_MEMORY_BASELINE_HH__
