#include "builtin/batched/execution.hh"

#include "builtin/batched/hierarchy.hh"
#include "builtin/common/metronome.hh"
#include "builtin/common/profiler.hh"
#include "builtin/riscv/execute.hh"
#include "builtin/trace/dataflow.hh"

namespace cryptoguard::builtin
{

namespace
{

/**
 * One run of a guest, for all the machines of a batch. It takes the cycles of
 * gem5's TimingSimpleCPU: one for each aligned word that it fetches, one for
 * each load or store, and whatever each machine adds for misses.
 */
class Execution final : private Counted, private Timekeeper
{
  public:
    Execution(const Guest &guest, Session &session)
        : guest(guest), session(session), memory(Bytes(guest.memory_bytes)),
          shared(session.share(memory)), caches(session.machines, shared),
          cpu(memory,
              [this](Extent extent) { caches.functionalWrite(extent); }),
          counting(guest.region, *this)
    {
        cpu.space.onGrowth = [this](uint64_t pages) { caches.shed(pages); };
        if (shared.recorder)
            dataflow.emplace(*shared.recorder);
        if (!guest.profiled)
            return;
        profiler.emplace(guest.imageEnd());
        cpu.space.onMapping = [this](uint64_t page, uint64_t frame) {
            profiler->kept.frames.emplace(page, frame);
        };
    }

    std::vector<Measurement> run()
    {
        // By the host's clock, since one instruction may re-encrypt all
        // memory.
        const Metronome polls([this] {
            pollIsDue = true;
            cpu.limit = 0;
        });
        std::optional<Failure> failure;
        try {
            program = guest.load(cpu, counting, this);
            if (counting.counting())
                program->startCounting();
            while (!program->exitStatus() && advance()) {
            }
        } catch (const Failure &why) {
            // That a guard has made it fail is an answer, with its figures.
            if (!timed || why.status == "stopped" ||
                !counting.hasCounted(cpu.instructions) ||
                session.machines[0].tally.failed())
                throw;
            failure = why;
        }
        program->finish();
        counting.finish(cpu.instructions);
        caches.finish();
        std::vector<Measurement> results =
            session.finish(program->exitStatus().value_or(0), counting.full());
        Measurement &last = results.back();
        last.figures.merge(program->figures());
        if (failure) {
            last.status = failure->status;
            last.message = failure->what();
        }
        if (profiler)
            last.profile = profiler->kept;
        return results;
    }

  private:
    template <bool Bare, bool Records>
    struct Clocking;

    std::optional<uint32_t> interpret();

    /**
     * Up to the next trap, or to the next time that something is due. Returns
     * false once all is counted.
     */
    bool advance()
    {
        checkLength(cpu.instructions, guest.max_instructions);
        if (pollIsDue.load(std::memory_order_relaxed) &&
            pollIsDue.exchange(false))
            session.poll(counting.shareDone(cpu.instructions));
        counting.advanceTo(cpu.instructions);
        if (counting.full())
            return false;
        program->advance([this] {
            const std::optional<uint32_t> trap = interpret();
            // A marker's record counts the marker.
            noteInstructions();
            return trap;
        });
        noteInstructions();
        return true;
    }

    void noteInstructions()
    {
        if (shared.recorder)
            shared.recorder->instructions = cpu.instructions;
    }

    /** These two are of what the filters do not absorb. */
    [[gnu::noinline]] void fetch(const Operation &op)
    {
        caches.fetch(cycle + op.cycles, Address(op.physical));
        if (profiler)
            profiler->charge(lag(), op.pc, Profiler::Fetch);
    }
    [[gnu::noinline]] void access(const Operation &op, uint64_t address,
                                  Address first, Address last, unsigned size,
                                  bool write)
    {
        caches.access(cycle + op.cycles - 1, first, last, size, write);
        if (profiler)
            profiler->charge(lag(), op.pc, address);
    }
    /** Firmware is profiled one machine at a time, for all that it waits. */
    int64_t lag() { return cpu.runsFirmware() ? now() - cycle : caches.lag(); }

