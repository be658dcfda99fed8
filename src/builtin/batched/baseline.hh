#ifndef __BUILTIN_BATCHED_BASELINE_HH__
#define __BUILTIN_BATCHED_BASELINE_HH__

#include "builtin/batched/serial_host.hh"
#include "builtin/common/tally.hh"

namespace cryptoguard::builtin
{

/** A serial memory with no guard. Cycles are those of Memories. */
class Baseline
{
  public:
    /** Its buses have a tick for each cycle. */
    explicit Baseline(Machine machine)
        : machine(machine), buses(busesOf(machine.spec, Ticks(1))),
          transfers(machine.spec)
    {}

    void request(uint64_t cycle, Extent extent)
    {
        answeredAt = transfer(cycle, extent, false);
        readCycles += answeredAt - cycle - stall;
    }
    void write(uint64_t cycle, Extent extent, bool acknowledged)
    {
        const uint64_t end = transfer(cycle, extent, true);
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
        readCycles = writeCycles = 0;
        transfers.take();
        for (SerialBus &bus : buses)
            bus.busy = {};
    }
    void keepCounts(uint64_t cycle, Figures figures)
    {
        try {
            const Ticks period(machine.spec.cycle_ticks);
            figures[stats::cycles] =
                period * (cycle + stall) / period - uncounted;
            figures[stats::readCycles] = readCycles;
            figures[stats::writeCycles] = writeCycles;
            figures.merge(transfers.take());
            takeBusyTimes(figures, machine.spec, buses, Ticks(1));
            machine.tally.addRegion(figures);
        } catch (...) {
            machine.tally.fail(currentFailure());
        }
    }

  private:
    uint64_t transfer(uint64_t cycle, Extent extent, bool write)
    {
        const unsigned channel = machine.spec.memoryOf(extent.address);
        transfers.count(channel, write);
        return buses[channel]
            .reserve(Ticks(cycle + stall), extent.size, write)
            .count;
    }

    Machine machine;
    std::vector<SerialBus> buses;
    Transfers transfers;
    uint64_t stall = 0, answeredAt = 0, uncounted = 0;
    /** The same sums as SerialMemory's. */
    uint64_t readCycles = 0, writeCycles = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_BASELINE_HH__
