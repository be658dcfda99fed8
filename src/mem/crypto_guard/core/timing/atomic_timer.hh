#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_ATOMIC_TIMER_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_ATOMIC_TIMER_HH__

#include <functional>
#include <utility>

#include "mem/crypto_guard/core/timing/scheduler.hh"

namespace cryptoguard
{

/**
 * The latency of an access in gem5's atomic mode, where none waits for
 * another: that of its plan on idle engines, with one transfer at a time.
 */
class AtomicTimer : private Host
{
  public:
    /** Makes a transfer, and returns its latency. */
    using Transfer = std::function<Ticks(Extent, bool is_read)>;

    AtomicTimer(const Config &config, Counters &counters, Transfer transfer)
        : counters(counters), transfer(std::move(transfer)),
          scheduler(config, own, *this)
    {}

    Ticks latencyOf(const Access &access)
    {
        memoryFree = {};
        scheduler.runAlone(access);
        counters.engineBusyCycles += own.engineBusyCycles;
        counters.cipherSteps += own.cipherSteps;
        counters.hashProducts += own.hashProducts;
        own.reset();
        return answered;
    }

  private:
    Ticks issue(Transaction &t, StepId id, Ticks now) override
    {
        const bool is_read = t.plan().steps()[id].op == Op::Read;
        return memoryFree = std::max(memoryFree, now) +
                            transfer(placeOf(t, id), is_read);
    }
    void respond(Transaction &, Ticks now) override { answered = now; }
    Ticks turnOf(Extent) const override { return {}; }

    Counters &counters;
    const Transfer transfer;
    /** Times mean nothing in atomic mode, so they are booked here. */
    Counters own;
    Scheduler scheduler;
    Ticks memoryFree, answered;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_ATOMIC_TIMER_HH__
