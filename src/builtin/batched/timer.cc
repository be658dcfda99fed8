#include "builtin/batched/timer.hh"

#include <utility>

namespace cryptoguard::builtin
{

namespace
{

/** A fetch that no cache takes may come a cycle before a write-back. */
int64_t
leastGapOf(const PlanStream::Event &event)
{
    return event.gap - !event.awaited;
}

} // anonymous namespace

Timer::Timer(Machine machine, size_t most_episodes)
    : SerialHost(machine.spec, machine.spec.guards.back(), ownBuses),
      machine(machine), config(checked(machine.spec.guards.back().config)),
      accounting(accountingOf(config)), period(machine.spec.cycle_ticks),
      meters(busesOf(machine.spec, period)), idleBuses(meters),
      ownBuses(meters), mostEpisodes(std::min(most_episodes, Episodes::Most)),
      scheduler(config, counters, *this)
{}

void
Timer::meter(const Plan &plan, unsigned channel, uint64_t times)
{
    SerialBus &bus = meters[channel];
    for (const Step &step : plan.steps()) {
        if (isTransfer(step.op))
            bus.busy +=
                bus.duration(step.moved(), step.op == Op::Write) * times;
    }
}

void
Timer::run(const PlanStream &stream)
{
    accesses += stream.size() - PlanStream::FirstNew;
    for (size_t index = PlanStream::FirstNew; index < stream.size();) {
        if (live) {
            index = schedule(stream, index);
            continue;
        }
        index = recall(stream, index);
        if (index < stream.size() && !learn(stream, index)) {
            goLive(stream, index);
            clock += stream.data()[index].gap;
            submit(stream, index++);
        }
    }
    // The product is checked.
    static_cast<void>(period * clock);
}

size_t
Timer::recall(const PlanStream &stream, size_t index)
{
    static constexpr Episode None;
    const Episode *episode = &current;
    uint64_t time = clock;
    for (const size_t end = stream.size(); index < end; index++) {
        const PlanStream::Event &event = stream.data()[index];
        if (leastGapOf(event) >= episode->over) {
            episodes.count(*episode);
            episode = &None;
        } else if (episode->accesses > PlanStream::Depth) {
            break;
        }
        const Episode *next = episodes.find(Episodes::keyOf(*episode, event));
        if (!next)
            break;
        episode = next;
        time += event.gap + next->wait;
    }
    current = *episode;
    clock = time;
    return index;
}

size_t
Timer::schedule(const PlanStream &stream, size_t index)
{
    for (; index < stream.size(); index++) {
        const PlanStream::Event &event = stream.data()[index];
        stepTo(period * (clock + event.gap));
        if (leastGapOf(event) >= 0 &&
            scheduler.idleFrom() <= period * (clock + leastGapOf(event))) {
            live = false;
            break;
        }
        clock += event.gap;
        submit(stream, index);
    }
    return index;
}

bool
Timer::learn(const PlanStream &stream, size_t index)
{
    // An episode that never comes again has cost more than it saves.
    const size_t affordable = 512 + accesses / 32;
    if (current.accesses > PlanStream::Depth ||
        episodes.size() >= std::min(mostEpisodes, affordable))
        return false;

    // Late enough for any gap below zero.
    constexpr uint64_t Start = PlanStream::Depth;
    const uint64_t real_clock = std::exchange(clock, Start);
    const CommonCounters real = std::exchange<CommonCounters>(counters, {});
    replay(stream, index - current.accesses, index + 1);
    while (scheduler.step(Never)) {
    }
    const int64_t over = scheduler.idleFrom() / period - clock;
    const int64_t wait = clock - lastArrival / period;
    const bool fits = std::max(over, wait) < 1 << 30;
    if (fits) {
        episodes.add({Episodes::keyOf(current, stream.data()[index]),
                      int32_t(over), int32_t(wait), 0, current.accesses + 1},
                     clock - Start, counters);
    }
    static_cast<CommonCounters &>(counters) = real;
    clock = real_clock;
    return fits;
}

void
Timer::goLive(const PlanStream &stream, size_t index)
{
    if (std::exchange(live, true))
        return;
    clock -= episodes.lengthOf(current);
    replay(stream, index - current.accesses, index);
    current = {};
}

void
Timer::replay(const PlanStream &stream, size_t first, size_t end)
{
    scheduler.rewind();
    buses = idleBuses;
    answeredAt = {};
    for (size_t index = first; index < end; index++) {
        if (index > first)
            clock += stream.data()[index].gap;
        submit(stream, index);
    }
}

void
Timer::stepTo(Ticks time)
{
    while (scheduler.next() <= time)
        scheduler.step(time);
}

Access &
Timer::open()
{
    lastArrival = period * clock;
    stepTo(lastArrival);
    return scheduler.open(lastArrival);
}

void
Timer::submit(Access &access)
{
    access.arrival = lastArrival;
    unanswered += access.isRead || access.acknowledged;
    scheduler.submit();
}

void
Timer::submit(const PlanStream &stream, size_t index)
{
    Access &access = open();
    stream.unpack(index, accounting, access);
    submit(access);
    if (stream.data()[index].awaited)
        await();
}

void
Timer::take(const PlanStream &stream, const Access &access, int64_t gap)
{
    goLive(stream, stream.size());
    clock += gap;
    Access &copy = open() = access;
    account(accounting, copy);
    countTraffic(copy.plan, counters);
    meter(copy.plan, channelOf(copy.extent.address), 1);
    submit(copy);
}

void
Timer::await()
{
    while (unanswered)
        scheduler.step(Never);
    clock = std::max(clock, answeredAt / period);
}

void
Timer::settle(const PlanStream &stream, int64_t gap)
{
    goLive(stream, stream.size());
    stepTo(period * (clock + gap));
    episodes.book(counters);
}

} // namespace cryptoguard::builtin
