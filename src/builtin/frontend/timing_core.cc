#include "builtin/frontend/timing_core.hh"

namespace cryptoguard::builtin
{

TimingCore::TimingCore(const std::vector<Machine> &machines,
                       HostMemory &memory, const Shared &shared)
    : space(memory,
            [this](Extent extent) {
                caches.functionalWrite(extent);
                if (onFunctionalWrite)
                    onFunctionalWrite(extent);
            }),
      caches(machines, shared), granules(Bytes(memory.size.count / Granule))
{
    space.onGrowth = [this](uint64_t pages, uint64_t frames) {
        caches.shed(pages);
        usedGranules = std::max(usedGranules, frames * PageSize / Granule);
    };
}

uint64_t
TimingCore::refetch(uint64_t at, uint64_t pc, unsigned length)
{
    unsigned faults = 0;
    caches.fetch(at++, space.translate(pc, faults));
    if (length == 4 && pc & 2)
        caches.fetch(at++, space.translate(pc + 2, faults));
    return at;
}

void
TimingCore::setSkipping(bool skips)
{
    skipping = skips;
    if (skipping)
        return;
    cycle = loads = stores = 0;
    // Every memory is handed what the guest has stored in the meantime.
    for (uint64_t first = 0, end; first < usedGranules; first = end + 1) {
        for (end = first; end < usedGranules && stored()[end];)
            end++;
        if (end > first)
            caches.functionalWrite(
                {Address(first * Granule), Bytes((end - first) * Granule)});
    }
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
    loads = stores = 0;
}

void
TimingCore::keepCounts(uint64_t instructions)
{
    if (profiler)
        profiler->keepCounts();
    const uint64_t fetches = cycle - uncounted - loads - stores;
    caches.keepCounts(cycle, {instructions, fetches, loads, stores});
}

} // namespace cryptoguard::builtin
