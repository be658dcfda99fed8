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
 * Goes through a trace for either host: it skips, counts and loops, and gives
 * pages their frames. A derived class is told of all that is not skipped.
 */
class TraceWalk : public Counted, private Reader::Sink
{
  public:
    void setSkipping(bool skips) final { skipping = skips; }

  protected:
    /**
     * @param runs_on Whether to go on once all is counted.
     * @param frames If set, it shares memory with programs.
     */
    TraceWalk(const Trace &trace, HostMemory &memory, bool runs_on = false,
              std::shared_ptr<FramePool> frames = nullptr);

    /** Take a record. Returns false if there will be no more. */
    bool step();

    /** The work before a record, or a part of that; skipped, it has no cycles.
     */
    virtual void approach(const Miss &work) = 0;

    // Of a trace of misses. These addresses are physical.

    virtual void access(const Miss &miss) {}
    /** A line was written in no time. This is told even while it skips. */
    virtual void load(Address line) {}

    /** Of a trace of every access. Its address is the trace's. */
    virtual void act(const Action &action) {}

    /** A trace has no data. This changes a line, for the guard to get right.
     */
    void stamp(Address address) { *memory.at(address) = ++stamps % 251; }

    /** The records since this was last called. */
    Figures takeRecords();

    const Trace &trace;
    PageMap pages;
    /** It is there from the first step. */
    std::optional<Counting> counting;
    bool skipping = false;
    uint64_t instructions = 0;

  private:
    void take(const Miss &miss) final;
    void take(const Action &action) final;
    void pass(const Miss &work);
    bool isOver() const { return !runsOn && counting->full(); }

    HostMemory &memory;
    const bool runsOn;
    std::optional<Reader> reader;
    uint64_t reads = 0, writes = 0, stamps = 0, begins = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_TRACE_WALK_HH__
