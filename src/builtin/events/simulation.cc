#include "builtin/events/simulation.hh"

#include "builtin/events/execution.hh"
#include "builtin/events/slices.hh"

namespace cryptoguard::builtin
{

namespace
{

/** Times one machine from where its feeds stand, and counts its regions. */
class WholeRun
{
  public:
    WholeRun(SharedExecution &execution, TimedMachine &machine)
        : execution(execution), feeds(execution.feeds), machine(machine),
          cores(feeds.size()), unfinished(feeds.size()),
          sliceEnd(machine.keepsTimeline ? Ticks() : Never)
    {}

    Measurement run(Poller &poll)
    {
        machine.onMark = [this](unsigned core, Mark mark, uint64_t cycle) {
            on(core, mark, cycle);
        };
        machine.copyTagsOf(execution.caches);
        Team *const team = execution.team();
        for (size_t core = 0; core < machine.tiles.size(); core++)
            machine.tiles[core].start(team ? team->streamOf(core)
                                           : *feeds[core]);
        if (team) {
            team->runOn(machine);
            execution.onMark = [this](unsigned, const Instruction &mark) {
                on(0, Mark(mark.address), machine.nextCycle());
                for (CoreProfile *profile : machine.profiles)
                    profile->on(Mark(mark.address));
            };
        }
        machine.caches.memory.startClocks(machine.now);
        while (unfinished) {
            poll();
            if (machine.now >= sliceEnd)
                endStretch(std::max(lastMark, machine.now / machine.period));
            if (!machine.step())
                startRegions();
        }
        machine.caches.memory.forEachGuard(std::mem_fn(&CheckedGuard::dump));
        std::vector<Figures> figures;
        for (const Core &core : cores)
            figures.push_back(core.tally.measurement().figures);
        Measurement result =
            execution.measurementOf(std::move(figures), shared.kept);
        result.timeline = slices.kept();
        machine.addProfile(result);
        return result;
    }

  private:
    struct Core
    {
        /** The sums of its regions. */
        Tally tally;
        uint64_t countingFrom = 0;
    };

    /** All is idle, so each core has come to its region or to its end. */
    void startRegions()
    {
        for (size_t core = 0; core < feeds.size(); core++) {
            // Its whole run counts, so the others should have run beside it.
            if (feeds[core]->awaitsMarker())
                throw unmarked(core);
        }
        if (machine.now.count)
            machine.now = machine.caches.memory.settle(machine.now);
        bool any = false;
        for (size_t core = 0; core < feeds.size(); core++) {
            if (!feeds[core]->waits())
                continue;
            any = true;
            feeds[core]->release(machine.nextCycle());
            machine.tiles[core].start(*feeds[core]);
        }
        if (!any)
            throw std::logic_error("every core waits, and nothing is due");
    }

    void endStretch(uint64_t cycle)
    {
        const uint64_t executed = execution.executed();
        Figures stretch = machine.caches.takeFigures(machine.now);
        stretch[stats::sharedCycles] = cycle - std::exchange(lastMark, cycle);
        stretch[stats::sharedInstructions] =
            executed - std::exchange(lastExecuted, executed);
        shared.add(stretch);
        if (!machine.keepsTimeline)
            return;
        slices.add(stretch);
        const uint64_t counted = cycle - firstBegin.value_or(cycle);
        sliceEnd = machine.period * (cycle + sliceCycles(counted));
    }

    void on(unsigned core, Mark mark, uint64_t cycle)
    {
        if (mark == Mark::Done) {
            unfinished--;
            return;
        }
        endStretch(cycle);
        Core &own = cores[core];
        // Threads have one feed, and so one region, for all the cores.
        Tally counts;
        for (size_t tile = core; tile < machine.tiles.size();
             tile += feeds.size())
            counts.add(machine.tiles[tile].takeCounts());
        if (mark == Mark::Begin) {
            own.countingFrom = cycle;
            firstBegin = firstBegin.value_or(cycle);
            slices.begin(core);
            return shared.begin(core);
        }
        slices.keep(core);
        shared.keep(core);
        own.tally.add({{stats::cycles, cycle - own.countingFrom}});
        own.tally.add(feeds[core]->takeRegion());
        own.tally.add(counts);
    }

    SharedExecution &execution;
    const std::vector<std::unique_ptr<Feed>> &feeds;
    TimedMachine &machine;
    std::vector<Core> cores;
    size_t unfinished;
    SharedRegions<Tally> shared;
    /** At the last mark: the cycle, and the instructions of all feeds. */
    uint64_t lastMark = 0, lastExecuted = 0;
    Slices slices;
    Ticks sliceEnd;
    std::optional<uint64_t> firstBegin;
};

} // anonymous namespace

Simulation::Simulation(const std::vector<const Work *> &work,
                       std::vector<MachineSpec> given)
    : specs(std::move(given))
{
    try {
        execution = std::make_unique<SharedExecution>(work, specs, false);
    } catch (...) {
        fate.fail(currentFailure());
    }
}

Simulation::~Simulation() = default;

void
Simulation::approach(uint64_t skip, uint64_t fast_forward, uint64_t warmup,
                     uint64_t position, const Poll &should_stop)
{
    try {
        fate.throwIfFailed();
        for (const auto &feed : execution->feeds)
            feed->postpone(skip, fast_forward, warmup);
        Poller poll = execution->poller(should_stop);
        execution->prepare(poll, position);
    } catch (...) {
        fate.fail(currentFailure());
    }
}

Measurement
Simulation::time(size_t chosen, const Poll &should_stop)
{
    try {
        if (execution)
            execution->fates.at(chosen).throwIfFailed();
        fate.throwIfFailed();
        execution->keepOnly(chosen);
        Poller poll = execution->poller(should_stop);
        execution->prepare(poll);
        return WholeRun(*execution, *execution->machines[chosen]).run(poll);
    } catch (...) {
        const Failure failure = currentFailure();
        return {failure.status, failure.what(), 0, {}};
    }
}

} // namespace cryptoguard::builtin
