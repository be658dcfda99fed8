#ifndef __MEM_CRYPTO_GUARD_SYSTEM_CHECK_HH__
#define __MEM_CRYPTO_GUARD_SYSTEM_CHECK_HH__

#include <string>

#include "base/addr_range.hh"
#include "sim/system.hh"

namespace gem5
{

/** Stop if anything in the system would reach guarded memory by no port. */
void refuseBypasses(const std::string &guard, const System &system,
                    const AddrRangeList &guarded);

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_SYSTEM_CHECK_HH__
