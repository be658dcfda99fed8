#ifndef __BUILTIN_TRACE_TRACE_WALK_HH__
#define __BUILTIN_TRACE_TRACE_WALK_HH__

#include "builtin/common/feed.hh"
#include "builtin/trace/page_map.hh"
#include "builtin/trace/reader.hh"

namespace cryptoguard::builtin
{

struct Trace final : Work
{
    Kind kind() const override
    {
        return reading.of_misses ? Kind::Misses : Kind::Accesses;
    }
    std::unique_ptr<Feed> makeFeed(FeedContext around) const override;

    Reading reading;
    Input::Source source;
    uint64_t layout = 0;
    /** After it, the source starts again. Only a trace that loops needs it. */
    std::function<void()> rewind = {};
    /** Each core's pages lie in its own slice of memory. */
    unsigned core = 0, cores = 1;
    PageMap::Rule pages = {};
    /** So many of its first Begins are passed over, since a later discards
     * them. */
    unsigned false_starts = 0;
};

/**
 * Plays a trace for either host. It skips, counts and loops, gives pages their
 * frames, and cuts accesses into those of a core. A derived class is told of
 * all that is not skipped, at physical addresses, and only times it.
 */
class TraceWalk : public Counted, private Reader::Sink
{
  protected:
    /**
     * @param runs_on Whether to go on once all is counted.
     * @param frames If set, it shares memory with programs.
     */
    TraceWalk(const Trace &trace, HostMemory &memory, bool runs_on = false,
              std::shared_ptr<FramePool> frames = nullptr);

    /** Take a record. Returns false if there will be no more. */
    bool step();

    virtual void regionBegins() = 0;
    virtual void regionEnds(const Figures &counted) = 0;
    /** The work before a record, or a part of that; skipped, it has no cycles.
     */
    virtual void approach(const Miss &work) = 0;

    // Of a trace of misses.

    virtual void access(const Miss &miss) {}
    /** A line was written in no time. This is told even while it skips. */
    virtual void load(Address line) {}

    // Of a trace of every access.

    /** This one has the trace's own address, and calls the other two. */
    virtual void act(const Action &action);
    virtual void fetch(Address address) {}
    virtual void transfer(Address first, Address last, unsigned size,
                          bool write)
    {}
    /** If set, no transfer lies in two lines of this size. */
    uint64_t lineBytes = 0;

    const Trace &trace;
    PageMap pages;
    /** It is there from the first step. */
    double shareDone() const
    {
        return counting ? counting->shareDone(instructions) : 0;
    }

    std::optional<Counting> counting;
    uint64_t instructions = 0;

  private:
    void setSkipping(bool skips) final { skipping = skips; }
    void startCounting() final;
    void keepCounts(uint64_t counted) final;
    void take(const Miss &miss) final;
    void take(const Action &action) final;
    void pass(const Miss &work);
    bool isOver() const { return !runsOn && counting->full(); }
    /** A trace has no data. This changes a line, for the guard to get right.
     */
    void stamp(Address address) { *memory.at(address) = ++stamps % 251; }

    HostMemory &memory;
    const bool runsOn;
    std::optional<Reader> reader;
    bool skipping = false;
    Accesses accesses;
    uint64_t reads = 0, writes = 0, stamps = 0, begins = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_TRACE_WALK_HH__
