#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_CAUSES_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_CAUSES_HH__

#include "mem/crypto_guard/core/counters.hh"
#include "mem/crypto_guard/core/timing/host.hh"

namespace cryptoguard
{

/**
 * Split the time of a read that is being answered by its causes, which
 * docs/timing.md defines. The parts add up to the whole.
 */
void bookCauses(const Transaction &t, Ticks now, const Config &config,
                const Host &host, Counters &counters);

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_CAUSES_HH__
