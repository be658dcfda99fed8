#ifndef __BUILTIN_MEMORY_LONE_ACCESSES_HH__
#define __BUILTIN_MEMORY_LONE_ACCESSES_HH__

#include <vector>

#include "builtin/memory/serial_host.hh"
#include "mem/crypto_guard/core/timing/scheduler.hh"

namespace cryptoguard::builtin
{

/**
 * What the scheduler makes of an access that has the engines and a serial
 * memory to itself. That depends only on the shape of its plan, and a blocking
 * core sends the same few shapes again and again, so each is timed once.
 */
class LoneAccesses final : private SerialHost
{
  public:
    /** Its times count from the arrival. */
    struct Outcome
    {
        Ticks answered;
        /** When the engines and memory are idle again. */
        Ticks over;
        CommonCounters booked;

        void book(Counters &counters) const
        {
            counters.engineBusyCycles += booked.engineBusyCycles;
#define CRYPTOGUARD_ADD(name, ...) counters.name.count += booked.name.count;
            CRYPTOGUARD_TIMES(CRYPTOGUARD_ADD)
#undef CRYPTOGUARD_ADD
        }
    };

    LoneAccesses(const Config &config, const SerialBus &idle_bus)
        : SerialHost(idle_bus), idleBus(idle_bus),
          scheduler(config, counters, *this)
    {}

    /** Null if it is not worth keeping. It lasts until the next call. */
    const Outcome *outcomeOf(const Access &access);

  private:
    struct Known
    {
        Access access;
        Outcome outcome;
    };

    void respond(Transaction &, Ticks now) override { answered = now; }

    const SerialBus idleBus;
    Counters counters;
    Scheduler scheduler;
    Ticks answered;
    std::vector<Known> known;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_MEMORY_LONE_ACCESSES_HH__
