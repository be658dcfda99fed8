#ifndef __BUILTIN_BATCHED_TIMER_HH__
#define __BUILTIN_BATCHED_TIMER_HH__

#include "builtin/batched/episodes.hh"
#include "builtin/batched/serial_host.hh"
#include "builtin/common/tally.hh"
#include "mem/crypto_guard/core/timing/scheduler.hh"

namespace cryptoguard::builtin
{

/**
 * Times a stream of plans on one machine's engines and serial memory. It looks
 * up what it can among the episodes that it has met, and is otherwise live:
 * the scheduler then has every access that is in flight. Times are in cycles.
 *
 * Any call may throw OutOfTime.
 */
class Timer final : private SerialHost
{
  public:
    /** @param most_episodes Zero leaves everything to the scheduler. */
    Timer(Machine machine, size_t most_episodes);

    /** Go through the stream's new events. */
    void run(const PlanStream &stream);
    /** An access that the stream left out. The stream has no new events. */
    void take(const PlanStream &stream, const Access &access, int64_t gap);
    /** After take(), wait for every answer that is due. */
    void await();

    /** Bring the counters up to a gap after the stream's last event. */
    void settle(const PlanStream &stream, int64_t gap);

    /** Where the next gap begins. */
    uint64_t now() const { return clock; }

    const Machine machine;
    const Config config;
    const Accounting accounting;
    const Ticks period;
    /** The scheduler's, and the traffic of what was taken one by one. */
    Counters counters;
    /** These only add up the time of the transfers that are counted. */
    std::vector<SerialBus> meters;
    void meter(const Plan &plan, unsigned channel, uint64_t times);
    /** Where counting started. */
    uint64_t uncounted = 0;

  private:
    using Episode = Episodes::Episode;

    /** These return the index of the first event that they leave. */
    size_t recall(const PlanStream &stream, size_t index);
    size_t schedule(const PlanStream &stream, size_t index);

    bool learn(const PlanStream &stream, size_t index);
    /** Hand the scheduler the current episode, which ends before an event. */
    void goLive(const PlanStream &stream, size_t index);
    /** From an idle scheduler, with the first of the events at the clock. */
    void replay(const PlanStream &stream, size_t first, size_t end);
    void submit(const PlanStream &stream, size_t index);
    Access &open();
    void submit(Access &access);
    void stepTo(Ticks time);

    void respond(Transaction &, Ticks when) override
    {
        answeredAt = when;
        unanswered--;
    }

    const std::vector<SerialBus> idleBuses;
    std::vector<SerialBus> ownBuses;
    const size_t mostEpisodes;
    Scheduler scheduler;
    Episodes episodes;

    uint64_t clock = 0, accesses = 0;
    bool live = false;
    Episode current;
    Ticks answeredAt, lastArrival;
    unsigned unanswered = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_TIMER_HH__
