#include "builtin/common/team.hh"
#include "builtin/process/process.hh"
#include "builtin/riscv/guest_feed.hh"
#include "builtin/riscv/spinning.hh"

namespace cryptoguard::builtin
{

namespace
{

/** With no host, a core runs for so many cycles, and then the next does. */
constexpr uint64_t SkippedTurn = 1 << 12, WarmedTurn = 1 << 10;
/**
 * It goes on for up to so many more while it holds a lock. The others would
 * otherwise wait for as long as the turns happen to be.
 */
constexpr uint64_t LockedTurn = 1 << 10;
constexpr size_t MostLocks = 4;
/** So many instructions after an atomic, it is first asked if it spins. */
constexpr uint64_t FirstLook = 16;
/** The cycles from one look at a spinning thread to the next. */
constexpr uint64_t ShortestSpin = 16, LongestSpin = 256;
/** Nothing but spinning for so many is a deadlock. */
constexpr uint64_t EndlessSpin = uint64_t(1) << 32, WithNoCount = 1 << 12;

/** A program on several cores. docs/threads.md has the rules. */
class ThreadFeed final : public GuestFeed, private Team
{
  public:
    ThreadFeed(const Guest &guest, FeedContext around)
        : GuestFeed(guest, std::move(around))
    {
        for (unsigned number = 0; number < guest.cores; number++)
            cores.emplace_back(*this, number);
        beginLap();
    }

    Team *team() override { return this; }

  private:
    struct Core final : Stream
    {
        Core(ThreadFeed &feed, unsigned number) : feed(feed), number(number) {}

        Run next() override { return feed.nextOf(*this); }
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

        /** After a run. A wait often follows an atomic, and stores nothing. */
        void suspect(bool has_stored)
        {
            const bool is_at_order = stepper->isAtOrder;
            isSuspect =
                !has_stored || (!is_at_order && stride <= 2 * FirstLook);
            stride =
                is_at_order ? FirstLook : std::min(2 * stride, WarmedTurn);
        }

        Run run() const { return {out.data(), out.data() + out.size()}; }

        ThreadFeed &feed;
        const unsigned number;
        Stepper::Lasting lasting;
        std::optional<Stepper> stepper;
        std::vector<Instruction> out;
        /** How far it is, while there is no host. */
        uint64_t clock = 0;
        /** Whether it may be spinning, and for how many cycles it has. */
        bool isSuspect = false;
        uint64_t spun = 0;
        /** How many instructions it runs before it is looked at again. */
        uint64_t stride = FirstLook;
        std::vector<Extent> locks;
    };

    Process &process() { return static_cast<Process &>(*lap->program); }

    void beginLap() override
    {
        for (Core &core : cores) {
            core.stepper.emplace(lap->cpu, core.lasting, around.core, core.out,
                                 accesses);
            core.locks.clear();
        }
        process().system.threads.onBusy = [this](unsigned core) {
            wake(core);
        };
        wake(0);
    }

    void wake(unsigned number)
    {
        Core &core = cores[number];
        core.clock = std::max(core.clock, now);
        if (host && &core != current)
            host->wake(number);
    }

    Stream &streamOf(unsigned core) override { return cores[core]; }
    uint64_t cycle() const override { return now; }

    unsigned working() override
    {
        return std::count_if(cores.begin(), cores.end(), [this](Core &core) {
            return process().system.threads.on(core.number) && !core.spun;
        });
    }

    void runOn(Host &given) override
    {
        host = &given;
        timedFrom = now;
    }

    bool goesOn()
    {
        ended = ended || !catchUp();
        return !ended;
    }

    /** Returns false if the core has no thread. */
    bool enter(Core &core)
    {
        return process().enter(core.number, now * around.cycle.count / 1000);
    }

    /** Returns for how many cycles its thread spins. It may then give way. */
    uint64_t letSpin(Core &core, uint64_t instructions)
    {
        const Spin found =
            core.isSuspect ? spin(lap->cpu, instructions) : Spin();
        core.spun = found.instructions ? core.spun + found.instructions : 0;
        if (!found.instructions)
            return 0;
        Threads &threads = process().system.threads;
        threads.yield(*threads.on(core.number));
        if (std::exchange(idleAt, position()) != position() ||
            threads.awaitsATime() || working())
            idleFor = 0;
        idleFor += found.instructions * (found.counts ? 1 : WithNoCount);
        if (idleFor > EndlessSpin) {
            process().leave();
            throw process().system.deadlock();
        }
        return found.instructions;
    }

    /** One run, which the core is told of. */
    void describe(Core &core)
    {
        const uint64_t stores = accesses.stores;
        advance([&] {
            return core.stepper->run(
                std::min(core.stride, Stepper::LongestRun));
        });
        core.suspect(stores != accesses.stores);
    }

