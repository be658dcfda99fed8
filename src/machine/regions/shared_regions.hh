#ifndef __MACHINE_REGIONS_SHARED_REGIONS_HH__
#define __MACHINE_REGIONS_SHARED_REGIONS_HH__

#include <cstdint>
#include <map>
#include <utility>

namespace cryptoguard
{

constexpr unsigned MostCores = 64;

/**
 * Whether a core stops before its first region: for the other cores to come
 * to theirs, or for a program's DRAM to forget what came before.
 *
 * @param settled As `region_start` has it.
 */
inline bool
waitsAtRegion(bool settled, bool has_others, bool program_on_dram)
{
    return settled && (has_others || program_on_dram);
}

/**
 * How long the next slice of a timeline is. A run's length is not known, so
 * they grow, and none is more than a small part of it.
 *
 * @param counted The cycles since the first region began.
 */
inline uint64_t
sliceCycles(uint64_t counted)
{
    return 500 + counted / 256;
}

/**
 * Sums what cores share, over the time in which any of them counts. A core
 * may yet discard its open region, so a stretch of time is held until one of
 * the regions that cover it is kept.
 *
 * @tparam Sum What a host knows of some stretches. It can add() one more,
 * or another Sum.
 */
template <typename Sum>
class SharedRegions
{
  public:
    /** A bit for each. */
    using Cores = uint64_t;

    /** A stretch that is covered by the regions that are open now. */
    template <typename Stretch>
    void add(const Stretch &stretch)
    {
        if (counting)
            held[counting].add(stretch);
    }

    /** It discards the region that the core has open. */
    void begin(unsigned core)
    {
        discard(core);
        counting |= Cores(1) << core;
    }
    void keep(unsigned core) { close(Cores(1) << core, true); }
    void discard(unsigned core) { close(Cores(1) << core, false); }

    Sum kept;
    /** By the cores whose open regions cover them. */
    std::map<Cores, Sum> held;

  private:
    void close(Cores own, bool keeps)
    {
        for (const auto &[cores, sum] : std::exchange(held, {})) {
            if (cores & own && keeps)
                kept.add(sum);
            else if (cores & ~own)
                held[cores & ~own].add(sum);
        }
        counting &= ~own;
    }

    Cores counting = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_REGIONS_SHARED_REGIONS_HH__
