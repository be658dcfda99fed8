#ifndef __BUILTIN_COMMON_FEED_HH__
#define __BUILTIN_COMMON_FEED_HH__

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "builtin/common/counting.hh"
#include "builtin/common/frame_pool.hh"
#include "builtin/common/host_memory.hh"
#include "builtin/common/machine.hh"
#include "machine/cpu/cpu.hh"

namespace cryptoguard::builtin
{

/** What a feed has of the machine that it runs on. */
struct FeedContext
{
    /** The bytes as the programs see them. */
    HostMemory &memory;
    /** Null if only traces run, since each of those has a slice of memory. */
    std::shared_ptr<FramePool> frames;
    CpuShape core;
    /** Whether a trace keeps the pace of an in-order core. */
    bool paced;
    /** Whether to go on once all is counted, for the other cores' sake. */
    bool runsOn;
    /** Whether to stop before its first region, until release(). */
    bool waitsAtRegion;
    /** Told of each write that passes no cache. */
    std::function<void(Extent)> written;
    /** Takes an instruction through the caches and the guard, untimed. */
    std::function<void(const Instruction &)> warm;
};

/**
 * A program or a trace, as the instructions of one core. It runs ahead of the
 * core, so it puts a mark among them wherever counting starts or stops.
 */
class Feed : public InstructionSource
{
  public:
    /** Skip or fast-forward a little. Returns false once that is over. */
    bool prepare()
    {
        if (!timed && !ended)
            ended = !produce();
        if (!timed)
            warmUp();
        return !timed && !ended;
    }
    /** How many instructions it has got through. */
    virtual uint64_t position() const = 0;

    Run next() final
    {
        if (waits())
            return {};
        if (std::exchange(handedOut, true))
            buffer.clear();
        while (buffer.empty() && !ended)
            ended = !produce();
        if (beforeRegion && !awaitsMarker())
            holdBackRegion();
        return {buffer.data(), buffer.data() + buffer.size()};
    }

    /** Whether it has come to its first region, and stopped. */
    bool waits() const { return !heldBack.empty(); }
    /** Hand that region to a new core, which is to begin it in that cycle. */
    void release(uint64_t cycle)
    {
        buffer = std::exchange(heldBack, {});
        buffer.insert(buffer.begin(),
                      Instruction::of(Instruction::Pause, cycle));
        handedOut = false;
    }
    /** Whether its region is yet to be opened by a marker in its code. */
    virtual bool awaitsMarker() const { return false; }

    /** For each End mark that the core has yet to reach: what it counted. */
    std::deque<Figures> regions;
    std::optional<int> exitStatus;
    /** Whether it reached `measure`. */
    bool stoppedEarly = false;

  protected:
    Feed(const RegionSpec &spec, FeedContext around)
        : around(std::move(around)), timed(!spec.timedFrom()),
          beforeRegion(this->around.waitsAtRegion)
    {}

    /** Add to the buffer. Returns false if there will be no more. */
    virtual bool produce() = 0;

    virtual void mark(Mark mark)
    {
        buffer.push_back(Instruction::of(Instruction::Marker, uint64_t(mark)));
    }
    void endRegion(Figures figures)
    {
        regions.push_back(std::move(figures));
        mark(Mark::End);
    }
    /** Nothing more will be counted. It may be said again. */
    void done(const Counting &counting)
    {
        stoppedEarly = counting.full();
        if (!std::exchange(isDone, true))
            mark(Mark::Done);
    }
    void endUntimed()
    {
        warmUp();
        timed = true;
    }

    const FeedContext around;
    std::vector<Instruction> buffer;

  private:
    void warmUp()
    {
        for (const Instruction &each : buffer)
            around.warm(each);
        buffer.clear();
    }

    void holdBackRegion()
    {
        const auto last = std::find_if(
            buffer.rbegin(), buffer.rend(), [](const Instruction &each) {
                return each.kind == Instruction::Marker &&
                       Mark(each.address) == Mark::Begin;
            });
        if (last == buffer.rend())
            return;
        beforeRegion = false;
        heldBack.assign(last.base() - 1, buffer.end());
        buffer.erase(last.base() - 1, buffer.end());
    }

    std::vector<Instruction> heldBack;
    bool timed, beforeRegion, ended = false, handedOut = false, isDone = false;
};

/** What one core runs: a program, firmware or a trace. */
struct Work
{
    /** Code, or a trace of every access, or of those past the last cache. */
    enum class Kind
    {
        Code,
        Accesses,
        Misses
    };

    virtual ~Work() = default;

    virtual Kind kind() const = 0;
    /** This outlives the feed. */
    virtual std::unique_ptr<Feed> makeFeed(FeedContext around) const = 0;

    uint64_t memory_bytes = 0;
    RegionSpec region;
    /** Zero means no limit. */
    uint64_t max_instructions = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_FEED_HH__
