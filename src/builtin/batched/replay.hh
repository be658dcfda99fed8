#ifndef __BUILTIN_BATCHED_REPLAY_HH__
#define __BUILTIN_BATCHED_REPLAY_HH__

#include "builtin/batched/session.hh"
#include "builtin/trace/trace_walk.hh"

namespace cryptoguard::builtin
{

/**
 * Go through a trace once, and measure it on every machine. For a trace of
 * misses, they must have one line size, and their caches are left out.
 */
std::vector<Measurement> replay(const Trace &trace, const Request &request);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_REPLAY_HH__
