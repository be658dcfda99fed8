#include "builtin/events/sampling.hh"

#include <cmath>
#include <random>

#include "builtin/events/estimate.hh"

namespace cryptoguard::builtin
{

namespace
{

// Lengths are in instructions of the slowest core.

/** The parts of a window, as Tape::record() has them. */
constexpr uint64_t Lead = 4000, Measured = 8000;
/** Cores drift apart in a window, and most if they run different work. */
constexpr uint64_t TailAlone = 1000, TailOfCopies = 3000, TailOfAMix = 8000;
/** So many before a window train the branch predictor. */
constexpr uint64_t Training = 30000;
/** Cycles between two windows, in which a core's pipeline runs empty. */
constexpr uint64_t Rest = 4096;
/** Cores that share a cache take turns after so many. */
constexpr uint64_t Turn = 1024;
/**
 * A run's length is not known until it ends. With a period of this times the
 * root of the position, any length has windows that weigh nearly alike.
 */
constexpr double Growth = 64;

/** No core of a mix runs more instructions than this for one of another's. */
constexpr double FastestPace = 32;

class Sampler
{
  public:
    Sampler(SharedExecution &execution, const SamplingSpec &spec,
            bool waits_at_regions)
        : execution(execution), spec(spec), waitsAtRegions(waits_at_regions),
          random(spec.seed), counted(execution.feeds.size()),
          unfinished(execution.feeds.size())
    {
        for (const auto &feed : execution.feeds)
            cores.emplace_back(*feed);
        Team *const team = execution.team();
        for (unsigned core = 0; core < execution.caches.cores.size(); core++)
            tapes.emplace_back(team ? team->streamOf(core) : cores[core].feed);
        if (team) {
            threads.emplace(*team, tapes);
            cores[0].pace = double(tapes.size());
        }
        estimates.resize(execution.machines.size());
        execution.forEachMachine(
            [this](TimedMachine &machine, size_t i) { adopt(machine, i); });
    }

    std::vector<Measurement> run(Poller &poll)
    {
        execution.prepare(poll);
        comeToRegions(poll);
        execution.onMark = [this](unsigned core, const Instruction &mark) {
            note(core, Mark(mark.address));
            announce(core, mark);
        };
        for (Core &core : cores)
            core.periodStart = core.feed.position();
        for (uint64_t position = 0; unfinished;)
            position += runPeriod(position, poll);

        std::vector<Measurement> results(estimates.size());
        execution.forEachMachine([&](TimedMachine &machine, size_t i) {
            machine.caches.memory.forEachGuard(
                std::mem_fn(&CheckedGuard::dump));
            results[i] = estimates[i]->result(counted, spec.mixed);
        });
        return results;
    }

  private:
    /** A feed, and so one core, or all that have a program's threads. */
    struct Core
    {
        explicit Core(Feed &feed) : feed(feed) {}

        uint64_t paced(uint64_t count) const { return count * pace; }
        bool isReady() const
        {
            return feed.isSpent() || (hasBegun && !feed.awaitsMarker());
        }

        Feed &feed;
        uint64_t periodStart = 0;
        double pace = 1, cpi = 0;
        bool hasBegun = false, inRegion = false, awaited = false;
    };

    void adopt(TimedMachine &machine, size_t number)
    {
        estimates[number] =
            std::make_unique<Estimate>(execution, machine, window);
        machine.caches.mayLeave = &leaving;
        for (size_t core = 0; core < tapes.size(); core++)
            machine.tiles[core].start(threads ? threads->sourceOf(core)
                                              : tapes[core]);
        machine.onMark = [this, number](unsigned core, Mark mark,
                                        uint64_t cycle) {
            if (threads)
                estimates[number]->onThread(core, mark, cycle);
            else
                estimates[number]->on(core, mark, cycle,
                                      tapes[core].takeMark());
        };
    }

    /** A mark, as far as no machine is concerned. */
    void note(unsigned core, Mark mark)
    {
        cores[core].hasBegun |= mark == Mark::Begin;
        if (mark == Mark::Begin || mark == Mark::End)
            cores[core].inRegion = mark == Mark::Begin;
        unfinished -= mark == Mark::Done;
        if (mark == Mark::End && cores[core].awaited)
            throw unmarked(core);
        if (mark == Mark::End)
            counted[core].add(cores[core].feed.takeRegion());
    }