    Run nextOf(Core &core)
    {
        current = &core;
        now = timedFrom + host->nextCycle();
        core.out.clear();
        core.stepper->finishFault();
        while (core.out.empty() && goesOn() && enter(core)) {
            const uint64_t look =
                std::clamp(core.spun / 16, ShortestSpin, LongestSpin);
            if (const uint64_t cycles = letSpin(core, look))
                core.out.push_back(Instruction::hold(cycles));
            else
                describe(core);
        }
        warmUp();
        return core.run();
    }

    Core &furthestBehind()
    {
        const Threads &threads = process().system.threads;
        const auto order = [&](const Core &core) {
            return threads.on(core.number) ? core.clock : Wait::Never;
        };
        const auto last = std::min_element(
            cores.begin(), cores.end(),
            [&](const Core &a, const Core &b) { return order(a) < order(b); });
        if (last->clock > now && !working())
            vainCycles += last->clock - now;
        now = std::max(now, last->clock);
        return *last;
    }

    /** A core has its turn until then, or goes on with it if it has a lock. */
    Core &whoseTurn(uint64_t length)
    {
        const bool stays =
            current && process().system.threads.on(current->number) &&
            current->clock < turnEnd + LockedTurn * !current->locks.empty();
        if (!stays) {
            current = &furthestBehind();
            current->locks.clear();
            turnEnd = current->clock + length;
        }
        return *current;
    }

    /** After a run. Returns the locks that it has freed. */
    std::vector<Address> followLocks(Core &core)
    {
        std::vector<Address> freed;
        std::vector<Extent> &locks = core.locks;
        if (const auto claimed = std::exchange(lap->cpu.claimed, std::nullopt))
            locks.push_back(*claimed);
        for (auto lock = locks.begin(); lock != locks.end();) {
            uint64_t word = 0;
            std::memcpy(&word, around.memory.at(lock->address),
                        lock->size.count);
            if (!word)
                freed.push_back(lock->address);
            lock = word && locks.size() <= MostLocks ? lock + 1
                                                     : locks.erase(lock);
        }
        return freed;
    }

    std::optional<Turn> takeTurn() override
    {
        if (!goesOn() || !buffer.empty())
            return std::nullopt;
        Core &core = whoseTurn(1);
        core.out.clear();
        core.stepper->finishFault();
        enter(core);
        const uint64_t from = position(),
                       spun = letSpin(core, 2 * ShortestSpin);
        if (spun)
            core.locks.clear();
        else
            describe(core);
        Turn turn{core.number, core.run(), position() - from, {}, {}};
        core.clock += spun + turn.work;
        if (lap->cpu.claimed)
            turn.takes = lap->cpu.claimed->address;
        turn.gives = followLocks(core);
        return turn;
    }

    std::optional<uint32_t> passUntimed(Core &core)
    {
        if (skipping) {
            stopBy(position() + SkippedTurn);
            return lap->cpu.skip();
        }
        stopBy(forwarding.value_or(lap->cpu.limit));
        return core.stepper->warm(around.caches, core.number, trains,
                                  position() + core.stride);
    }

    /** About one turn, with no timing. */
    bool produce() override
    {
        const uint64_t length = skipping ? SkippedTurn : WarmedTurn,
                       end = std::min(position() + length,
                                      forwarding.value_or(Wait::Never));
        do {
            if (!catchUp())
                return false;
            if (isTimed() || !buffer.empty())
                break;
            Core &core = whoseTurn(length);
            enter(core);
            if (letSpin(core, 2 * ShortestSpin)) {
                core.clock = std::max(core.clock + 1, turnEnd);
                core.locks.clear();
                break;
            }
            const uint64_t from = position(), stores = accesses.stores;
            advance([&] { return passUntimed(core); });
            core.clock += position() - from;
            followLocks(core);
            core.suspect(stores != accesses.stores);
            core.stepper->isAtOrder = false;
        } while (position() < end);
        return true;
    }

    std::deque<Core> cores;
    Host *host = nullptr;
    Core *current = nullptr;
    /** These three are cycles. */
    uint64_t now = 0, turnEnd = 0, timedFrom = 0;
    /** The position at the last spin, and how long all have spun there. */
    uint64_t idleAt = 0, idleFor = 0;
};

} // anonymous namespace

std::unique_ptr<Feed>
LinuxGuest::makeFeed(FeedContext around) const
{
    if (cores == 1)
        return Guest::makeFeed(std::move(around));
    return std::make_unique<ThreadFeed>(*this, std::move(around));
}

} // namespace cryptoguard::builtin
