#ifndef __BUILTIN_RISCV_GUEST_FEED_HH__
#define __BUILTIN_RISCV_GUEST_FEED_HH__

#include "builtin/riscv/program.hh"
#include "builtin/riscv/stepper.hh"

namespace cryptoguard::builtin
{

/** A program's stages, regions and laps, on one core or on several. */
class GuestFeed : public Feed, private Counted
{
  public:
    uint64_t position() const final { return lap ? lap->cpu.instructions : 0; }
    double shareCounted() const final
    {
        return counting.shareDone(position());
    }

    void postpone(uint64_t skip, uint64_t fast_forward, uint64_t warmup) final
    {
        counting.postpone(skip, fast_forward, warmup);
    }

    bool awaitsMarker() const final
    {
        return guest.has_markers && !counting.marked();
    }

  protected:
    /** One run of the program, from its start to its end. */
    struct Lap
    {
        Lap(GuestFeed &feed, uint64_t instructions)
            : cpu(feed.around.memory, feed.around.written, feed.around.frames)
        {
            cpu.space.onMapping = feed.around.onMapping;
            program = feed.guest.load(cpu, feed.counting, nullptr);
            cpu.instructions = instructions;
        }

        Interpreter cpu;
        std::unique_ptr<Program> program;
    };

    GuestFeed(const Guest &guest, FeedContext around)
        : Feed(guest.region, std::move(around)), guest(guest),
          counting(guest.region, *this)
    {
        lap = std::make_unique<Lap>(*this, 0);
        if (!guest.region.timedFrom())
            hurryIfMarked();
    }

    /** After the first lap, which its constructor has begun. */
    virtual void beginLap() = 0;

    /** Do what is due between two runs. Returns false at the end. */
    bool catchUp()
    {
        if (const std::optional<int> status = lap->program->exitStatus()) {
            if (!endLap(*status))
                return false;
        }
        counting.advanceTo(position());
        if (!counting.full())
            return true;
        done(counting);
        if (!around.runsOn)
            lap->program->finish();
        return around.runsOn;
    }

    /** As Program::advance(). */
    template <typename Run>
    void advance(Run run)
    {
        lap->program->advance(run);
        hurries &= awaitsMarker();
    }

    /** End the next run by that position. */
    void stopBy(uint64_t end)
    {
        lap->cpu.limit = std::min(lap->cpu.limit.load(), end);
    }

    const Guest &guest;
    bool skipping = false;
    Accesses accesses;
    std::unique_ptr<Lap> lap;

  private:
    /** The region starts on a settled machine, so earlier times are lost. */
    void hurryIfMarked()
    {
        trains = hurries =
            around.waitsAtRegion && !guest.region.warmup && awaitsMarker();
    }

    bool endLap(int status)
    {
        lap->program->finish();
        const uint64_t instructions = position();
        if (status != guest.expected_exit || !counting.loops(instructions)) {
            exitStatus = status;
            counting.finish(instructions);
            done(counting);
            return false;
        }
        if (skipping)
            lap->cpu.endSkipping();
        lap->cpu.space.release();
        lap.reset();
        lap = std::make_unique<Lap>(*this, instructions);
        beginLap();
        return true;
    }

    void setSkipping(bool skips) final
    {
        skipping = skips;
        if (!skips)
            lap->cpu.endSkipping();
    }
    void startTiming() final
    {
        // As in gem5, fast-forwarding has warmed only what is outside the
        // core.
        endUntimed();
        hurryIfMarked();
    }
    void startCounting() final
    {
        accesses = {};
        mark(Mark::Begin);
    }
    void keepCounts(uint64_t instructions) final
    {
        endRegion(accesses.of(instructions));
    }

    /** Last, since it calls back as it is made. */
    Counting counting;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_GUEST_FEED_HH__
