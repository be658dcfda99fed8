#include "builtin/batched/live_run.hh"

#include <cmath>

#include "builtin/common/guard_hosting.hh"

namespace cryptoguard::builtin
{

LiveRun::Port::Port(LiveRun &run, const GuardSpec &given)
    : SerialHost(run.spec, given, run.buses), run(run),
      offChip(offChipMemory(checked(given.config), run.guest.size,
                            1 + run.machine.number)),
      guard(given.config, *offChip),
      scheduler(guard.config, guard.counters, *this)
{
    guard.watchOver(*this);
    if (guard.watch)
        guard.watch->start({});
}

void
LiveRun::Port::step(Ticks now)
{
    if (!scheduler.step(now) && guard.endEpoch(scheduler.open(now)))
        scheduler.submit();
}

void
LiveRun::Port::respond(Transaction &t, Ticks now)
{
    for (Stream &stream : run.streams) {
        if (stream.access == &t.access)
            return run.moved(stream, now);
    }
    run.answeredAt = std::max(run.answeredAt, now);
    run.unanswered--;
}

LiveRun::LiveRun(Machine machine, const HostMemory &guest)
    : machine(machine), spec(machine.spec), guest(guest),
      period(spec.cycle_ticks), buses(busesOf(spec, period)), transfers(spec)
{
    for (const GuardSpec &guard : spec.guards)
        ports.push_back(std::make_unique<Port>(*this, guard));
    for (const DmaSpec &each : spec.dma)
        streams.push_back({each});
}

template <typename Action>
void
LiveRun::guarded(Action action)
{
    try {
        if (!machine.tally.failed())
            action();
    } catch (...) {
        machine.tally.fail(currentFailure());
    }
}

LiveRun::Port *
LiveRun::portOf(Address address) const
{
    const auto guard = spec.memories[spec.memoryOf(address)].guard;
    return guard ? ports[*guard].get() : nullptr;
}

Ticks
LiveRun::transferBare(Ticks now, Extent extent, bool write)
{
    return buses[spec.memoryOf(extent.address)].reserve(now, extent.size,
                                                        write);
}

Ticks
LiveRun::nextOf(const Stream &stream) const
{
    return std::max(stream.done, period * uint64_t(std::ceil(stream.cycle)));
}

/** It goes through its memory, and leaves the bytes as they are. */
void
LiveRun::move(Stream &stream, Ticks now)
{
    const Extent memory = spec.memories[stream.spec.memory].extent;
    const Extent line{memory.address + stream.offset, Bytes(spec.line_bytes)};
    stream.offset =
        Bytes((stream.offset + line.size).count % memory.size.count);
    Port *const port = portOf(line.address);
    if (!port)
        return moved(stream, transferBare(now, line, stream.spec.writes));

    alignas(64) uint8_t plain[MaxGroup.count];
    Access &access = port->scheduler.open(now);
    port->guard.read(line, plain, stream.spec.writes ? nullptr : &access);
    access.acknowledged = stream.spec.writes;
    if (stream.spec.writes)
        port->guard.write(line, plain, &access);
    stream.done = Never;
    stream.access = &access;
    port->scheduler.submit();
}

/** A peripheral that has run dry, or full, goes on from that line. */
void
LiveRun::moved(Stream &stream, Ticks now)
{
    const double slack = stream.spec.buffer * stream.spec.cyclesPerLine,
                 late = now / period - std::ceil(stream.cycle + slack);
    if (underruns && late > 0)
        ++*underruns;
    stream.cycle += stream.spec.cyclesPerLine + std::max(late, 0.0);
    stream.done = now;
    stream.access = nullptr;
}

bool
LiveRun::step(Ticks limit)
{
    Ticks first = Never;
    Port *port = nullptr;
    Stream *stream = nullptr;
    for (const auto &each : ports) {
        if (each->next() < first)
            first = (port = each.get())->next();
    }
    for (Stream &each : streams) {
        if (nextOf(each) < first)
            first = nextOf(*(stream = &each));
    }
    if (first > limit || first == Never)
        return false;
    if (stream)
        move(*stream, first);
    else
        port->step(first);
    return true;
}

Ticks
LiveRun::arrive(uint64_t cycle)
{
    const Ticks now = period * ((lastCycle = cycle) + stall);
    while (step(now)) {
    }
    return now;
}

void
LiveRun::request(uint64_t cycle, Extent extent, bool instruction, bool compare)
{
    guarded([&] {
        const Ticks now = arrive(cycle);
        transfers.count(spec.memoryOf(extent.address), false);
        Port *const port = portOf(extent.address);
        if (!port) {
            answeredAt = transferBare(now, extent, false);
            return;
        }
        alignas(64) uint8_t plain[MaxGroup.count];
        Access &access = port->scheduler.open(now);
        access.core = 0;
        port->guard.read(extent, plain, &access, instruction);
        unanswered++;
        port->scheduler.submit();
        if (compare && !guest.holds(extent, plain))
            throw dataMismatch(extent.address);
    });
}

void
LiveRun::write(uint64_t cycle, Extent extent, bool acknowledged)
{
    guarded([&] {
        const Ticks now = arrive(cycle);
        transfers.count(spec.memoryOf(extent.address), true);
        Port *const port = portOf(extent.address);
        if (!port) {
            const Ticks end = transferBare(now, extent, true);
            answeredAt = acknowledged ? end : answeredAt;
            return;
        }
        Access &access = port->scheduler.open(now);
        unanswered += access.acknowledged = acknowledged;
        port->guard.write(extent, guest.at(extent.address), &access);
        port->scheduler.submit();
    });
}

void
LiveRun::await()
{
    guarded([&] {
        while (unanswered)
            step(Never);
        stall = std::max(answeredAt / period, lastCycle + stall) - lastCycle;
    });
}

void
LiveRun::functionalWrite(Extent extent)
{
    guarded([&] {
        if (Port *const port = portOf(extent.address))
            port->guard.write(extent, guest.at(extent.address), nullptr);
    });
}

void
LiveRun::shed(uint64_t pages)
{
    if (pages > spec.page_limit)
        machine.tally.fail(deferral());
}

void
LiveRun::startCounting(uint64_t cycle)
{
    guarded([&] {
        uncounted = arrive(cycle) / period;
        underruns = underruns.value_or(0);
        transfers.take();
        for (SerialBus &bus : buses)
            bus.busy = {};
        for (const auto &port : ports)
            port->guard.counters.reset();
    });
}

void
LiveRun::keepCounts(uint64_t cycle, Figures figures)
{
    guarded([&] {
        figures[stats::cycles] = arrive(cycle) / period - uncounted;
        figures.merge(transfers.take());
        takeBusyTimes(figures, spec, buses, period);
        if (!streams.empty())
            figures[stats::dmaUnderruns] = std::exchange(*underruns, 0);
        Tally guards;
        for (const auto &port : ports) {
            Figures own;
            addCounters(own, port->guard.counters, port->guard.counters,
                        period);
            for (const char *name : stats::OfEachGuard)
                own[stats::ofGuard(&port - ports.data(), name)] = own[name];
            guards.add(own);
        }
        figures.merge(guards.measurement().figures);
        machine.tally.addRegion(figures);
    });
}

void
LiveRun::dump()
{
    guarded([&] {
        for (size_t i = 0; i < ports.size(); i++)
            dumpTo(spec.guards[i].dump_path, ports[i]->guard);
    });
}

} // namespace cryptoguard::builtin
