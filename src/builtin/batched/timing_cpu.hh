#ifndef __BUILTIN_BATCHED_TIMING_CPU_HH__
#define __BUILTIN_BATCHED_TIMING_CPU_HH__

#include <optional>
#include <vector>

#include "builtin/batched/hierarchy.hh"
#include "builtin/batched/profile.hh"
#include "builtin/common/counting.hh"
#include "builtin/common/guest_memory.hh"

namespace cryptoguard::builtin
{

/**
 * The cycles that gem5's TimingSimpleCPU takes, on every machine at once: one
 * for each aligned word that it fetches, one for each load or store, and
 * whatever each machine adds for misses.
 */
class TimingCpu final : public GuestMemory, public Counted
{
  public:
    TimingCpu(const std::vector<Machine> &machines, HostMemory &memory,
              const Shared &shared);

    /** Of a word that the filter does not absorb. */
    void fetch(uint64_t at, Address word, uint64_t pc)
    {
        caches.fetch(at, word);
        if (profiler)
            profiler->charge(caches.lag(), pc, Profiler::Fetch);
    }

    /** A load or a store, once both of its ends have frames. */
    void access(uint64_t at, Address first, Address last, unsigned size,
                bool write, uint64_t pc, uint64_t address)
    {
        caches.access(at, first, last, size, write);
        if (profiler)
            profiler->charge(caches.lag(), pc, address);
    }

    /** A page fault starts its instruction again. Returns the cycle after. */
    uint64_t refetch(uint64_t at, uint64_t pc, unsigned length);

    void startProfiling(uint64_t image_end);
    const Profile &profile() const { return profiler->kept; }

    void setSkipping(bool skips) override;
    void startCounting() override;
    void keepCounts(uint64_t instructions) override;

    Hierarchy caches;

    /** The interpreter advances these. They mean nothing while it skips. */
    uint64_t cycle = 0, loads = 0, stores = 0;
    /** For a process, the cycles tell how many there were. */
    uint64_t firmwareFetches = 0;
    bool runsFirmware = false;

  private:
    void written(Extent extent) override { caches.functionalWrite(extent); }
    void grown(uint64_t pages) override { caches.shed(pages); }

    std::optional<Profiler> profiler;
    uint64_t uncounted = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_TIMING_CPU_HH__
