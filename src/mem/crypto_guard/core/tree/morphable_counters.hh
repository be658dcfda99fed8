#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_MORPHABLE_COUNTERS_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_MORPHABLE_COUNTERS_HH__

#include "mem/crypto_guard/core/tree/packed_counters.hh"

namespace cryptoguard::tree
{

/** The 128 counters of Saileshwar et al., MICRO 2018, sections III and IV. */
const CounterFormat &morphableCounters();

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_MORPHABLE_COUNTERS_HH__