    /** To each machine, one that lies between windows. */
    void announce(unsigned core, const Instruction &mark)
    {
        execution.flush();
        execution.forEachMachine([&](TimedMachine &machine, size_t i) {
            estimates[i]->on(core, Mark(mark.address), 0, mark.pc);
            for (CoreProfile *profile : machine.profiles) {
                if (!core)
                    profile->on(Mark(mark.address));
            }
        });
    }

    /** No region opens until then, or it would count another's start-up. */
    void comeToRegions(Poller &poll)
    {
        std::vector<std::pair<unsigned, Instruction>> held;
        execution.onMark = [&](unsigned core, const Instruction &mark) {
            note(core, Mark(mark.address));
            held.emplace_back(core, mark);
        };
        const auto is_ready = std::mem_fn(&Core::isReady);
        while (waitsAtRegions
                   ? !std::all_of(cores.begin(), cores.end(), is_ready)
                   : std::none_of(cores.begin(), cores.end(), is_ready)) {
            for (Core &core : cores) {
                if (core.isReady())
                    continue;
                core.awaited = core.feed.awaitsMarker();
                core.feed.forward(core.feed.position() + Turn, false);
                core.awaited = false;
            }
            poll();
            execution.flushIfFull();
        }
        for (const auto &[core, mark] : held)
            announce(core, mark);
    }

    /** It has one window, at a random place. Returns its length. */
    uint64_t runPeriod(uint64_t position, Poller &poll)
    {
        const uint64_t tail = spec.mixed         ? TailOfAMix
                              : tapes.size() > 1 ? TailOfCopies
                                                 : TailAlone,
                       least = Lead + Measured + tail;
        const uint64_t period = std::max<uint64_t>(
            least, spec.period ? spec.period : Growth * std::sqrt(position));
        const uint64_t start = random() % (period - least + 1);
        forward(start - std::min(start, Training), false, poll);
        forward(start, true, poll);
        if (!unfinished)
            return period;

        execution.flush();
        if (!record(period, tail)) {
            passWindow();
            ejectTapes();
            return period;
        }
        window.number++;
        window.phase = std::ldexp(random() >> 11, -53);
        execution.forEachMachine([this](TimedMachine &machine, size_t) {
            machine.copyTagsOf(execution.caches);
        });
        passWindow();
        leaving.clear();
        for (const auto &each : std::exchange(execution.caches.traffic, {})) {
            if (each.write)
                leaving.insert(each.extent.address.value);
        }
        execution.forEachMachine([&](TimedMachine &machine, size_t i) {
            play(machine, poll);
            if (threads)
                estimates[i]->endThreads();
            machine.ticksPerInstruction = paceOf(machine, *estimates[i]);
        });
        execution.takeUntimed();
        ejectTapes();
        if (spec.mixed && estimates.front())
            setPaces();
        return period;
    }

    /** Returns false if there is nothing to measure in the window. */
    bool record(uint64_t period, uint64_t tail)
    {
        window.weights.clear();
        for (size_t i = 0; i < cores.size(); i++) {
            Core &core = cores[i];
            uint64_t measured = core.paced(Measured), taken = 0;
            if (threads) {
                // A window is the likelier to start, the more threads work.
                measured =
                    Measured * std::max(1u, execution.team()->working());
                const uint64_t scale = core.inRegion;
                window.threads = threads->record(
                    scale * Lead, scale * Measured, scale * tail);
            } else {
                taken = tapes[i].record(core.feed, core.paced(Lead), measured,
                                        core.paced(tail));
            }
            const uint64_t from = core.periodStart;
            core.periodStart =
                std::max(from + core.paced(period), core.feed.position());
            window.weights.push_back(double(core.periodStart - from) /
                                     std::max(taken, measured));
        }
        return !threads || (window.threads.cycles && window.threads.allWork());
    }

    void ejectTapes()
    {
        for (Tape &tape : tapes)
            tape.eject();
        for (unsigned core = 0; core < cores.size(); core++) {
            for (const Instruction &mark : tapes[core].marks)
                note(core, Mark(mark.address));
        }
    }

