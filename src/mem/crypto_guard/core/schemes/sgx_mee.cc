#include "mem/crypto_guard/core/tree/counter_tree_scheme.hh"

namespace cryptoguard::tree
{

namespace
{

const bool registered = registerScheme(CounterTreeScheme::type(
    "sgx-mee", "The counter tree of SGX's memory encryption engine",
    [](const Config &) { return Design{{&wholeCounters()}, 56, 56}; }));

} // anonymous namespace

} // namespace cryptoguard::tree
