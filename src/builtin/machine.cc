#include "builtin/machine.hh"

#include <fstream>

namespace cryptoguard::builtin
{

Machine::Machine(const MachineSpec &spec, const HostMemory &guest)
    : spec(spec), guest(guest), period(spec.cycle_ticks),
      lineSize(spec.line_bytes),
      bus(period, spec.setup_cycles, Bytes(spec.bus_bytes))
{
    if (!spec.guard)
        return;
    const Config config = checked(*spec.guard);
    const Bytes zone = schemeType(config.scheme).storage(config).offChip;
    offChip = std::make_unique<HostMemory>(
        std::max(guest.size, Bytes(config.metadata_base) + zone));
    guard = std::make_unique<Guard>(config, *offChip);
    sequencer = std::make_unique<Sequencer<Machine>>(guard->config,
                                                     guard->counters, *this);
}

/** A machine that fails drops out, and the others go on. */
template <typename Action>
void
Machine::guarded(Action action)
{
    if (failure)
        return;
    try {
        action();
    } catch (const Violation &error) {
        failure = Failure("integrity-violation", error.what());
    } catch (const Overflow &error) {
        failure = Failure("timestamp-overflow", error.what());
    } catch (const Failure &error) {
        failure = error;
    }
}

void
Machine::issue(Transaction &t, const Transfer &transfer, size_t index, bool,
               Ticks now)
{
    sequencer->completed(t, index, bus.reserve(now, transfer.extent.size));
}

void
Machine::requestFill(Ticks sent, Address line, bool instruction, bool compare)
{
    if (!guard) {
        filledAt = bus.reserve(sent, lineSize);
        readTime += filledAt - sent;
        return;
    }
    uint8_t plain[MaxGroup.count];
    guard->read({line, lineSize}, plain, &sequencer->open(sent).plan,
                instruction);
    if (compare && std::memcmp(plain, guest.at(line), lineSize.count)) {
        throw Failure("data-mismatch",
                      "the line at " + toString(line) +
                          " came back from memory with other bytes than the "
                          "program had put there");
    }
    filledAt = Never;
    sequencer->submit();
}

Ticks
Machine::awaitFill()
{
    while (filledAt == Never)
        sequencer->step(Never);
    // The crossbar's tick costs the rest of a cycle; then the cache's own.
    return filledAt + period * 2;
}

void
Machine::writeBack(Ticks sent, Address line)
{
    // A line takes one cycle to cross the crossbar.
    const Ticks arrival = sent + period;
    if (!guard) {
        bus.reserve(arrival, lineSize);
        return;
    }
    guard->write({line, lineSize}, guest.at(line),
                 &sequencer->open(arrival).plan);
    sequencer->submit();
}

void
Machine::fetchMiss(uint64_t cycle, Address line, bool compare)
{
    guarded([&] {
        requestFill(timeOf(cycle + 1), line, true, compare);
        resumeAt(cycle + 1, awaitFill());
    });
}

void
Machine::dataMiss(uint64_t cycle, Address line, std::optional<Address> victim)
{
    guarded([&] {
        requestFill(timeOf(cycle + 1), line, false, true);
        const Ticks done = awaitFill();
        resumeAt(cycle + 1, done);
        if (victim)
            writeBack(done, *victim);
    });
}

void
Machine::splitAccess(uint64_t cycle, const Address (&lines)[2],
                     const Cache::Outcome (&outcomes)[2])
{
    if (!outcomes[0].hit && !outcomes[1].hit) {
        guarded([&] {
            requestFill(timeOf(cycle + 1), lines[0], false, true);
            const Ticks first_done = awaitFill();
            // The second miss goes ahead of the first's victim, unless it is
            // that line.
            const std::optional<Address> victim = outcomes[0].victim;
            if (victim == lines[1])
                writeBack(first_done, *victim);
            requestFill(first_done + period * (victim == lines[1]), lines[1],
                        false, true);
            if (victim && victim != lines[1])
                writeBack(first_done + period, *victim);
            const Ticks done = awaitFill();
            resumeAt(cycle + 1, done);
            if (outcomes[1].victim)
                writeBack(done, *outcomes[1].victim);
        });
    } else if (!outcomes[1].hit) {
        dataMiss(cycle, lines[1], outcomes[1].victim);
    } else {
        if (!outcomes[0].hit)
            dataMiss(cycle, lines[0], outcomes[0].victim);
        // The core takes one answer in each cycle.
        stall++;
    }
}

void
Machine::functionalWrite(Extent extent)
{
    if (guard)
        guarded(
            [&] { guard->write(extent, guest.at(extent.address), nullptr); });
}

void
Machine::startCounting(uint64_t cycle)
{
    uncounted = cycle + stall;
    readTime = {};
    if (guard)
        guard->counters = {};
}

void
Machine::dump()
{
    if (!guard || spec.dump_path.empty())
        return;
    guarded([&] {
        std::ofstream out(spec.dump_path);
        guard->dump(out);
        if (!out.flush())
            throw Failure("error", "cannot write " + spec.dump_path);
    });
}

} // namespace cryptoguard::builtin
