// A tree that outlasts a crash, in the manner of Osiris (Ye et al., MICRO
// 2018). A counter goes to memory only at every Nth write, and recovery finds
// it again by trying the next N against its group's MAC. The root is always up
// to date, so it vouches for what was found. docs/crashes.md runs it.

#include <set>
#include <sstream>

#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace
{

using namespace cryptoguard;
using namespace cryptoguard::tree;

const Count StopLoss =
    Count("stop_loss", 4, "A counter goes to memory at every so many writes")
        .between(1, 64);
const TrafficKind Persist{"persist", "Counters written in case of a crash"};

Design
design(const Config &)
{
    Design bonsai{{&splitCounters()}};
    bonsai.hashArity = 8;
    return bonsai;
}

class Osiris : public TreeScheme
{
  public:
    explicit Osiris(const Context &context)
        : TreeScheme(context, design(context.config)),
          stopLoss(config[StopLoss]), persist(counters[Persist])
    {}

    /** It visits the pages in use. The root would show an omission. */
    void recover(std::istream &kept, Plan &plan) override
    {
        std::set<uint64_t> pages;
        forEachWritten([&](Group group) {
            pages.insert(geometry.counterBlockOf(group).index);
        });
        // The root starts empty, so the tree is built anew.
        StepId done = NoStep;
        for (uint64_t page : pages) {
            const StepId first = plan.steps().size();
            metadata.put({0, page}, countersOf(page, plan), &plan);
            metadata.updateRoot({0, page}, &plan);
            metadata.settle(plan);
            done = plan.stageAside(first, done);
        }
        std::ostringstream before, after;
        before << kept.rdbuf();
        saveNonVolatile(after);
        if (after.str() != before.str())
            throw Violation(Address(0), "the counters do not give the root");
    }

  private:
    void advanced(Group group, const Advance &advance, Plan *plan) override
    {
        const BlockId id = geometry.counterBlockOf(group);
        metadata.updateRoot(id, plan);
        if (advance.overflowed || advance.counter % stopLoss == 0)
            metadata.writeThrough(id, plan, persist);
    }

    void lineFlushed(Group group, Plan &plan) override
    {
        metadata.writeThrough(geometry.counterBlockOf(group), &plan, persist);
    }

    BlockBytes countersOf(uint64_t page, Plan &plan)
    {
        BlockBytes block;
        geometry.read(memory, {0, page}, block);
        const uint64_t first = page * format.slots();
        const uint64_t end = std::min(first + format.slots(), layout.groups());
        for (uint64_t index = first; index < end; index++)
            block = caughtUp(block, layout.at(index), plan);
        return block;
    }

    /** If no counter fits, the group is unwritten, or has been changed. */
    BlockBytes caughtUp(const BlockBytes &stale, Group group, Plan &plan)
    {
        plan.read(dataOf(group), Traffic::Data);
        macs->read(group, &plan, Traffic::Tag);
        const unsigned slot = geometry.slotOf(group);
        BlockBytes block = stale;
        for (uint64_t tried = 0; tried < stopLoss; tried++) {
            plan.open(message, NoStep, {});
            if (isSealedUnder(group, format.get(block, slot)))
                return block;
            if (format.advance(block, slot))
                break;
        }
        return stale;
    }

    const uint64_t stopLoss;
    const Traffic persist;
};

const bool registered = [] {
    SchemeType type = TreeScheme::type(
        "osiris", "A Bonsai Merkle tree that recovers from a crash", design);
    type.parameters.push_back(StopLoss);
    type.traffic = {Persist};
    type.own[TagPlace.name] = std::string("ecc");
    type.ignoresTiming = true;
    // Recovery needs every MAC, so none may wait in a cache.
    type.recovers = [](const Config &config) {
        return writesMetadataThrough(config) ||
               (MacStore::keepsNothingBack(config) &&
                !sharesMetadataCache(config));
    };
    type.make = makeScheme<Osiris>;
    return registerScheme(type);
}();

} // anonymous namespace
