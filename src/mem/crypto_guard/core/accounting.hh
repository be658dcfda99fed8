#ifndef __MEM_CRYPTO_GUARD_CORE_ACCOUNTING_HH__
#define __MEM_CRYPTO_GUARD_CORE_ACCOUNTING_HH__

#include "mem/crypto_guard/core/access.hh"
#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/counters.hh"

namespace cryptoguard
{

/** Which of a plan's transfers take place. No stored byte depends on it. */
enum class Accounting : uint8_t
{
    Full,
    /** Only the transfer that a memory with no guard would see. */
    BaselineTraffic
};

/** The configuration has been checked. */
Accounting accountingOf(const Config &config);

/** Make the plan that a scheme left into the one that is timed. */
void account(Accounting accounting, Access &access);

/** Count the transfers of such a plan, as if it ran so many times. */
void countTraffic(const Plan &plan, CommonCounters &counters,
                  uint64_t times = 1);

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_ACCOUNTING_HH__
