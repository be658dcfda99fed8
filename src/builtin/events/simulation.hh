#ifndef __BUILTIN_EVENTS_SIMULATION_HH__
#define __BUILTIN_EVENTS_SIMULATION_HH__

#include <variant>

#include "builtin/batched/session.hh"
#include "builtin/events/event_spec.hh"
#include "builtin/trace/trace_walk.hh"

namespace cryptoguard::builtin
{

/** What one core runs. It outlives the simulation. */
using Work = std::variant<const Guest *, const Trace *>;

/**
 * Measure one machine on the event-driven host, with a core for each piece of
 * work. All have one size of memory.
 */
Measurement simulate(const std::vector<Work> &work, const EventSpec &spec,
                     const Poll &should_stop = {});

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_SIMULATION_HH__