    /** The same two for firmware, which return as a Watcher's do. */
    [[gnu::noinline]] bool fetchInTime(const Operation &op)
    {
        fetch(op);
        return keepsDeadline(op);
    }
    [[gnu::noinline]] bool accessInTime(const Operation &op, uint64_t address,
                                        Address first, Address last,
                                        unsigned size, bool write)
    {
        access(op, address, first, last, size, write);
        return keepsDeadline(op) &&
               (!caches.mixesCodeAndData() || fetchesAgain(op));
    }
    /** A miss may have brought the deadline within the block. */
    bool keepsDeadline(const Operation &op)
    {
        if (deadline == Clock::NeverDue)
            return true;
        lowerLimit(now() + op.cycles, 0);
        return !cpu.isNearLimit();
    }
    void lowerLimit(uint64_t time, uint64_t least)
    {
        const uint64_t left = deadline - std::min(deadline, time);
        cpu.limit =
            std::min(cpu.limit.load(),
                     cpu.instructions + std::max(least, left / longest));
    }
    /**
     * Data has changed the order of a set, so the next fetch counts even if
     * it is from the same line. A miss is left to another block.
     */
    bool fetchesAgain(const Operation &op)
    {
        const Operation &next = (&op)[1];
        const std::optional<Address> word = cpu.offChipAt(next.pc);
        if (next.pc == op.pc)
            return false;
        if (!word || next.kind == Operation::Next ||
            (next.kind == Operation::Fetch && next.physical == word->value))
            return true;
        if (!caches.holdsCode(*word))
            return false;
        caches.fetch(cycle + op.cycles, *word);
        return true;
    }

    uint64_t now() override
    {
        const uint64_t time = caches.now(cycle);
        if (timed)
            session.machines[0].tally.throwIfFailed();
        return time;
    }
    void dependOnTime() override
    {
        if (session.machines.size() > 1)
            throw Failure("alone", "each machine needs a run of its own");
        timed = true;
    }
    void pause(uint64_t cycles) override
    {
        if ((cycle += cycles) >= Clock::NeverDue / 2)
            throw OutOfTime();
    }
    void stopBy(uint64_t by, uint64_t most) override
    {
        deadline = by;
        longest = most;
        if (deadline != Clock::NeverDue)
            lowerLimit(now(), 1);
    }
    void clean(Address physical, bool invalidates) override
    {
        if (!skipping)
            caches.clean(cycle, physical, invalidates);
    }

    /** A page fault starts its instruction again. */
    void refetch(const Operation &op)
    {
        unsigned faults = 0;
        for (uint64_t at = op.pc; at < op.nextPc(); at = (at | 3) + 1)
            caches.fetch(cycle++ + op.cycles - 1,
                         cpu.space.translate(at, faults));
    }

    void setSkipping(bool skips) override
    {
        skipping = skips;
        if (!skips)
            cpu.endSkipping();
    }

    void startCounting() override
    {
        if (profiler)
            profiler->startCounting();
        caches.startCounting(cycle);
        if (program)
            program->startCounting();
        uncounted = cycle;
        loads = stores = firmwareFetches = 0;
    }

    void keepCounts(uint64_t instructions) override
    {
        if (profiler)
            profiler->keepCounts();
        const uint64_t fetches = cpu.runsFirmware()
                                     ? firmwareFetches
                                     : cycle - uncounted - loads - stores;
        Figures figures = Accesses{fetches, loads, stores}.of(instructions);
        if (cpu.runsFirmware() && counting.isAtMarker())
            figures[stats::markedRegions] = 1;
        caches.keepCounts(cycle, figures);
        program->keepCounts();
    }

