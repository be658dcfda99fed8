#ifndef __MACHINE_LINUX_PLACEMENT_HH__
#define __MACHINE_LINUX_PLACEMENT_HH__

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace cryptoguard
{

/** Where a seed puts a process. Both hosts apply it; seed 0 moves nothing. */
struct Placement
{
    /** @param frames How many pages the memory has. */
    Placement(uint64_t seed, uint64_t frames)
    {
        if (!seed)
            return;
        std::mt19937_64 random(seed);
        stackDrop = 16 * (random() % 256);
        heapSkip = 16 * (random() % 256);
        scattered = std::min<uint64_t>(2048, frames / 8);
        for (uint64_t frame = 0; frame < scattered; frame++) {
            if (random() % 2)
                usable.push_back(frame);
        }
    }

    /** Bytes by which the stack starts lower, and the heap higher. */
    uint64_t stackDrop = 0, heapSkip = 0;
    /**
     * Of so many frames at the start of memory, only some are usable. The
     * allocator takes the shortest free run first, so it goes among them in no
     * order, as that of a system that has been running does.
     */
    uint64_t scattered = 0;
    std::vector<uint64_t> usable;
};

/**
 * A frame anywhere in memory, as a system that has long been running gives.
 * It follows from the page, and not from the order of the faults, which would
 * differ between a baseline and its guarded run.
 *
 * @param page Its virtual address, in the process of that core.
 * @param claim Takes a frame if it is free, and says whether it was. One is.
 */
template <typename Claim>
uint64_t
randomFrame(uint64_t seed, unsigned core, uint64_t page, uint64_t frames,
            Claim claim)
{
    // The output function of SplitMix64.
    const auto mixed = [](uint64_t x) {
        x += 0x9e3779b97f4a7c15;
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
        x = (x ^ x >> 27) * 0x94d049bb133111eb;
        return x ^ x >> 31;
    };
    for (uint64_t state = mixed(mixed(mixed(seed) + core) + page);; state++) {
        if (const uint64_t frame = mixed(state) % frames; claim(frame))
            return frame;
    }
}

} // namespace cryptoguard

#endif // __MACHINE_LINUX_PLACEMENT_HH__
