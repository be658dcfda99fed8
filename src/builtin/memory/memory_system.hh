#ifndef __BUILTIN_MEMORY_MEMORY_SYSTEM_HH__
#define __BUILTIN_MEMORY_MEMORY_SYSTEM_HH__

#include <memory>

#include "builtin/memory/host_memory.hh"
#include "builtin/memory/lone_accesses.hh"
#include "builtin/specification.hh"
#include "mem/crypto_guard/core/guard.hh"
#include "mem/crypto_guard/core/timing/scheduler.hh"

namespace cryptoguard::builtin
{

/**
 * What lies below the caches: a serial memory, behind a guard unless this is a
 * baseline. Arrivals never go back in time. Calls may throw Failure, Halt or
 * OutOfTime.
 */
class MemorySystem final : private SerialHost
{
  public:
    /** @param guest The bytes as the program sees them. */
    MemorySystem(const MachineSpec &spec, const HostMemory &guest);

    /** @param compare False if a cache has newer bytes than memory. */
    void request(Ticks arrival, Extent extent, bool instruction, bool compare);
    /** A write that the core waits for. */
    void store(Ticks arrival, Extent extent);
    /** When the requests and stores so far are all answered. */
    Ticks awaitAnswers()
    {
        dispatch(Never);
        while (unanswered)
            scheduler->step(Never);
        return answeredAt;
    }
    void writeBack(Ticks arrival, Address line);
    /** The loader or a system call changed bytes, cached or not. */
    void functionalWrite(Extent extent);

    void startCounting();
    void addFigures(Figures &figures);
    void dump(const std::string &path);

  private:
    Access *open(Ticks arrival);
    /** Time the access that was opened last, given when the next arrives. */
    void dispatch(Ticks next_arrival);
    void submitOpened();

    void respond(Transaction &, Ticks now) override
    {
        answeredAt = now;
        unanswered--;
    }

    const HostMemory &guest;
    const Ticks period;
    const Bytes lineSize;
    std::unique_ptr<HostMemory> offChip;
    std::unique_ptr<Guard> guard;
    std::unique_ptr<Scheduler> scheduler;
    std::unique_ptr<LoneAccesses> lone;
    /** It waits here until it is known whether the next one meets it. */
    Access *opened = nullptr;

    Ticks answeredAt;
    unsigned unanswered = 0;
    /** The same sum as SerialMemory's readCycles, for a baseline. */
    Ticks readTime;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_MEMORY_MEMORY_SYSTEM_HH__