    /** The cores go abreast, to so far into their periods. */
    void forward(uint64_t count, bool training, Poller &poll)
    {
        for (bool any = true; any && unfinished;) {
            any = false;
            for (Core &core : cores) {
                Feed &feed = core.feed;
                uint64_t end = core.periodStart + core.paced(count);
                if (cores.size() > 1)
                    end = std::min(end, feed.position() + core.paced(Turn));
                while (feed.position() < end && !feed.isSpent()) {
                    any = true;
                    feed.forward(end, training);
                    execution.flushIfFull();
                    poll();
                }
            }
        }
    }

    void play(TimedMachine &machine, Poller &poll)
    {
        // A refresh then falls in the same windows for every machine, as far
        // as their speeds allow, and in its true share of them.
        machine.now = machine.caches.memory.atPhase(
            window.phase, machine.now + machine.period * Rest);
        for (size_t core = 0; core < tapes.size(); core++) {
            tapes[core].rewind();
            machine.wake(core);
        }
        for (CoreProfile *profile : machine.profiles)
            profile->weight = window.weights[0];
        machine.caches.memory.startClocks(machine.now);
        while (machine.step())
            poll();
        machine.caches.memory.stopClocks();
        machine.caches.memory.forEachGuard(
            std::mem_fn(&CheckedGuard::endWindow));
    }

    /** Until the next window, a scheme sees time pass as in the last. */
    double paceOf(const TimedMachine &machine, const Estimate &estimate) const
    {
        double ipc = 0;
        for (unsigned core = 0; core < cores.size(); core++) {
            if (estimate.lastCpi(core) && !cores[core].feed.isSpent())
                ipc += 1 / estimate.lastCpi(core);
        }
        return ipc ? double(machine.period.count) / ipc : 0;
    }

    /** The shared tags go through it. Each guard has its own traffic there. */
    void passWindow()
    {
        constexpr size_t Turns = 16;
        for (size_t turn = 0; turn < Turns; turn++) {
            for (unsigned core = 0; core < tapes.size(); core++) {
                const auto &all = tapes[core].instructions;
                const size_t end = all.size() * (turn + 1) / Turns;
                for (size_t at = all.size() * turn / Turns; at < end; at++)
                    execution.caches.take(core, all[at]);
            }
        }
    }

    void setPaces()
    {
        double slowest = 0;
        for (unsigned i = 0; i < cores.size(); i++) {
            Core &core = cores[i];
            const double last = estimates.front()->lastCpi(i);
            core.cpi = core.cpi ? (3 * core.cpi + last) / 4 : last;
            if (!core.feed.isSpent())
                slowest = std::max(slowest, core.cpi);
        }
        for (Core &core : cores) {
            if (core.cpi)
                core.pace = std::clamp(slowest / core.cpi, 1.0, FastestPace);
        }
    }

    SharedExecution &execution;
    const SamplingSpec spec;
    const bool waitsAtRegions;
    std::mt19937_64 random;
    std::deque<Core> cores;
    /** For each core. */
    std::deque<Tape> tapes;
    std::optional<ThreadTapes> threads;
    /** What each core's feed has counted. */
    std::vector<Tally> counted;
    size_t unfinished;
    Estimate::Window window;
    /**
     * The lines that the shared tags write back in it. A wrong path pushes out
     * more, but those are still dirty there, and would be written twice.
     */
    std::unordered_set<uint64_t> leaving;
    std::vector<std::unique_ptr<Estimate>> estimates;
};

} // anonymous namespace

std::vector<Measurement>
sample(const std::vector<const Work *> &work,
       const std::vector<MachineSpec> &specs, const SamplingSpec &sampling,
       const Poll &should_stop)
{
    std::unique_ptr<SharedExecution> execution;
    std::vector<Measurement> results;
    try {
        execution = std::make_unique<SharedExecution>(work, specs, true);
        Poller poll = execution->poller(should_stop);
        results = Sampler(*execution, sampling, specs[0].settles).run(poll);
    } catch (...) {
        const Failure failure = currentFailure();
        results.assign(specs.size(), {failure.status, failure.what(), 0, {}});
    }
    for (size_t i = 0; execution && i < specs.size(); i++) {
        if (execution->fates[i].failed())
            results[i] = execution->fates[i].measurement();
    }
    return results;
}

} // namespace cryptoguard::builtin