    const Guest &guest;
    Session &session;
    HostMemory memory;
    const Shared shared;
    Hierarchy caches;
    Interpreter cpu;
    std::unique_ptr<Program> program;
    std::optional<Dataflow> dataflow;
    std::optional<Profiler> profiler;
    bool skipping = false, timed = false;
    /** As stopBy() was last told. */
    uint64_t deadline = Clock::NeverDue, longest = 1;
    /** The cycle is that at the start of the block. */
    uint64_t cycle = 0, uncounted = 0, loads = 0, stores = 0;
    /** For a process, the cycles tell how many there were. */
    uint64_t firmwareFetches = 0;
    std::atomic<bool> pollIsDue = true;
    /** Last, since it calls back as it is made. */
    Counting counting;
};

/** Looks at the caches' tags in line. Bare is for firmware. */
template <bool Bare, bool Records>
struct Execution::Clocking : Watcher
{
    explicit Clocking(Execution &core)
        : core(core), fetches(core.caches.fetchFilter()),
          data(core.caches.dataFilter())
    {}

    void begin(const Operation &op)
    {
        if (!Records)
            return;
        core.shared.recorder->instructions =
            core.cpu.instructions + op.instructions;
        Dataflow &flow = *core.dataflow;
        if (!op.isLoadOrStore())
            flow.define(op.rd, flow.sourceOf({op.rs1, op.rs2}));
    }

    [[gnu::always_inline]] bool fetch(const Operation &op)
    {
        if (!Bare && !fetches.absorbs(Address(op.physical), false))
            core.fetch(op);
        return !Bare || op.immediate ||
               __builtin_expect(fetches.absorbs(Address(op.physical), false),
                                1) ||
               core.fetchInTime(op);
    }

    [[gnu::always_inline]] bool access(const Operation &op, const Transfer &t)
    {
        if (Bare && t.onChipCycles) {
            core.cycle += t.onChipCycles - 1;
            return true;
        }
        for (unsigned fault = 0; fault < t.faults; fault++)
            core.refetch(op);
        (t.write ? core.stores : core.loads)++;
        std::optional<Dataflow> &flow = core.dataflow;
        if (Records)
            flow->begin(t.write, flow->sourceOf({op.rs1}));
        if (__builtin_expect(!t.plain || !data.absorbs(t.first, t.write), 0)) {
            if (Bare)
                return core.accessInTime(op, t.address, t.first, t.last,
                                         t.size, t.write);
            core.access(op, t.address, t.first, t.last, t.size, t.write);
        }
        if (Records && t.write)
            flow->store(t.address, flow->sourceOf({op.rs2}));
        else if (Records)
            flow->define(op.rd, flow->load(t.address));
        return true;
    }

    [[gnu::always_inline]] bool atomic(const Operation &op, const Transfer &t)
    {
        // Its block has no cycle for the access, since there may be none.
        if (!t.size)
            return true;
        core.cycle++;
        return access(op, t);
    }

    /** Whoever takes an access over also says what time it takes. */
    void trap(const Operation &op)
    {
        core.cycle -= Bare && op.isLoadOrStore();
    }

    void leave(const Operation &op)
    {
        core.cycle += op.cycles;
        if (Bare)
            core.firmwareFetches += op.cachedFetches;
    }

    Execution &core;
    const Filter fetches, data;
};

std::optional<uint32_t>
Execution::interpret()
{
    const Bytes grain = caches.fetchGrain();
    if (skipping) {
        // Firmware's clock goes on, at a cycle for each instruction.
        const uint64_t before = cpu.instructions;
        const std::optional<uint32_t> trap = cpu.skip();
        cycle += cpu.runsFirmware() ? cpu.instructions - before : 0;
        return trap;
    }
    return cpu.runsFirmware() ? cpu.run(Clocking<true, false>(*this), grain)
           : dataflow         ? cpu.run(Clocking<false, true>(*this), grain)
                              : cpu.run(Clocking<false, false>(*this), grain);
}

} // anonymous namespace

std::vector<Measurement>
execute(const Guest &guest, const Request &request)
{
    return inSession(request, [&](Session &session) {
        return std::make_unique<Execution>(guest, session)->run();
    });
}

} // namespace cryptoguard::builtin
