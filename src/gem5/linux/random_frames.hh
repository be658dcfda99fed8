#ifndef __GEM5_LINUX_RANDOM_FRAMES_HH__
#define __GEM5_LINUX_RANDOM_FRAMES_HH__

#include <unordered_set>

#include "params/RandomFrames.hh"
#include "sim/sim_object.hh"

namespace gem5
{

/**
 * gem5's allocator has no hook, so each process gets a page table that ignores
 * the frame which that offers, and takes one from here.
 */
class RandomFrames : public SimObject
{
  public:
    PARAMS(RandomFrames);
    explicit RandomFrames(const Params &p) : SimObject(p), seed(p.seed) {}

    /** Every core has its process at this step, and none is loaded yet. */
    void regProbePoints() override;

    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;

  private:
    class PageTable;

    uint64_t seed;
    /** The address of each frame that a page has. */
    std::unordered_set<Addr> used;
};

} // namespace gem5

#endif // __GEM5_LINUX_RANDOM_FRAMES_HH__
