#ifndef __MEM_CRYPTO_GUARD_CORE_ACCESS_HH__
#define __MEM_CRYPTO_GUARD_CORE_ACCESS_HH__

#include <optional>

#include "mem/crypto_guard/core/plan.hh"

namespace cryptoguard
{

/** A timed request. The guard fills it in, and a Scheduler then times it. */
struct Access
{
    /** Set by the host. */
    Ticks arrival;
    /** Set by the host: the requester waits until the writes are done. */
    bool acknowledged = false;
    /** Set by the host: the program has asked for this line to be flushed. */
    bool flushes = false;
    /** Set by the host, as Conditions has it. */
    std::optional<unsigned> core;

    /** Whether the requester waits for data. */
    bool isRead = false;
    /** False if it is to cost what it would with no guard. */
    bool charged = false;
    /** What it asked for, and the groups that hold that. */
    Extent extent, span;
    /** When the change was made that this access's check finds. */
    Ticks tamperedAt = Never;
    /** If the power was cut after this access: the step before recovery. */
    StepId powerCut = NoStep;
    Plan plan;

    void reset(Ticks when, uint64_t serial, uint64_t oldest_serial)
    {
        arrival = when;
        acknowledged = flushes = isRead = false;
        core.reset();
        powerCut = NoStep;
        tamperedAt = Never;
        plan.reset(serial, oldest_serial);
    }
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_ACCESS_HH__
