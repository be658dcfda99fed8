#include "builtin/riscv/program.hh"
#include "builtin/riscv/stepper.hh"

namespace cryptoguard::builtin
{

namespace
{

/** Instructions that are skipped at once, before the host looks up. */
constexpr uint64_t SkippedAtOnce = 1 << 20;
/** And those that warm the caches, alone or abreast of other cores. */
constexpr uint64_t WarmedAlone = 1 << 14, WarmedAbreast = 1 << 10;

class ProgramFeed final : public Feed, private Counted
{
  public:
    ProgramFeed(const Guest &guest, FeedContext around)
        : Feed(guest.region, std::move(around)), guest(guest),
          counting(guest.region, *this)
    {
        lap = std::make_unique<Lap>(*this, 0);
        if (!guest.region.timedFrom())
            hurryIfMarked();
    }

    uint64_t position() const override
    {
        return lap ? lap->cpu.instructions : 0;
    }

    double shareCounted() const override
    {
        return counting.shareDone(position());
    }

    void postpone(uint64_t skip, uint64_t fast_forward,
                  uint64_t warmup) override
    {
        counting.postpone(skip, fast_forward, warmup);
    }

    bool awaitsMarker() const override
    {
        return guest.has_markers && !counting.marked();
    }

    Run wrongPath(bool corrected) override
    {
        buffer.clear();
        const Accesses before = accesses;
        lap->stepper.runWrongPath(corrected);
        // Each machine follows a kept path, so its fetches are no one's own.
        if (!detours.empty())
            accesses = before;
        return {buffer.data(), buffer.data() + buffer.size()};
    }

    void keepWrongPath() override
    {
        detours.push_back(lap->stepper.leave());
        // Its start decides whether the right path must fetch its line again.
        wrongPath(false);
    }
    void recallWrongPath(size_t number) override
    {
        lap->stepper.follow(detours[number]);
    }
    void forgetWrongPaths() override
    {
        detours.clear();
        // Nothing may depend on the machine that played last.
        lap->stepper.follow({});
    }

  private:
    /** The region starts on a settled machine, so earlier times are lost. */
    void hurryIfMarked()
    {
        trains = hurries =
            around.waitsAtRegion && !guest.region.warmup && awaitsMarker();
    }

    std::optional<uint32_t> run()
    {
        Interpreter &cpu = lap->cpu;
        auto stop_by = [&](uint64_t end) {
            cpu.limit = std::min(cpu.limit.load(), end);
        };
        stop_by(position() + SkippedAtOnce);
        if (skipping)
            return cpu.skip();
        if (isTimed())
            return lap->stepper.run();
        warmUp();
        stop_by(position() + (around.runsOn ? WarmedAbreast : WarmedAlone));
        stop_by(forwarding.value_or(cpu.limit));
        return lap->stepper.warm(around.caches, around.number, trains);
    }

    /** One run of the program, from its start to its end. */
    struct Lap
    {
        Lap(ProgramFeed &feed, uint64_t instructions)
            : cpu(feed.around.memory, feed.around.written, feed.around.frames),
              program(load(feed)),
              stepper(cpu, feed.predictor, feed.around.core, feed.buffer,
                      feed.accesses)
        {
            cpu.instructions = instructions;
            // Cores that skip take turns at new frames, as they do in gem5.
            cpu.space.onGrowth = [this, &feed](uint64_t) {
                if (feed.skipping)
                    cpu.limit = 0;
            };
        }

        std::unique_ptr<Program> load(ProgramFeed &feed)
        {
            cpu.space.onMapping = feed.around.onMapping;
            return feed.guest.load(cpu, feed.counting, nullptr);
        }

        Interpreter cpu;
        const std::unique_ptr<Program> program;
        Stepper stepper;
    };

    bool produce() override
    {
        Interpreter &cpu = lap->cpu;
        lap->stepper.finishFault();
        if (const std::optional<int> status = lap->program->exitStatus())
            return endLap(*status);
        counting.advanceTo(cpu.instructions);
        if (counting.full()) {
            done(counting);
            if (!around.runsOn) {
                lap->program->finish();
                return false;
            }
        }
        lap->program->advance([this] { return run(); });
        hurries &= awaitsMarker();
        return true;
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
        detours.assign(detours.size(), {});
        lap = std::make_unique<Lap>(*this, instructions);
        return true;
    }

    void setSkipping(bool skips) override
    {
        skipping = skips;
        if (!skips)
            lap->cpu.endSkipping();
    }
    void startTiming() override
    {
        // As in gem5, fast-forwarding has warmed only what is outside the
        // core.
        endUntimed();
        hurryIfMarked();
    }
    void startCounting() override
    {
        accesses = {};
        mark(Mark::Begin);
    }
    void keepCounts(uint64_t instructions) override
    {
        endRegion(accesses.of(instructions));
    }

    const Guest &guest;
    bool skipping = false;
    Accesses accesses;
    BranchPredictor predictor;
    std::vector<Stepper::Detour> detours;
    std::unique_ptr<Lap> lap;
    /** Last, since it calls back as it is made. */
    Counting counting;
};

} // anonymous namespace

std::unique_ptr<Feed>
Guest::makeFeed(FeedContext around) const
{
    return std::make_unique<ProgramFeed>(*this, std::move(around));
}

} // namespace cryptoguard::builtin
