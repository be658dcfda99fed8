#include "builtin/batched/timing_cpu.hh"

namespace cryptoguard::builtin
{

TimingCpu::TimingCpu(const std::vector<Machine> &machines, HostMemory &memory,
                     const Shared &shared)
    : GuestMemory(memory), caches(machines, shared)
{}

uint64_t
TimingCpu::refetch(uint64_t at, uint64_t pc, unsigned length)
{
    unsigned faults = 0;
    caches.fetch(at++, space.translate(pc, faults));
    if (length == 4 && pc & 2)
        caches.fetch(at++, space.translate(pc + 2, faults));
    return at;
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
