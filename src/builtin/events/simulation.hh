#ifndef __BUILTIN_EVENTS_SIMULATION_HH__
#define __BUILTIN_EVENTS_SIMULATION_HH__

#include "builtin/common/feed.hh"
#include "builtin/common/tally.hh"

namespace cryptoguard::builtin
{

/**
 * Measure one machine on the event-driven host, with a core for each piece of
 * work. All have one size of memory.
 */
Measurement simulate(const std::vector<const Work *> &work,
                     const MachineSpec &spec, const Poll &should_stop = {});

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_SIMULATION_HH__
