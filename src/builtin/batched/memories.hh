#ifndef __BUILTIN_BATCHED_MEMORIES_HH__
#define __BUILTIN_BATCHED_MEMORIES_HH__

#include <memory>
#include <vector>

#include "builtin/batched/baseline.hh"
#include "builtin/batched/guard_run.hh"
#include "builtin/batched/live_run.hh"
#include "builtin/trace/recorder.hh"

namespace cryptoguard::builtin
{

/** What all the memories of one execution are given. */
struct Shared
{
    /** The bytes as the program sees them. */
    const HostMemory &guest;
    /** For each timer. */
    size_t mostEpisodes = Episodes::Most;
    /** If set, it is told of each access. */
    Recorder *recorder = nullptr;
};

/**
 * All that lies below one set of caches: the memories of its machines, guarded
 * or not. They see the same accesses, each after its own waits.
 *
 * A cycle is the one that the core would have reached if memory took no time.
 */
class Memories
{
  public:
    Memories(const std::vector<Machine> &machines, const Shared &shared);

    /** @param compare False if a cache has newer bytes than memory. */
    void request(uint64_t cycle, Extent extent, bool instruction, bool compare)
    {
        arrive(cycle);
        for (Baseline &baseline : baselines)
            baseline.request(cycle, extent);
        eachRun([&](auto &run) {
            run.request(cycle, extent, instruction, compare);
        });
        if (recorder)
            recorder->read(cycle, extent.address, instruction);
    }

    /** @param acknowledged Whether the core waits for it. */
    void write(uint64_t cycle, Extent extent, bool acknowledged = false)
    {
        arrive(cycle);
        for (Baseline &baseline : baselines)
            baseline.write(cycle, extent, acknowledged);
        eachRun([&](auto &run) { run.write(cycle, extent, acknowledged); });
        if (recorder)
            recorder->write(cycle, extent);
    }

    /** Stall for the answers that are due. Returns the last arrival. */
    uint64_t await()
    {
        for (Baseline &baseline : baselines)
            baseline.await(lastArrival);
        eachRun([](auto &run) { run.await(); });
        return lastArrival;
    }

    /** The loader or a system call changed bytes, cached or not. */
    void functionalWrite(Extent extent);
    /** These went to memory before the guest had stored into them. */
    void refreshLater(Extent extent) { stale.push_back(extent); }

    /** How much longer the last guard has waited than the first baseline. */
    int64_t lag();
    /** How long its one machine has waited. */
    uint64_t stalled()
    {
        return !runs.empty()       ? runs[0]->stalled()
               : !liveRuns.empty() ? liveRuns[0]->stalled()
                                   : baselines[0].stalled();
    }
    /** Drop the machines for which so many pages are too many. */
    void shed(uint64_t pages);

    void startCounting(uint64_t cycle);
    /** Add their own figures, and these, to each machine's result. */
    void keepCounts(uint64_t cycle, const Figures &common);
    void finish();

  private:
    void arrive(uint64_t cycle)
    {
        lastArrival = cycle;
        if (!stale.empty())
            refresh();
    }
    void refresh();
    template <typename Action>
    void eachRun(Action action)
    {
        for (auto &run : runs)
            action(*run);
        for (auto &run : liveRuns)
            action(*run);
    }

    std::vector<Baseline> baselines;
    std::vector<std::unique_ptr<GuardRun>> runs;
    std::vector<std::unique_ptr<LiveRun>> liveRuns;
    Recorder *const recorder;
    std::vector<Extent> stale;
    uint64_t lastArrival = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_MEMORIES_HH__
