#ifndef __BUILTIN_EVENTS_EVENT_SPEC_HH__
#define __BUILTIN_EVENTS_EVENT_SPEC_HH__

#include "builtin/common/machine.hh"

namespace cryptoguard::builtin
{

/** One configuration for the event-driven host. */
struct EventSpec
{
    MachineSpec machine;
    bool out_of_order = true;
    unsigned width = 8, window = 192, mshrs = 16;
    /** A part of DRAM; or, if empty, the machine's serial memory. */
    std::string memory = {};
    unsigned channels = 1;
    /** Whether the L2 has a stride prefetcher. */
    bool prefetches = false;
    /** Accesses in flight for one channel before the guard pushes back. */
    unsigned guard_queue = 64;
    bool filters_aliases = true;
    /** Whether the cores' first regions begin together, on a settled
     * memory. */
    bool settles = true;
    bool stock_memory = false;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_EVENT_SPEC_HH__
