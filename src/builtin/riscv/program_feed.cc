#include "builtin/riscv/program.hh"
#include "builtin/riscv/stepper.hh"

namespace cryptoguard::builtin
{

namespace
{

/** Instructions that are skipped at once, before the host looks up. */
constexpr uint64_t SkippedAtOnce = 1 << 20;

class ProgramFeed final : public Feed, private Counted
{
  public:
    ProgramFeed(const Guest &guest, FeedContext around)
        : Feed(guest.region, std::move(around)), guest(guest),
          counting(guest.region, *this)
    {
        lap = std::make_unique<Lap>(*this, 0);
    }

    uint64_t position() const override { return lap->cpu.instructions; }

    bool awaitsMarker() const override
    {
        return guest.has_markers && !counting.marked();
    }

    Run wrongPath(bool corrected) override
    {
        buffer.clear();
        lap->stepper.runWrongPath(corrected);
        return {buffer.data(), buffer.data() + buffer.size()};
    }

  private:
    /** One run of the program, from its start to its end. */
    struct Lap
    {
        Lap(ProgramFeed &feed, uint64_t instructions)
            : cpu(feed.around.memory, feed.around.written, feed.around.frames),
              program(feed.guest.load(cpu, feed.counting, nullptr)),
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
        lap->program->advance([&] {
            cpu.limit = std::min(cpu.limit.load(), position() + SkippedAtOnce);
            return skipping ? cpu.skip() : lap->stepper.run();
        });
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
        // As in gem5, fast-forwarding warms only what lies outside the core.
        predictor = {};
        endUntimed();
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
