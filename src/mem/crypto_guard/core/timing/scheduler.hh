#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_SCHEDULER_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_SCHEDULER_HH__

#include <array>
#include <memory>
#include <vector>

#include "mem/crypto_guard/core/counters.hh"
#include "mem/crypto_guard/core/timing/agenda.hh"
#include "mem/crypto_guard/core/timing/host.hh"

namespace cryptoguard
{

/**
 * Times plans on the engines' units and on a host's memory. It knows no
 * scheme. A unit never idles while a step is ready for it, and takes the step
 * of the oldest access first. docs/timing.md has the rules of order.
 *
 * Any call may throw OutOfTime.
 */
class Scheduler
{
  public:
    /** The configuration has been checked. All three outlive this. */
    Scheduler(const Config &config, Counters &counters, Host &host);

    /** An empty access, for the guard to fill in. */
    Access &open(Ticks arrival)
    {
        if (active == pool.size())
            pool.push_back(std::make_unique<Transaction>());
        Access &access = pool[active]->access;
        serial++;
        access.reset(arrival, serial, active ? pool[0]->serial() : serial);
        return access;
    }

    /** Take the access that was opened last. */
    void submit();
    void completed(Transaction &t, StepId step, Ticks when);

    /** When something is next due. */
    Ticks next() const { return agenda.first().due; }
    /** Do what is next due, if that is by the limit. */
    bool step(Ticks limit);

    size_t size() const { return active; }
    /** The serial of the oldest plan in flight. There must be one. */
    uint64_t oldest() const { return pool[0]->serial(); }
    /** From when nothing is in flight and every unit is free, if known. */
    Ticks idleFrom() const { return active ? Never : busyUntil; }

    /** With nothing in flight, go back to time zero. */
    void rewind();
    /**
     * With nothing in flight, go back to time zero, and take a copy of an
     * access from there to its end. The host must know each end at once.
     */
    void runAlone(const Access &access);

  private:
    /** Steps are numbered between Start and the rest, for the order's sake. */
    enum Action : uint32_t
    {
        Start = 0,
        FirstStep = 1,
        Verify = NoStep - 2,
        Respond,
        Retire
    };

    /** A step's cost, with its times on the guard's clock. */
    struct Charge
    {
        Message message{0};
        uint64_t count = 0;
        Cost cost;
        Instant latency, interval;
        Effort effort;
    };

    /**
     * The steps that wait for a busy unit. Only the oldest is in the agenda,
     * or each would be put off again whenever another took its turn.
     */
    struct Line
    {
        struct Waiter
        {
            Transaction *transaction = nullptr;
            StepId step = 0;

            bool operator==(const Waiter &o) const
            {
                return transaction == o.transaction && step == o.step;
            }
            bool isOlderThan(const Waiter &o) const
            {
                return transaction == o.transaction
                           ? step < o.step
                           : transaction->serial() < o.transaction->serial();
            }
        };

        Waiter first;
        /** The oldest is last. */
        std::vector<Waiter> rest;
    };

    const Charge &chargeFor(const Step &step);
    void start(Transaction &t, Ticks now);
    void watch(Transaction &t, StepId step);
    void run(Transaction &t, StepId step, Ticks now);
    void transfer(Transaction &t, StepId step, Ticks now);
    void occupy(Transaction &t, StepId step, Ticks now);
    void wait(Line &line, Line::Waiter waiter, Ticks free);
    void ended(Transaction &t, StepId step, Instant end);
    void announce(Transaction &t, StepId step);
    void satisfy(Transaction &t, StepId step, Instant when);
    void ready(Transaction &t, StepId step);
    void verify(const Transaction &t, Ticks now);
    void respond(Transaction &t, Ticks now);
    void retire(Transaction &t, Ticks now);

    /** An engine for each channel comes with a queue for each. */
    bool shareAQueue(const Transaction &a, const Transaction &b) const
    {
        return !(perChannel || host.besideDataFrom) || a.channel == b.channel;
    }
    bool holdsBack(const Transaction &older, const Transaction &t) const;
    bool isHeldBack(const Transaction &t) const;
    bool followsAWrite(const Transaction &t) const;
    void release(Ticks now);
    void blame(const Transaction &older, Ticks until,
               Ticks Transaction::*cause);
    void blameUpdate(const Transaction &t, Ticks now);

    const Config &config;
    Counters &counters;
    Host &host;
    const Engine engine;
    const EngineClock clock;
    const uint32_t engines;
    const bool perChannel;

    /** The last for each kind of step: a scheme asks for few. */
    std::array<Charge, OpCount> charges;
    /** When each engine's unit of each kind takes another step. */
    std::array<std::vector<Instant>, UnitCount> freeAt;
    /** For each kind of unit; and for each channel, if it has its own. */
    std::array<std::vector<Line>, UnitCount> lines;
    /** When each channel of the baseline would be through with its work. */
    std::vector<Ticks> baselineFreeAt;

    Ticks busyUntil;

    /** The first `active` are in flight, oldest first; the rest are spare. */
    std::vector<std::unique_ptr<Transaction>> pool;
    size_t active = 0;
    /** Of those, how many are held back, and how many have writes parked. */
    size_t held = 0, parked = 0;
    uint64_t serial = 0;
    Agenda agenda;
    /** The plan that start() is going through, and the step it has reached. */
    const Transaction *starting = nullptr;
    StepId cursor = 0;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_SCHEDULER_HH__
