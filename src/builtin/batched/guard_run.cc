#include "builtin/batched/guard_run.hh"

#include <utility>

#include "builtin/common/guard_hosting.hh"

namespace cryptoguard::builtin
{

GuardRun::GuardRun(const std::vector<Machine> &machines,
                   const HostMemory &guest, size_t most_episodes)
    : guest(guest), spec(machines.front().spec)
{
    for (const Machine &machine : machines)
        timers.emplace_back(machine, most_episodes);
    const Config &config = timers.front().config;
    offChip = offChipMemory(config, guest.size, 1 + machines.front().number);
    guard = std::make_unique<Guard>(config, *offChip);
    guard->leaveAccountingToHost();
    watchesClock = !config.attack.empty();
}

template <typename Action>
void
GuardRun::guarded(Action action)
{
    if (timers.empty())
        return;
    try {
        action();
    } catch (...) {
        const Failure failure = currentFailure();
        for (const Timer &timer : timers)
            timer.machine.tally.fail(failure);
        timers.clear();
    }
}

void
GuardRun::flush()
{
    if (stream.empty())
        return;
    eachTimer([&](Timer &timer) { timer.run(stream); });
    stream.forget();
}

inline void
GuardRun::open(uint64_t cycle)
{
    if (stream.full() || watchesClock)
        flush();
    Ticks arrival;
    if (watchesClock && !timers.empty()) {
        const Timer &timer = timers.front();
        arrival = timer.period * (timer.now() + cycle - lastCycle);
    }
    // What is still in flight differs between timers, so no wait is left out.
    access.reset(arrival, access.plan.serial() + 1, 1);
}

/** A shape has no addresses, so all its transfers must be on one channel. */
bool
GuardRun::leaves(unsigned channel) const
{
    const std::vector<Step> &steps = access.plan.steps();
    return std::any_of(steps.begin(), steps.end(), [&](const Step &step) {
        const Address address = step.extent.address;
        return isTransfer(step.op) &&
               address.value < guard->config.metadata_base &&
               spec.memoryOf(address) != channel;
    });
}

inline void
GuardRun::hand(uint64_t cycle)
{
    const int64_t gap = cycle - std::exchange(lastCycle, cycle);
    const unsigned channel = spec.memoryOf(access.extent.address);
    if (!(spec.memories.size() > 1 && leaves(channel)) &&
        stream.add(access, gap, channel))
        return;
    flush();
    eachTimer([&](Timer &timer) { timer.take(stream, access, gap); });
}

void
GuardRun::request(uint64_t cycle, Extent extent, bool instruction,
                  bool compare)
{
    guarded([&] {
        alignas(64) uint8_t plain[MaxGroup.count];
        // They come from the host's memory while the scheme sees to metadata.
        __builtin_prefetch(offChip->at(extent.address));
        __builtin_prefetch(guest.at(extent.address));
        open(cycle);
        guard->read(extent, plain, &access, instruction);
        hand(cycle);
        if (compare && !guest.holds(extent, plain))
            throw dataMismatch(extent.address);
    });
}

void
GuardRun::write(uint64_t cycle, Extent extent, bool acknowledged)
{
    guarded([&] {
        __builtin_prefetch(offChip->at(extent.address));
        open(cycle);
        access.acknowledged = acknowledged;
        guard->write(extent, guest.at(extent.address), &access);
        hand(cycle);
    });
}

void
GuardRun::functionalWrite(Extent extent)
{
    guarded([&] { guard->write(extent, guest.at(extent.address), nullptr); });
}

uint64_t
GuardRun::stalled()
{
    flush();
    return timers.empty() ? 0 : timers.back().now() - lastCycle;
}

void
GuardRun::shed(uint64_t pages)
{
    eachTimer([&](const Timer &timer) {
        if (pages > timer.machine.spec.page_limit)
            throw deferral();
    });
    if (timers.empty()) {
        guard.reset();
        offChip.reset();
    }
}

void
GuardRun::startCounting(uint64_t cycle)
{
    flush();
    stream.resetTraffic();
    guarded([&] { guard->counters.reset(); });
    eachTimer([&](Timer &timer) {
        timer.settle(stream, cycle - lastCycle);
        timer.counters.reset();
        for (SerialBus &bus : timer.meters)
            bus.busy = {};
        timer.uncounted = timer.now() + cycle - lastCycle;
    });
}

void
GuardRun::keepCounts(uint64_t cycle, const Figures &common)
{
    flush();
    eachTimer([&](Timer &timer) {
        timer.settle(stream, cycle - lastCycle);
        CommonCounters own = timer.counters;
        stream.forEachUsed(
            timer.accounting,
            [&](const Plan &plan, unsigned channel, uint64_t times) {
                countTraffic(plan, own, times);
                timer.meter(plan, channel, times);
            });

        Figures figures = common;
        figures[stats::cycles] =
            timer.now() + cycle - lastCycle - timer.uncounted;
        addCounters(figures, own, timer.period);
        addCounters(figures, guard->counters, own, timer.period);
        takeBusyTimes(figures, timer.machine.spec, timer.meters, timer.period);
        timer.machine.tally.addRegion(figures);
    });
}

void
GuardRun::dump()
{
    eachTimer([&](const Timer &timer) {
        dumpTo(timer.machine.spec.guards.back().dump_path, *guard);
    });
}

} // namespace cryptoguard::builtin
