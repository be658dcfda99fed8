#include "mem/crypto_guard/core/tree/counter_tree_scheme.hh"
#include "mem/crypto_guard/core/tree/morphable_counters.hh"

namespace cryptoguard::tree
{

namespace
{

const bool registered = [] {
    // Its 54 bits leave ten of the ECC chip's for correcting one error.
    SchemeType type = CounterTreeScheme::type(
        "morphable", "Morphable Counters: a tree with 128 counters in a block",
        [](const Config &) { return Design{{&morphableCounters()}, 54}; });
    type.own[TagPlace.name] = std::string("ecc");
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard::tree
