// Mixtures of parts, some of which cannot work.

#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

namespace
{

/** Sixteen counters of some width, which does not say what it takes. */
template <unsigned Width>
struct Sixteen : CounterFormat
{
    unsigned slots() const override { return 16; }
    uint64_t get(const BlockBytes &block, unsigned slot) const override
    {
        return loadBig(&block[slot * Width], Width);
    }
    bool advance(BlockBytes &block, unsigned slot) const override
    {
        storeBig(&block[slot * Width], Width, get(block, slot) + 1);
        return false;
    }
};

const Sixteen<3> narrow;
const Sixteen<4> wide;
const PackedSplitCounters of_1(1), of_4(4), of_48(48), of_512(512);

bool
add(const char *name, Design design)
{
    return registerScheme(TreeScheme::type(
        name, name, [design](const Config &) { return design; }));
}

/** It reads the next block of counters as a demand access would. */
struct ReadsAhead : TreeScheme
{
    explicit ReadsAhead(const Context &context)
        : TreeScheme(context, Design{{&morphableCounters()}})
    {}

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        TreeScheme::load(group, plain, plan);
        BlockId next = geometry.counterBlockOf(group);
        if (plan && ++next.index < geometry.blocksAt(0))
            metadata.read(next, plan);
    }
};

const bool registered = [] {
    add("own16", {{&narrow, &of_48}});
    add("own-wide", {{&wide, &of_48}});
    add("mixsplit", {{&splitCounters(), &wholeCounters()}});
    add("one", {{&of_1}});
    add("four", {{&of_4}});
    add("crowded", {{&of_512}});
    add("mac128", {{&wholeCounters()}, 128});
    add("node128", {{&wholeCounters()}, 64, 128});
    add("formless", {});
    add("morph-bmt", {{&morphableCounters()}, 64, 64, 8});
    SchemeType type = TreeScheme::type("reads-ahead", "", [](const Config &) {
        return Design{{&morphableCounters()}};
    });
    type.make = makeScheme<ReadsAhead>;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard::tree
