#ifndef __BUILTIN_BATCHED_GUARD_RUN_HH__
#define __BUILTIN_BATCHED_GUARD_RUN_HH__

#include <list>
#include <memory>

#include "builtin/batched/timer.hh"
#include "builtin/common/host_memory.hh"
#include "mem/crypto_guard/core/guard.hh"

namespace cryptoguard::builtin
{

/**
 * One guard with its encrypted memory, for all the machines that would store
 * the same bytes. Each has a timer of its own on the guard's plans. Cycles are
 * those of Memories. A machine that fails drops out, and the others go on.
 */
class GuardRun
{
  public:
    /** @param guest The bytes as the program sees them. */
    GuardRun(const std::vector<Machine> &machines, const HostMemory &guest,
             size_t most_episodes);

    void request(uint64_t cycle, Extent extent, bool instruction,
                 bool compare);
    void write(uint64_t cycle, Extent extent, bool acknowledged);
    void await()
    {
        if (!stream.awaitLast())
            eachTimer([](Timer &timer) { timer.await(); });
    }
    void functionalWrite(Extent extent);

    /** How long the last machine has waited for memory. */
    uint64_t stalled();
    void shed(uint64_t pages);

    void startCounting(uint64_t cycle);
    void keepCounts(uint64_t cycle, const Figures &common);
    void dump();

  private:
    template <typename Action>
    void guarded(Action action);
    template <typename Action>
    void eachTimer(Action action)
    {
        for (auto timer = timers.begin(); timer != timers.end();) {
            try {
                action(*timer);
                ++timer;
            } catch (...) {
                timer->machine.tally.fail(currentFailure());
                timer = timers.erase(timer);
            }
        }
    }

    void open(uint64_t cycle);
    bool leaves(unsigned channel) const;
    void hand(uint64_t cycle);
    void flush();

    const HostMemory &guest;
    /** That of any of its machines, whose memories all lie alike. */
    const MachineSpec &spec;
    std::list<Timer> timers;
    std::unique_ptr<HostMemory> offChip;
    std::unique_ptr<Guard> guard;
    /** Whether the guard must know when each access arrives. */
    bool watchesClock;

    Access access;
    PlanStream stream;
    uint64_t lastCycle = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_GUARD_RUN_HH__
