#include "builtin/hierarchy/machine.hh"

namespace cryptoguard::builtin
{

Machine::Machine(const MachineSpec &spec, const HostMemory &guest)
    : spec(spec), period(spec.cycle_ticks), memory(std::in_place, spec, guest)
{}

/** A machine that fails drops out, and the others go on. */
template <typename Action>
void
Machine::guarded(Action action)
{
    if (failure)
        return;
    try {
        for (; !stale.empty(); stale.pop_back())
            memory->functionalWrite(stale.back());
        action();
    } catch (const Violation &error) {
        failure = Failure("integrity-violation", error.what());
    } catch (const Overflow &error) {
        failure = Failure("timestamp-overflow", error.what());
    } catch (const Halt &error) {
        failure = Failure("halted", error.what());
    } catch (const OutOfTime &error) {
        failure = Failure("time-overflow", error.what());
    } catch (const std::logic_error &error) {
        failure = Failure("error", error.what());
    } catch (const Failure &error) {
        failure = error;
    }
}

Ticks
Machine::awaitFill()
{
    // The crossbar's tick costs the rest of a cycle; then the cache's own.
    return memory->awaitAnswers() + period * 2;
}

void
Machine::writeBack(Ticks sent, Address line)
{
    // A line takes one cycle to cross the crossbar.
    memory->writeBack(sent + period, line);
}

void
Machine::fetchMiss(uint64_t cycle, Address line, bool compare)
{
    guarded([&] {
        memory->request(timeOf(cycle + 1), lineAt(line), true, compare);
        resumeAt(cycle + 1, awaitFill());
    });
}

void
Machine::dataMiss(uint64_t cycle, Address line, std::optional<Address> victim)
{
    guarded([&] {
        memory->request(timeOf(cycle + 1), lineAt(line), false, true);
        const Ticks done = awaitFill();
        resumeAt(cycle + 1, done);
        if (victim)
            writeBack(done, *victim);
    });
}

void
Machine::splitAccess(uint64_t cycle, const Address (&lines)[2],
                     const Cache::Outcome (&outcomes)[2], bool had_second)
{
    if (!outcomes[0].hit && !outcomes[1].hit) {
        guarded([&] {
            memory->request(timeOf(cycle + 1), lineAt(lines[0]), false, true);
            const Ticks first_done = awaitFill();
            // The second miss goes ahead of the first's victim, unless it is
            // that line, dirty or clean.
            const std::optional<Address> victim = outcomes[0].victim;
            if (victim == lines[1])
                writeBack(first_done, *victim);
            memory->request(first_done + period * had_second, lineAt(lines[1]),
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
    if (outcomes[1].victim == lines[0])
        stale.push_back(lineAt(lines[0]));
}

void
Machine::uncachedFetch(uint64_t cycle, Address word)
{
    guarded([&] {
        memory->request(timeOf(cycle), {word, Bytes(4)}, true,
                        !spec.dcache.bytes);
        resumeAt(cycle, memory->awaitAnswers());
    });
}

void
Machine::uncachedAccess(uint64_t cycle, Address first, Address last,
                        unsigned size, bool write)
{
    const Address second = last.alignedDown(Bytes(spec.line_bytes));
    const bool split = second != first.alignedDown(Bytes(spec.line_bytes));
    const Bytes rest(split ? (last - second).count + 1 : 0);
    const Extent parts[2] = {{first, Bytes(size - rest.count)},
                             {second, rest}};
    guarded([&] {
        for (unsigned i = 0; i <= split; i++) {
            // Each store's data takes a cycle to cross the crossbar.
            if (write)
                memory->store(timeOf(cycle + 1 + i), parts[i]);
            else
                memory->request(timeOf(cycle), parts[i], false, true);
        }
        resumeAt(cycle, memory->awaitAnswers());
        if (write)
            stale.assign(parts, parts + 1 + split);
    });
}

void
Machine::functionalWrite(Extent extent)
{
    guarded([&] { memory->functionalWrite(extent); });
}

void
Machine::defer()
{
    if (!failure)
        failure = Failure("deferred", "its batch had no memory left for it");
    memory.reset();
}

void
Machine::startCounting(uint64_t cycle)
{
    uncounted = cycle + stall;
    guarded([&] { memory->startCounting(); });
}

void
Machine::keepCounts(uint64_t cycle, Figures figures)
{
    guarded([&] {
        figures["cycles"] = timeOf(cycle) / period - uncounted;
        memory->addFigures(figures);
        for (const auto &[name, value] : figures)
            kept[name] = name.rfind("max", 0) ? kept[name] + value
                                              : std::max(kept[name], value);
    });
}

Measurement
Machine::finish()
{
    if (!spec.dump_path.empty())
        guarded([&] { memory->dump(spec.dump_path); });
    if (failure)
        return {failure->status, failure->what(), 0, {}};
    return {"ok", "", 0, kept};
}

} // namespace cryptoguard::builtin
