#ifndef __BUILTIN_EVENTS_SAMPLING_HH__
#define __BUILTIN_EVENTS_SAMPLING_HH__

#include "builtin/common/feed.hh"
#include "builtin/common/tally.hh"

namespace cryptoguard::builtin
{

struct SamplingSpec
{
    /** Instructions from one window to the next. With 0, that grows. */
    uint64_t period = 0;
    /** It moves the windows. */
    uint64_t seed = 0;
    /**
     * Whether the cores run different work. Between windows, each then keeps
     * the pace that it has in the first machine.
     */
    bool mixed = false;
};

/**
 * Estimate each machine's figures from the same windows of one pass. The
 * machines are as for a SharedExecution. Where the windows lie depends on none
 * of them, but for the first of a mix. docs/sampling.md has the method.
 *
 * If a core had no window, there are no samples, and cycles mean nothing.
 */
std::vector<Measurement> sample(const std::vector<const Work *> &work,
                                const std::vector<MachineSpec> &specs,
                                const SamplingSpec &sampling,
                                const Poll &should_stop = {});

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_SAMPLING_HH__
