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
#include "builtin/common/warm_caches.hh"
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
    /** What is not timed goes through these, as that core. */
    WarmCaches &caches;
    unsigned number;
    /** Told of each write that passes no cache. */
    std::function<void(Extent)> written;
    /** Takes an instruction through them, or a mark past them. */
    std::function<void(const Instruction &)> warm;
    /** As AddressSpace has it. */
    std::function<void(uint64_t page, uint64_t frame)> onMapping{};
    Ticks cycle{};
};

/** A marker that was awaited on that core opened no region. */
inline Failure
unmarked(unsigned core)
{
    return {"unmarked", std::to_string(core)};
}

class Team;

/** A source whose runs can be recorded, and played many times. */
class Stream : public InstructionSource
{
  public:
    /**
     * Keep the wrong path that follows the last run, as the next in a row that
     * is numbered from 0. recallWrongPath() makes wrongPath() follow it again.
     */
    virtual void keepWrongPath() {}
    virtual void recallWrongPath(size_t number) {}
    virtual void forgetWrongPaths() {}
};

/**
 * A program or a trace, as the instructions of one core. It runs ahead of the
 * core, so it puts a mark among them wherever counting starts or stops.
 */
class Feed : public Stream
{
  public:
    /** Skip or fast-forward a little. Returns false once that is over. */
    bool prepare()
    {
        if (!isTimed() && !ended)
            ended = !produce();
        if (!isTimed())
            warmUp();
        return !isTimed() && !ended;
    }
    /** After that: go toward a position with no timing. A trace may pass it.
     */
    void forward(uint64_t until, bool training)
    {
        if (std::exchange(handedOut, false))
            buffer.clear();
        forwarding = until;
        trains = training;
        if (!ended)
            ended = !produce();
        forwarding.reset();
        warmUp();
    }
    /** While it is prepared, as Simulation::approach() says. */
    virtual void postpone(uint64_t skip, uint64_t fast_forward,
                          uint64_t warmup)
    {}

    /** How many instructions it has got through. */
    virtual uint64_t position() const = 0;
    /** Of `measure`. */
    virtual double shareCounted() const = 0;
    /** Whether it will give nothing more. */
    bool isSpent() const { return ended && (handedOut || buffer.empty()); }

    /** Null unless it is a program on several cores, and gives no runs itself.
     */
    virtual Team *team() { return nullptr; }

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

    /** At each End mark: what that region counted. */
    Figures takeRegion()
    {
        Figures first = std::move(regions.front());
        regions.pop_front();
        return first;
    }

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
        buffer.back().pc = position();
    }
    void endRegion(Figures figures)
    {
        if (hurries)
            throw unmarked(around.number);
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

    void warmUp()
    {
        for (const Instruction &each : buffer)
            around.warm(each);
        buffer.clear();
    }
    bool isTimed() const { return timed && !forwarding && !hurries; }

    const FeedContext around;
    std::vector<Instruction> buffer;
    /** Whether what is not timed should train the branch predictor. */
    bool trains = false;
    /** Set while it passes, untimed, what comes before its first marker. */
    bool hurries = false;
    /** While it is forwarded: the position that it should not pass. */
    std::optional<uint64_t> forwarding;
    bool ended = false;

  private:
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
    std::deque<Figures> regions;
    bool timed, beforeRegion, handedOut = false, isDone = false;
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
    /** No symbol of its file lies above this address. */
    virtual uint64_t imageEnd() const { return memory_bytes; }

    /** With more, it is a program whose threads run on them all. */
    unsigned cores = 1;
    /** Whether its measurements come with a profile. */
    bool profiled = false;
    uint64_t memory_bytes = 0;
    RegionSpec region;
    /** Zero means no limit. */
    uint64_t max_instructions = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_FEED_HH__
