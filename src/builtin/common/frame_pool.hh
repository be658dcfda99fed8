#ifndef __BUILTIN_COMMON_FRAME_POOL_HH__
#define __BUILTIN_COMMON_FRAME_POOL_HH__

#include <map>
#include <utility>

#include "machine/failure.hh"
#include "machine/linux/placement.hh"

namespace cryptoguard::builtin
{

/** Hands out page frames as in gem5, since caches and banks go by frame. */
class FramePool
{
  public:
    /** Whose pages get random frames. */
    struct Seed
    {
        uint64_t layout;
        unsigned core;
    };

    explicit FramePool(uint64_t frames) : total(frames), runs{{0, frames}} {}

    /** Only the first process to start does this, before it takes a frame. */
    void scatter(const Placement &placement)
    {
        if (std::exchange(scattered, true))
            return;
        if (placement.scattered)
            take(placement.scattered);
        for (uint64_t frame : placement.usable)
            give(frame);
    }

    /** From the start of the shortest run that fits; of equals, the last. */
    uint64_t take(uint64_t count)
    {
        auto best = runs.end();
        for (auto run = runs.begin(); run != runs.end(); ++run) {
            if (run->second >= count &&
                (best == runs.end() || run->second <= best->second))
                best = run;
        }
        if (best == runs.end())
            throw exhausted();
        const uint64_t first = best->first;
        cut(best, first, count);
        return first;
    }

    /** @param page Its virtual address. */
    uint64_t takeAtRandom(Seed seed, uint64_t page)
    {
        if (runs.empty())
            throw exhausted();
        return randomFrame(
            seed.layout, seed.core, page, total,
            [this](uint64_t frame) { return takeIfFree(frame); });
    }

    bool takeIfFree(uint64_t frame)
    {
        auto run = runs.upper_bound(frame);
        if (run == runs.begin() || (--run, run->first + run->second <= frame))
            return false;
        cut(run, frame, 1);
        return true;
    }

    void give(uint64_t frame)
    {
        uint64_t length = 1;
        if (const auto after = runs.find(frame + 1); after != runs.end()) {
            length += after->second;
            runs.erase(after);
        }
        auto before = runs.lower_bound(frame);
        if (before != runs.begin() &&
            (--before, before->first + before->second == frame))
            before->second += length;
        else
            runs[frame] = length;
    }

  private:
    using Runs = std::map<uint64_t, uint64_t>;

    void cut(Runs::iterator run, uint64_t first, uint64_t count)
    {
        const uint64_t end = run->first + run->second;
        if (!(run->second = first - run->first))
            runs.erase(run);
        if (first + count < end)
            runs[first + count] = end - first - count;
    }

    Failure exhausted() const
    {
        return Failure("out-of-memory",
                       "the program needs more than the platform's " +
                           std::to_string(total * 4) +
                           " KiB of memory; raise memory.size");
    }

    const uint64_t total;
    bool scattered = false;
    /** The length of each free run, by its first frame. */
    Runs runs;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_FRAME_POOL_HH__
