#ifndef __BUILTIN_TRACE_REPLAY_HH__
#define __BUILTIN_TRACE_REPLAY_HH__

#include "builtin/frontend/guest.hh"
#include "builtin/session.hh"
#include "builtin/trace/input.hh"

namespace cryptoguard::builtin
{

struct Trace
{
    /** cryptoguard, ramulator, ramulator-memory, usimm, champsim or lackey. */
    std::string format;
    Input::Source source;
    uint64_t memory_bytes;
    Window window = {};
    /** Zero means no limit. */
    uint64_t max_instructions = 0;
    uint64_t layout = 0;
};

/**
 * Go through a trace once, and measure it on every machine. For a trace of
 * misses, they must have one line size, and their caches are left out.
 */
std::vector<Measurement> replay(const Trace &trace, const Request &request);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_REPLAY_HH__
