#ifndef __TESTS_CPP_PLAIN_MODEL_HH__
#define __TESTS_CPP_PLAIN_MODEL_HH__

#include <algorithm>
#include <optional>
#include <vector>

#include "mem/crypto_guard/core/access.hh"
#include "mem/crypto_guard/core/timing/engine.hh"

namespace cryptoguard::test
{

/**
 * The rules of docs/timing.md, applied to everything in every cycle. It shares
 * only the plans and the engine's formulas with the scheduler.
 *
 * Time is counted in parts: a cycle of the guard has `parts` of them, and one
 * of the engine has `period`.
 */
class PlainModel
{
  public:
    struct Outcome
    {
        Access access;
        std::vector<std::vector<StepId>> before;
        std::vector<std::optional<uint64_t>> ends;
        std::optional<uint64_t> start;
        /** In cycles. */
        uint64_t turn = 0, notBefore = 0;
    };

    PlainModel(const Config &config, uint64_t flat_cycles, uint64_t period,
               uint64_t parts)
        : config(config), engine(config), flat(flat_cycles), period(period),
          parts(parts), busFree(config.channels), baselineFree(config.channels)
    {
        for (auto &units : unitFree)
            units.resize(config.engineCount());
    }

    void add(const Access &access)
    {
        const size_t steps = access.plan.steps().size();
        Outcome &o = all.emplace_back();
        o.access = access;
        o.before.resize(steps);
        o.ends.resize(steps);
        for (StepId id = 0; id < steps; id++)
            access.plan.forEachWaiter(
                id, [&](StepId waiter) { o.before[waiter].push_back(id); });

        uint64_t &baseline = baselineFree[channelOf(access.extent)];
        o.notBefore = access.arrival.count;
        o.turn = std::max(o.notBefore, baseline);
        baseline = o.turn + (flat ? 0 : busCycles(access.extent));
    }

    void run()
    {
        for (now = 0; oldest < all.size(); now++) {
            // Up to the last that can have arrived: none is over 3 cycles
            // late.
            for (size_t i = oldest;
                 i < all.size() && all[i].access.arrival.count <= now + 3; i++)
                while (doOneThing(i)) {
                }
            while (oldest < all.size() && isOver(all[oldest]))
                oldest++;
        }
    }

    uint64_t cycleOf(uint64_t time) const { return divideUp(time, parts); }

    std::vector<Outcome> all;

  private:
    static uint64_t busCycles(Extent e)
    {
        return 2 + divideUp(e.size.count, 4);
    }
    size_t channelOf(Extent e) const
    {
        return e.address.value / 128 % config.channels;
    }
    bool isPast(std::optional<uint64_t> time) const
    {
        return time && cycleOf(*time) <= now;
    }
    bool isOver(const Outcome &o) const
    {
        return std::all_of(o.ends.begin(), o.ends.end(),
                           [&](auto end) { return isPast(end); });
    }
    static bool hasToIssue(const Outcome &o, Op op)
    {
        for (StepId id = 0; id < o.ends.size(); id++) {
            if (o.access.plan.steps()[id].op == op && !o.ends[id])
                return true;
        }
        return false;
    }
    bool isBehindAWrite(size_t i) const
    {
        return std::any_of(&all[oldest], &all[i], [&](const Outcome &older) {
            const bool apart = config.enginesFollowChannels() &&
                               channelOf(older.access.extent) !=
                                   channelOf(all[i].access.extent);
            return !apart && hasToIssue(older, Op::Write);
        });
    }

    bool mayStart(size_t i)
    {
        Outcome &o = all[i];
        if (now < o.notBefore)
            return false;
        for (size_t j = oldest; j < i; j++) {
            const Outcome &older = all[j];
            if (older.access.plan.reencrypts() && !isOver(older))
                return false;
            if (older.access.span.overlaps(o.access.span) &&
                (hasToIssue(older, Op::Write) ||
                 (hasToIssue(older, Op::Read) && hasToIssue(o, Op::Write))))
                return false;
        }
        if (!isBehindAWrite(i))
            return true;
        if (!config.reorder)
            return !hasToIssue(o, Op::Read);
        if (o.access.isRead)
            o.notBefore = o.turn;
        return now >= o.notBefore;
    }

    /** When all that a step waits for had ended, if it has. */
    std::optional<uint64_t> readyAt(const Outcome &o, StepId id) const
    {
        std::vector<std::optional<uint64_t>> times{o.start};
        for (StepId earlier : o.before[id])
            times.push_back(o.ends[earlier]);
        const Step &step = o.access.plan.steps()[id];
        if (step.op == Op::Wait) {
            const Outcome &older = all[step.older.serial - 1];
            times.push_back(older.ends[step.older.step == StepRef::Verified
                                           ? older.access.plan.verified()
                                           : step.older.step]);
        }
        if (!std::all_of(times.begin(), times.end(),
                         [&](auto time) { return isPast(time); }))
            return std::nullopt;
        return *std::max_element(times.begin(), times.end());
    }

    /** Returns the step's end, if it can begin in this cycle. */
    std::optional<uint64_t> begin(size_t i, const Step &step, uint64_t ready)
    {
        if (isFree(step.op))
            return ready;
        if (isTransfer(step.op)) {
            if (step.op == Op::Write && !config.reorder && isBehindAWrite(i))
                return std::nullopt;
            if (flat)
                return (now + flat) * parts;
            uint64_t &bus = busFree[channelOf(step.extent)];
            bus = std::max(bus, now) + busCycles(step.extent);
            return bus * parts;
        }
        const Cost cost = engine.costOf(step);
        if (cost.interval.count) {
            auto &units = unitFree[size_t(cost.unit)];
            uint64_t &unit =
                config.enginesFollowChannels()
                    ? units[channelOf(all[i].access.extent)]
                    : *std::min_element(units.begin(), units.end());
            if (!isPast(unit))
                return std::nullopt;
            ready = std::max(ready, unit);
            unit = ready + cost.interval.count * period;
        }
        return ready + cost.latency.count * period;
    }

    bool doOneThing(size_t i)
    {
        Outcome &o = all[i];
        if (!o.start) {
            if (mayStart(i))
                o.start = now * parts;
            return o.start.has_value();
        }
        // Steps that take nothing come first, then the rest in their order.
        for (bool free : {true, false}) {
            for (StepId id = 0; id < o.ends.size(); id++) {
                const Step &step = o.access.plan.steps()[id];
                if (o.ends[id] || isFree(step.op) != free)
                    continue;
                if (const auto ready = readyAt(o, id)) {
                    if ((o.ends[id] = begin(i, step, *ready)))
                        return true;
                }
            }
        }
        return false;
    }

    const Config config;
    Engine engine;
    const uint64_t flat, period, parts;
    std::vector<uint64_t> busFree, baselineFree, unitFree[UnitCount];
    uint64_t now = 0;
    size_t oldest = 0;
};

} // namespace cryptoguard::test

#endif // __TESTS_CPP_PLAIN_MODEL_HH__
