#include "builtin/memory/guard_run.hh"

#include <fstream>
#include <utility>

#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::builtin
{

GuardRun::GuardRun(const std::vector<Machine> &machines,
                   const HostMemory &guest, size_t most_episodes)
    : guest(guest)
{
    for (const Machine &machine : machines)
        timers.emplace_back(machine, most_episodes);
    const Config &config = timers.front().config;
    const Bytes zone = schemeType(config.scheme).storage(config).offChip;
    offChip = std::make_unique<HostMemory>(
        std::max(guest.size, Bytes(config.metadata_base) + zone),
        1 + machines.front().number);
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

inline void
GuardRun::hand(uint64_t cycle)
{
    const int64_t gap = cycle - std::exchange(lastCycle, cycle);
    if (stream.add(access, gap))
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
        if (compare && !guest.holds(extent, plain)) {
            throw Failure("data-mismatch",
                          "the line at " + toString(extent.address) +
                              " came back from memory with other bytes than "
                              "the program had put there");
        }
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
        stream.addTraffic(timer.accounting, own);
        const Counters &shared = guard->counters;

        Figures figures = common;
        figures["cycles"] = timer.now() + cycle - lastCycle - timer.uncounted;
#define COPY_COUNT(name, ...) figures[#name] = own.name + shared.name;
#define COPY_TIME(name, ...)                                                  \
    figures[#name] = double(own.name.count) / timer.period.count;
        CRYPTOGUARD_COUNTS(COPY_COUNT)
        CRYPTOGUARD_TIMES(COPY_TIME)
        figures.insert(shared.declared.begin(), shared.declared.end());
        timer.machine.tally.add(figures);
    });
}

void
GuardRun::dump()
{
    eachTimer([&](const Timer &timer) {
        const std::string &path = timer.machine.spec.dump_path;
        if (path.empty())
            return;
        std::ofstream out(path);
        guard->dump(out);
        if (!out.flush())
            throw Failure("error", "cannot write " + path);
    });
}

} // namespace cryptoguard::builtin
