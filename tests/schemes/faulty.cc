// A tree that goes wrong on its 300th fill, in the way that guard.bug chooses.

#include <cassert>

#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

namespace
{

const Count Bug("bug", 0, "1: null, 2: loop, 3: range, 4: throw, 5: assert");
const Counter MaxAtOnce{"maxAtOnce", "The most fills in one access"};

Design
design(const Config &)
{
    return {{&wholeCounters()}};
}

struct Faulty : TreeScheme
{
    explicit Faulty(const Context &context)
        : TreeScheme(context, design(context.config))
    {}

    void loaded(Group, Plan &) override
    {
        counters[MaxAtOnce] = 1;
        const uint64_t bug = ++fills == 300 ? config[Bug] : 0;
        if (bug == 1)
            *nowhere = 1;
        for (volatile bool loops = bug == 2; loops;) {
        }
        if (bug == 3)
            fills = std::vector<int>().at(fills);
        if (bug == 4)
            throw 4;
        assert(bug != 5);
    }

    uint64_t fills = 0;
    volatile int *nowhere = nullptr;
};

const bool registered = [] {
    SchemeType type = TreeScheme::type("faulty", "", design);
    type.parameters.push_back(Bug);
    type.counters.push_back(MaxAtOnce);
    type.make = makeScheme<Faulty>;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard::tree
