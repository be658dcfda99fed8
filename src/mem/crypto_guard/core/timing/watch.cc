#include "mem/crypto_guard/core/timing/watch.hh"

#include <algorithm>

namespace cryptoguard
{

namespace
{

constexpr Ticks UsualWindow = Nanosecond * 10'000;
constexpr double TicksPerSecond = 1e12;

} // anonymous namespace

Watch::Watch(const Config &config, const Host &host, Conditions &conditions,
             Ticks epoch)
    : host(host), conditions(conditions), epoch(epoch),
      part((epoch.count ? epoch : UsualWindow).count / Parts),
      linkTicksPerByte(
          config.link_rate ? TicksPerSecond / double(config.link_rate) : 0),
      epochEnd(epoch)
{}

void
Watch::start(Ticks now)
{
    if (running)
        return;
    running = counting = true;
    startedAt = now;
    startedFrom = time;
}

void
Watch::pass(Ticks span)
{
    counting = true;
    time += span;
}

void
Watch::moveTo(Ticks when)
{
    conditions.time = when;
    const uint64_t due = when / part;
    if (due == current)
        return;
    for (uint64_t step = std::min(due - current, parts.size()); step; step--)
        parts[(current + step) % parts.size()] = {};
    current = due;

    Busy all;
    for (const Busy &each : parts) {
        all.memory += each.memory;
        all.link[0] += each.link[0];
        all.link[1] += each.link[1];
    }
    const double most = std::max({all.memory, all.link[0], all.link[1]});
    conditions.utilisation = std::min(1.0, most / double(part.count * Parts));
}

void
Watch::endEpoch()
{
    time = std::max(time, epochEnd);
    conditions.core.reset();
    moveTo(std::max(conditions.time, epochEnd));
    epochEnd += epoch;
}

void
Watch::arrive(const Access &access)
{
    if (running && access.arrival > startedAt)
        time = std::max(time, startedFrom + (access.arrival - startedAt));
    conditions.core = access.core;
    // An access may be told of a moment before it arrives, and so before the
    // end of an epoch that it follows.
    moveTo(epoch.count ? std::min(time, epochEnd) : time);
}

void
Watch::count(Extent extent, bool write)
{
    if (!counting)
        return;
    Busy &busy = parts[current % parts.size()];
    busy.memory += host.peakTimeOf(extent, write);
    busy.link[write] +=
        linkTicksPerByte * double(host.carried(extent).size.count);
}

void
Watch::count(const Plan &plan)
{
    for (const Step &step : plan.steps()) {
        if (isTransfer(step.op))
            count({step.extent.address, step.moved()}, step.op == Op::Write);
    }
}

} // namespace cryptoguard
