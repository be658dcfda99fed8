#include "builtin/batched/timing_cpu.hh"

#include "builtin/riscv/execute.hh"

namespace cryptoguard::builtin
{

/** Looks at the caches' tags in line. Bare is for firmware. */
template <bool Bare, bool Records>
struct TimingCpu::Clocking : Watcher
{
    Clocking(TimingCpu &core, const Interpreter &cpu)
        : core(core), cpu(cpu), fetches(core.caches.fetchFilter()),
          data(core.caches.dataFilter())
    {}

    void begin(const Operation &op)
    {
        if (!Records)
            return;
        core.recorder->instructions = cpu.instructions + op.instructions;
        Dataflow &flow = *core.dataflow;
        if (!op.isLoadOrStore())
            flow.define(op.rd, flow.sourceOf({op.rs1, op.rs2}));
    }

    [[gnu::always_inline]] void fetch(const Operation &op)
    {
        if (!(Bare && op.immediate) &&
            !fetches.absorbs(Address(op.physical), false))
            core.fetch(op);
    }

    [[gnu::always_inline]] void access(const Operation &op, const Transfer &t)
    {
        if (Bare && t.onChipCycles) {
            core.cycle += t.onChipCycles - 1;
            return;
        }
        for (unsigned fault = 0; fault < t.faults; fault++)
            core.refetch(op);
        (t.write ? core.stores : core.loads)++;
        std::optional<Dataflow> &flow = core.dataflow;
        if (Records)
            flow->begin(t.write, flow->sourceOf({op.rs1}));
        if (__builtin_expect(!t.plain || !data.absorbs(t.first, t.write), 0))
            core.access(op, Bare ? t.first.value : t.address, t.first, t.last,
                        t.size, t.write);
        if (Records && t.write)
            flow->store(t.address, flow->sourceOf({op.rs2}));
        else if (Records)
            flow->define(op.rd, flow->load(t.address));
    }

    [[gnu::always_inline]] bool atomic(const Operation &op, const Transfer &t)
    {
        // Its block has no cycle for the access, since there may be none.
        if (t.size) {
            core.cycle++;
            access(op, t);
        }
        return true;
    }

    void leave(const Operation &op)
    {
        core.cycle += op.cycles;
        if (Bare)
            core.firmwareFetches += op.cachedFetches;
    }

    TimingCpu &core;
    const Interpreter &cpu;
    const Filter fetches, data;
};

TimingCpu::TimingCpu(const std::vector<Machine> &machines, HostMemory &memory,
                     const Shared &shared)
    : GuestMemory(memory), caches(machines, shared), recorder(shared.recorder)
{
    if (recorder)
        dataflow.emplace(*recorder);
}

std::optional<uint32_t>
TimingCpu::run(Interpreter &cpu)
{
    runsFirmware = cpu.runsFirmware();
    const Bytes grain = caches.fetchGrain();
    return isSkipping()   ? cpu.skip()
           : runsFirmware ? cpu.run(Clocking<true, false>(*this, cpu), grain)
           : recorder     ? cpu.run(Clocking<false, true>(*this, cpu), grain)
                          : cpu.run(Clocking<false, false>(*this, cpu), grain);
}

void
TimingCpu::fetch(const Operation &op)
{
    caches.fetch(cycle + op.cycles, Address(op.physical));
    if (profiler)
        profiler->charge(caches.lag(), op.pc, Profiler::Fetch);
}

void
TimingCpu::access(const Operation &op, uint64_t address, Address first,
                  Address last, unsigned size, bool write)
{
    caches.access(cycle + op.cycles - 1, first, last, size, write);
    if (profiler)
        profiler->charge(caches.lag(), op.pc, address);
}

void
TimingCpu::refetch(const Operation &op)
{
    unsigned faults = 0;
    for (uint64_t at = op.pc; at < op.nextPc(); at = (at | 3) + 1)
        caches.fetch(cycle++ + op.cycles - 1, space.translate(at, faults));
}

void
TimingCpu::setSkipping(bool skips)
{
    skip(skips);
    cycle = loads = stores = 0;
}

void
TimingCpu::startProfiling(uint64_t image_end)
{
    space.mappings = &profiler.emplace(image_end).kept.frames;
}

void
TimingCpu::startCounting()
{
    if (profiler)
        profiler->startCounting();
    caches.startCounting(cycle);
    uncounted = cycle;
    loads = stores = firmwareFetches = 0;
}

void
TimingCpu::keepCounts(uint64_t instructions)
{
    if (profiler)
        profiler->keepCounts();
    const uint64_t fetches =
        runsFirmware ? firmwareFetches : cycle - uncounted - loads - stores;
    caches.keepCounts(cycle, {instructions, fetches, loads, stores});
}

} // namespace cryptoguard::builtin
