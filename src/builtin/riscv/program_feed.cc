#include "builtin/riscv/guest_feed.hh"

namespace cryptoguard::builtin
{

namespace
{

/** Instructions that are skipped at once, before the host looks up. */
constexpr uint64_t SkippedAtOnce = 1 << 20;
/** And those that warm the caches, alone or abreast of other cores. */
constexpr uint64_t WarmedAlone = 1 << 14, WarmedAbreast = 1 << 10;

/** A program on one core. */
class ProgramFeed final : public GuestFeed
{
  public:
    ProgramFeed(const Guest &guest, FeedContext around)
        : GuestFeed(guest, std::move(around))
    {
        beginLap();
    }

    Run wrongPath(bool corrected) override
    {
        return stepper->wrongPath(corrected);
    }
    void keepWrongPath() override { stepper->keepWrongPath(); }
    void recallWrongPath(size_t number) override
    {
        stepper->recallWrongPath(number);
    }
    void forgetWrongPaths() override { stepper->forgetWrongPaths(); }

  private:
    void beginLap() override
    {
        stepper.emplace(lap->cpu, lasting, around.core, buffer, accesses);
        // Cores that skip take turns at new frames, as they do in gem5.
        lap->cpu.space.onGrowth = [this](uint64_t) {
            if (skipping)
                lap->cpu.limit = 0;
        };
    }

    std::optional<uint32_t> run()
    {
        stopBy(position() + SkippedAtOnce);
        if (skipping)
            return lap->cpu.skip();
        if (isTimed())
            return stepper->run();
        warmUp();
        stopBy(position() + (around.runsOn ? WarmedAbreast : WarmedAlone));
        stopBy(forwarding.value_or(lap->cpu.limit));
        return stepper->warm(around.caches, around.number, trains);
    }

    bool produce() override
    {
        stepper->finishFault();
        if (!catchUp())
            return false;
        advance([this] { return run(); });
        return true;
    }

    Stepper::Lasting lasting;
    std::optional<Stepper> stepper;
};

} // anonymous namespace

std::unique_ptr<Feed>
Guest::makeFeed(FeedContext around) const
{
    return std::make_unique<ProgramFeed>(*this, std::move(around));
}

} // namespace cryptoguard::builtin
