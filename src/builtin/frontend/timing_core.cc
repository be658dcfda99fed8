#include "builtin/frontend/timing_core.hh"

namespace cryptoguard::builtin
{

TimingCore::TimingCore(const std::vector<MachineSpec> &specs,
                       HostMemory &memory)
    : space(memory,
            [this](Extent extent) {
                caches.functionalWrite(extent);
                if (onFunctionalWrite)
                    onFunctionalWrite(extent);
            }),
      caches(specs, memory)
{
    space.onGrowth = [this](uint64_t pages, uint64_t frames) {
        caches.shed(pages);
        if (skipping && stored.size() < frames * PageSize / Granule)
            stored.resize(frames * PageSize / Granule);
    };
}

void
TimingCore::refetch(uint64_t pc, unsigned size)
{
    fetch(pc, size);
}

bool
TimingCore::passesReservation(MemoryOperand operand, uint64_t address)
{
    const bool passes =
        operand.kind == MemoryOperand::LoadReserved || reserved == address;
    reserved.reset();
    if (operand.kind == MemoryOperand::LoadReserved)
        reserved = address;
    return passes;
}

void
TimingCore::stopSkipping()
{
    skipping = false;
    for (uint64_t first = 0, end; first < stored.size(); first = end + 1) {
        for (end = first; end < stored.size() && stored[end];)
            end++;
        if (end > first)
            caches.functionalWrite(
                {Address(first * Granule), Bytes((end - first) * Granule)});
    }
    stored = {};
}

void
TimingCore::startProfiling(uint64_t image_end)
{
    space.mappings = &profiler.emplace(image_end).kept.frames;
}

void
TimingCore::startCounting()
{
    if (profiler)
        profiler->startCounting();
    caches.startCounting(cycle);
    uncounted = cycle;
}

void
TimingCore::keepCounts(uint64_t instructions)
{
    if (profiler)
        profiler->keepCounts();
    const uint64_t fetches = cycle - uncounted - caches.dataAccesses();
    caches.keepCounts(
        cycle, {{"instructions", instructions}, {"icacheAccesses", fetches}});
}

std::vector<Measurement>
TimingCore::finish()
{
    std::vector<Measurement> all = caches.finish();
    if (profiler)
        all.back().profile = profiler->kept;
    return all;
}

} // namespace cryptoguard::builtin
