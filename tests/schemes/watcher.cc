// A tree that counts what its conditions tell it. At the end of an epoch it
// can read a line, and pay for that or not.

#include <algorithm>
#include <utility>

#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

namespace
{

const Count Length("watch_ns", 1000, "The length of an epoch");
const Word Scrub = Word("scrub", "never", "What an epoch ends with")
                       .oneOf({"never", "charged", "free"});
const TrafficKind Scrubbed{"scrub", "Lines read at the end of an epoch"};
const Counter Epochs{"epochs", "Epochs"};
const Counter IdleEpochs{"idleEpochs", "Those with no access"};
const Counter Load{"loadPpm", "The sum of their utilisations"};
const Counter OfSecond{"secondCoreReads", "Reads that core 1 asked for"};
const Counter OfNone{"unaskedReads", "Reads that no core asked for"};
const Counter Time{"maxNanoseconds", "The latest time"};
const Counter Backwards{"backwards", "Times that were before the last"};

Design
design(const Config &)
{
    return {{&wholeCounters()}};
}

class Watcher : public TreeScheme
{
  public:
    explicit Watcher(const Context &context)
        : TreeScheme(context, design(context.config))
    {}

    Ticks epochLength() const override { return Nanosecond * config[Length]; }
    void endEpoch(Plan &plan) override
    {
        counters[Epochs]++;
        counters[IdleEpochs] += idle;
        counters[Load] += uint64_t(1e6 * conditions.utilisation);
        look();
        idle = true;

        const Extent line = dataOf(layout.at(0));
        if (config[Scrub] == "charged")
            plan.read(line, counters[Scrubbed]);
        uint8_t bytes[MaxGroup.count];
        if (config[Scrub] != "never")
            memory.read(line, bytes);
    }

  private:
    void loaded(Group, Plan &) override
    {
        counters[OfSecond] += conditions.core == 1u;
        counters[OfNone] += !conditions.core;
        look();
        idle = false;
    }

    void look()
    {
        counters[Backwards] += conditions.time < last;
        last = conditions.time;
        counters[Time] = uint64_t(conditions.nanoseconds());
    }

    bool idle = true;
    Ticks last;
};

const bool registered = [] {
    SchemeType type = TreeScheme::type("watcher", "", design);
    type.parameters.insert(type.parameters.end(), {Length, Scrub});
    type.counters.insert(
        type.counters.end(),
        {Epochs, IdleEpochs, Load, OfSecond, OfNone, Time, Backwards});
    type.traffic = {Scrubbed};
    type.make = makeScheme<Watcher>;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard::tree
