#ifndef __BUILTIN_BATCHED_TIMING_CPU_HH__
#define __BUILTIN_BATCHED_TIMING_CPU_HH__

#include <optional>
#include <vector>

#include "builtin/batched/hierarchy.hh"
#include "builtin/batched/profile.hh"
#include "builtin/common/counting.hh"
#include "builtin/riscv/interpreter.hh"
#include "builtin/trace/dataflow.hh"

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

    /** As Interpreter::run(), of one that has this as its memory. */
    std::optional<uint32_t> run(Interpreter &cpu);

    void startProfiling(uint64_t image_end);
    const Profile &profile() const { return profiler->kept; }

    void setSkipping(bool skips) override;
    void startCounting() override;
    void keepCounts(uint64_t instructions) override;

    Hierarchy caches;

  private:
    template <bool Bare, bool Records>
    struct Clocking;

    /** These two are of what the filters do not absorb. */
    void fetch(const Operation &op);
    void access(const Operation &op, uint64_t address, Address first,
                Address last, unsigned size, bool write);
    /** A page fault starts its instruction again. */
    void refetch(const Operation &op);

    void written(Extent extent) override { caches.functionalWrite(extent); }
    void grown(uint64_t pages) override { caches.shed(pages); }

    Recorder *const recorder;
    std::optional<Dataflow> dataflow;
    std::optional<Profiler> profiler;
    /** The cycle is that at the start of the block. */
    uint64_t cycle = 0, uncounted = 0, loads = 0, stores = 0;
    /** For a process, the cycles tell how many there were. */
    uint64_t firmwareFetches = 0;
    bool runsFirmware = false;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_TIMING_CPU_HH__
