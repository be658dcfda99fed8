#ifndef __BUILTIN_BATCHED_LIVE_RUN_HH__
#define __BUILTIN_BATCHED_LIVE_RUN_HH__

#include <memory>

#include "builtin/batched/serial_host.hh"
#include "builtin/common/host_memory.hh"
#include "builtin/common/tally.hh"
#include "mem/crypto_guard/core/guard.hh"
#include "mem/crypto_guard/core/timing/scheduler.hh"

namespace cryptoguard::builtin
{

/**
 * One machine whose plans depend on time: it has DMA streams, several guards,
 * or a scheme that watches its conditions. Its calls are those of a GuardRun.
 */
class LiveRun
{
  public:
    /** @param guest The bytes as the program sees them. */
    LiveRun(Machine machine, const HostMemory &guest);

    void request(uint64_t cycle, Extent extent, bool instruction,
                 bool compare);
    void write(uint64_t cycle, Extent extent, bool acknowledged);
    void await();
    void functionalWrite(Extent extent);

    uint64_t stalled() const { return stall; }
    void shed(uint64_t pages);

    void startCounting(uint64_t cycle);
    void keepCounts(uint64_t cycle, Figures figures);
    void dump();

  private:
    struct Stream
    {
        DmaSpec spec;
        /** When it has room for its next line, or one to send. */
        double cycle = 0;
        Bytes offset = {};
        /** When its last line was done. It is Never while that is on its way.
         */
        Ticks done = {};
        const Access *access = nullptr;
    };

    /** A guard, with its encrypted memory and its engines. */
    struct Port final : SerialHost
    {
        Port(LiveRun &run, const GuardSpec &given);
        void respond(Transaction &t, Ticks now) override;
        Ticks next() const
        {
            return std::min(scheduler.next(), guard.nextEpoch());
        }
        void step(Ticks now);

        LiveRun &run;
        const std::unique_ptr<HostMemory> offChip;
        Guard guard;
        Scheduler scheduler;
    };

    template <typename Action>
    void guarded(Action action);
    /** Null if no guard stands before it. */
    Port *portOf(Address address) const;
    Ticks arrive(uint64_t cycle);
    /** Do what is next due, if that is by the limit. */
    bool step(Ticks limit);
    Ticks nextOf(const Stream &stream) const;
    void move(Stream &stream, Ticks now);
    void moved(Stream &stream, Ticks now);
    Ticks transferBare(Ticks now, Extent extent, bool write);

    const Machine machine;
    const MachineSpec &spec;
    const HostMemory &guest;
    const Ticks period;
    std::vector<SerialBus> buses;
    std::vector<std::unique_ptr<Port>> ports;
    std::vector<Stream> streams;
    Transfers transfers;

    uint64_t stall = 0, lastCycle = 0, uncounted = 0, unanswered = 0;
    Ticks answeredAt;
    /** Since the last figures were kept, if counting has ever started. */
    std::optional<uint64_t> underruns;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_LIVE_RUN_HH__
