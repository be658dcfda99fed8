#ifndef __BUILTIN_TRACE_PAGE_MAP_HH__
#define __BUILTIN_TRACE_PAGE_MAP_HH__

#include <array>
#include <functional>
#include <unordered_map>

#include "builtin/common/address_space.hh"
#include "mem/crypto_guard/core/shuffle.hh"

namespace cryptoguard::builtin
{

/** Gives each page of a trace a frame as it is first touched. */
class PageMap
{
  public:
    /** What a trace's addresses are taken as. */
    enum class Addresses
    {
        /**
         * A page keeps its place, wrapped at the end of the core's slice. If
         * another has that frame, it gets a random one, so no two pages merge.
         */
        Physical,
        /** A page gets a random frame. */
        Virtual,
        /** A page gets the next free frame. */
        Packed
    };

    struct Rule
    {
        Addresses addresses;
        /**
         * Whether each further core's physical pages start at a random place
         * in its slice. Otherwise copies meet in the same banks and sets.
         */
        bool staggered;
        /** Whether all frames are then shuffled, to reach every tier. */
        bool shuffled = false;
    };

    /**
     * @param slice The part of memory that is this trace's.
     * @param shared If set, frames come from these, which programs use too.
     */
    PageMap(Extent slice, Bytes memory, Rule rule, FramePool::Seed seed,
            std::shared_ptr<FramePool> shared)
        : addresses(rule.shuffled && shared ? Addresses::Virtual
                                            : rule.addresses),
          seed(seed), first(slice.address.value / PageSize),
          count(slice.size.count / PageSize), poolStart(shared ? 0 : first),
          pool(shared ? shared : std::make_shared<FramePool>(count)),
          order(rule.shuffled && !shared ? memory.count / PageSize : 0)
    {
        if (addresses == Addresses::Packed && !shared)
            pool->scatter(Placement(seed.layout, count));
        if (rule.staggered && seed.core && count)
            shift = FramePool(count).takeAtRandom(seed, 0);
    }

    /** @throws Failure if memory is too small. */
    Address translate(uint64_t address)
    {
        auto &[page, frame] = recent[address / PageSize % recent.size()];
        if (page != (address | (PageSize - 1))) {
            frame = frameOf(pageOf(address));
            page = address | (PageSize - 1);
        }
        return Address(frame + address % PageSize);
    }

    /** Told how many pages there now are. */
    std::function<void(uint64_t)> onGrowth = [](uint64_t) {};

  private:
    uint64_t frameOf(uint64_t page)
    {
        if (const auto found = frames.find(page); found != frames.end())
            return found->second;
        const uint64_t frame =
            order.forward(poolStart + take(page)) * PageSize;
        frames[page] = frame;
        onGrowth(frames.size());
        return frame;
    }

    /** Its number in the pool. */
    uint64_t take(uint64_t page)
    {
        if (addresses == Addresses::Packed)
            return pool->take(1);
        if (addresses == Addresses::Physical && count) {
            const uint64_t own =
                first - poolStart + (page / PageSize + shift) % count;
            if (pool->takeIfFree(own))
                return own;
        }
        return pool->takeAtRandom(seed, page);
    }

    const Addresses addresses;
    const FramePool::Seed seed;
    /** The slice, and where the pool starts, in frames. */
    const uint64_t first, count, poolStart;
    uint64_t shift = 0;
    const std::shared_ptr<FramePool> pool;
    const Shuffle order;
    std::unordered_map<uint64_t, uint64_t> frames;
    /** The last address of a page, and its frame. */
    std::array<std::pair<uint64_t, uint64_t>, 1024> recent{};
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_PAGE_MAP_HH__
