#ifndef __BUILTIN_COMMON_COUNTING_HH__
#define __BUILTIN_COMMON_COUNTING_HH__

#include "builtin/common/measurement.hh"
#include "machine/failure.hh"
#include "machine/regions/region.hh"

namespace cryptoguard::builtin
{

/** What is counted of a run, in instructions. */
struct RegionSpec
{
    uint64_t skip = 0, warmup = 0;
    /** Zero means to the end. */
    uint64_t measure = 0;
    /** Whether gem5's markers are obeyed, and whether one must come first. */
    bool marked = true, awaits_marker = false;
    /** Between `skip` and `warmup`: through the caches, but with no time. */
    uint64_t fast_forward = 0;
    /** Whether a program or a trace that ends starts again. */
    bool loop = false;

    uint64_t timedFrom() const { return skip + fast_forward; }
    uint64_t warmFrom() const { return timedFrom() + warmup; }
};

/** @throws Failure if that is more than a limit, where zero is none. */
inline void
checkLength(uint64_t instructions, uint64_t limit)
{
    if (limit && instructions > limit) {
        throw Failure("instruction-limit",
                      "the program was still running after " +
                          std::to_string(limit) + " instructions");
    }
}

/** What a front end has asked of the L1s, on the right path. */
struct Accesses
{
    uint64_t fetches = 0, loads = 0, stores = 0;

    Figures of(uint64_t instructions) const
    {
        Figures figures{{stats::instructions, instructions}};
        figures[stats::icacheAccesses] = fetches;
        figures[stats::dcacheReads] = loads;
        figures[stats::dcacheWrites] = stores;
        return figures;
    }
};

/** A front end, as far as counting goes. */
class Counted
{
  public:
    virtual ~Counted() = default;
    /** While it skips, no cycle passes and no cache changes. */
    virtual void setSkipping(bool skipping) = 0;
    /** Skipping and fast-forwarding are over. Not if there were none. */
    virtual void startTiming() {}
    virtual void startCounting() = 0;
    /** Add what was counted since then to the result. */
    virtual void keepCounts(uint64_t instructions) = 0;
};

/** Starts and stops a core's counters, as markers and settings ask. */
class Counting
{
  public:
    Counting(const RegionSpec &spec, Counted &core);

    /** Each stage must be one that it has, or had, and not yet passed. */
    void postpone(uint64_t skip, uint64_t fast_forward, uint64_t warmup)
    {
        spec.skip = skip;
        spec.fast_forward = fast_forward;
        spec.warmup = warmup;
    }

    /** @param instructions How many the guest has executed. */
    void advanceTo(uint64_t instructions);
    /** The count at which advanceTo() has something to do. */
    uint64_t nextDue() const;
    /** As for a marker of gem5's, which `region=all` ignores. */
    void mark(Region::Event event, uint64_t instructions);
    /** Returns false if gem5's function of that number is no marker. */
    bool mark(unsigned function, uint64_t instructions);

    /** Whether a marker has been obeyed. */
    bool marked() const { return region.hasSeenMarker(); }
    bool counting() const { return region.counting(); }
    bool hasCounted(uint64_t instructions) const
    {
        return region.kept() ||
               (counting() && instructions > region.openedAt());
    }
    /** Of `measure`. With none, it is 0. */
    double shareDone(uint64_t instructions) const
    {
        const uint64_t open =
            counting() ? instructions - region.openedAt() : 0;
        return spec.measure ? double(region.kept() + open) / spec.measure : 0;
    }
    /** Whether the event in hand is a marker. */
    bool isAtMarker() const { return atMarker; }
    /** Whether as many instructions are counted as were asked for. */
    bool full() const { return region.full(); }
    /**
     * Whether a program or a trace that has ended is to start again.
     *
     * @throws Failure if it would never reach `measure`.
     */
    bool loops(uint64_t instructions);
    /** @throws Failure if nothing was counted. */
    void finish(uint64_t instructions);

  private:
    void on(Region::Event event, uint64_t instructions);
    Failure tooShort(uint64_t instructions) const;

    RegionSpec spec;
    Counted &core;
    Region region;
    bool skipping, timed, atMarker = false;
    /** When the last lap ended: the instructions, and those counted. */
    uint64_t lapStart = 0, countedBefore = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_COUNTING_HH__
