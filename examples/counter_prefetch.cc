// SGX's counter tree, which fetches the next blocks of counters before they
// are wanted. docs/own-tree.md and docs/evaluate-a-scheme.md run it.

#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace
{

using namespace cryptoguard;
using namespace cryptoguard::tree;

const Count Depth =
    Count("prefetch_depth", 1, "Blocks of counters to fetch ahead of a load")
        .between(0, 16);
const Count Limit =
    Count("prefetch_limit_pct", 100,
          "Fetch nothing early while more of the bandwidth is in use")
        .between(0, 100);
const TrafficKind Prefetch{"prefetch", "Metadata that was fetched early"};

Design
design(const Config &)
{
    return {{&wholeCounters()}, 56, 56};
}

class Prefetcher : public TreeScheme
{
  public:
    explicit Prefetcher(const Context &context)
        : TreeScheme(context, design(context.config)), depth(config[Depth]),
          limit(config[Limit]), traffic(counters[Prefetch])
    {}

  private:
    void loaded(Group group, Plan &plan) override
    {
        if (100 * conditions.utilisation > limit)
            return;
        // By address, since the next page's metadata may lie anywhere.
        const Bytes covered = layout.groupSize * geometry.groupsPerBlock;
        for (uint64_t ahead = 1; ahead <= depth; ahead++) {
            if (const auto next = layout.find(group.address + covered * ahead))
                metadata.prefetch(geometry.counterBlockOf(*next), plan,
                                  traffic);
        }
    }

    const uint64_t depth;
    const double limit;
    const Traffic traffic;
};

const bool registered = [] {
    SchemeType type = TreeScheme::type(
        "sgx-prefetch", "SGX's tree, with a prefetcher of counters", design);
    type.parameters.insert(type.parameters.end(), {Depth, Limit});
    type.traffic = {Prefetch};
    type.make = makeScheme<Prefetcher>;
    return registerScheme(type);
}();

} // anonymous namespace
