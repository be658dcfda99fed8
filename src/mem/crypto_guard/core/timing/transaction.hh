#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_TRANSACTION_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_TRANSACTION_HH__

#include <vector>

#include "mem/crypto_guard/core/access.hh"
#include "mem/crypto_guard/core/timing/engine.hh"
#include "mem/crypto_guard/core/timing/engine_clock.hh"

namespace cryptoguard
{

/** An access on its way through the guard. Only a Scheduler changes it. */
struct Transaction
{
    struct Progress
    {
        /** Until it begins, the latest end of what it waits for. */
        Instant begin;
        /** Never, until it is known. */
        Instant end;
        uint32_t waits;
        /** Which engine ran it. */
        uint32_t engine;
    };

    /** A step of a younger plan that waits for one of this. */
    struct Watcher
    {
        StepId watched;
        Transaction *transaction;
        StepId step;
    };

    Access access;
    /** One for each step of the plan, and perhaps some spare. */
    std::vector<Progress> steps;
    std::vector<Watcher> watchers;
    /** Writes that are ready, behind those of an older plan. */
    std::vector<StepId> parked;

    /** Never, until no older access holds it back. */
    Ticks started;
    /** The latest end of a step, so far. */
    Ticks end;
    /** When the baseline's memory would have begun it. */
    Ticks turn;
    uint32_t channel;
    uint32_t unended, unissuedReads, unissuedWrites;
    bool writes, hasFreeSteps, held, answered;

    /** Parts of the time that it was held back, by cause. */
    Ticks rmwWait, rekeyWait;

    const Plan &plan() const { return access.plan; }
    uint64_t serial() const { return access.plan.serial(); }
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_TRANSACTION_HH__
