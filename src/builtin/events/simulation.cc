#include "builtin/events/simulation.hh"

#include <atomic>

#include "builtin/common/metronome.hh"
#include "builtin/events/tile.hh"
#include "machine/regions/shared_regions.hh"

namespace cryptoguard::builtin
{

namespace
{

/** The cores of one machine, and the order of all that happens in it. */
class Simulation final : private SharedCaches::Cores
{
  public:
    Simulation(const std::vector<const Work *> &work, const MachineSpec &spec,
               const Poll &should_stop)
        : spec(spec), shouldStop(should_stop), period(spec.cycle_ticks),
          memory(Bytes(work.front()->memory_bytes)),
          caches(spec, work.size(), memory, *this), unfinished(work.size())
    {
        std::shared_ptr<FramePool> frames;
        for (const Work *each : work) {
            if (!frames && each->kind() == Work::Kind::Code)
                frames =
                    std::make_shared<FramePool>(memory.size.count / PageSize);
        }
        for (const Work *each : work)
            addTile(*each, frames, work.size() > 1);
    }

    Measurement run()
    {
        const Metronome polls([this] { pollIsDue = true; });
        prepare();
        caches.startTiming();
        for (Tile &tile : tiles)
            tile.start();
        while (unfinished) {
            poll();
            step();
        }
        caches.memory.dump();
        return result();
    }

  private:
    void addTile(const Work &work, std::shared_ptr<FramePool> frames,
                 bool has_others)
    {
        const bool trace = work.kind() != Work::Kind::Code;
        CpuShape shape;
        // An in-order core waits for each miss of a program, whatever its L1s.
        shape.blocking =
            !spec.cpu.out_of_order && (!trace || spec.cpu.mshrs == 1);
        shape.mshrs = spec.cpu.mshrs;
        shape.window = spec.cpu.window;
        shape.filtersAliases = spec.cpu.filters_aliases;
        shape.hasCaches = work.kind() != Work::Kind::Misses;
        shape.width =
            spec.cpu.out_of_order || !shape.hasCaches ? spec.cpu.width : 1;
        shape.line = Bytes(spec.line_bytes);

        const unsigned core = tiles.size();
        Tile &tile =
            tiles.emplace_back(spec, shape, core, caches,
                               [this, core](Mark mark, uint64_t cycle) {
                                   on(core, mark, cycle);
                               });
        const FeedContext around{
            memory,
            frames,
            shape,
            !spec.cpu.out_of_order,
            has_others,
            waitsAtRegion(spec.settles, has_others,
                          !trace && caches.memory.hasDram()),
            [this](Extent extent) { caches.memory.functionalWrite(extent); },
            [&tile](const Instruction &in) { tile.warm(in); }};
        tile.feed = work.makeFeed(around);
    }

    /** The cores skip and fast-forward abreast. */
    void prepare()
    {
        std::vector<Feed *> untimed;
        for (Tile &tile : tiles)
            untimed.push_back(tile.feed.get());
        while (!untimed.empty()) {
            poll();
            const auto last = std::min_element(
                untimed.begin(), untimed.end(), [](Feed *a, Feed *b) {
                    return a->position() < b->position();
                });
            if (!(*last)->prepare())
                untimed.erase(last);
        }
    }

    void poll()
    {
        if (pollIsDue.load(std::memory_order_relaxed) &&
            pollIsDue.exchange(false))
            stopIfAsked(shouldStop);
    }

    /** In one tick the caches go first, then the cores, and then memory. */
    void step()
    {
        Cpu *first = nullptr;
        uint64_t cycle = Cpu::Unknown;
        for (Tile &tile : tiles) {
            if (tile.core->next() < cycle)
                cycle = (first = tile.core.get())->next();
        }
        const Ticks cores = first ? period * cycle : Never;
        const Ticks above = std::min(cores, caches.next());
        const Ticks due = std::min(above, caches.memory.next());
        if (due == Never)
            return startRegions();
        now = std::max(now, due);
        if (due < above)
            caches.memory.step();
        else if (cores < caches.next())
            first->advance(cycle);
        else
            caches.step();
    }

    /** All is idle, so each core has come to its region or to its end. */
    void startRegions()
    {
        for (size_t core = 0; core < tiles.size(); core++) {
            // Its whole run counts, so the others should have run beside it.
            if (tiles[core].feed->awaitsMarker())
                throw Failure("unmarked", std::to_string(core));
        }
        if (now.count)
            now = caches.memory.settle(now);
        bool any = false;
        for (Tile &tile : tiles) {
            if (!tile.feed->waits())
                continue;
            any = true;
            tile.feed->release(divideUp(now.count, period.count));
            tile.start();
        }
        if (!any)
            throw std::logic_error("every core waits, and nothing is due");
    }

    void deliver(const SharedCaches::Miss &miss, uint64_t state,
                 uint64_t cycle) override
    {
        tiles[miss.core].deliver(miss, state, cycle);
    }

    void on(unsigned core, Mark mark, uint64_t cycle)
    {
        if (mark == Mark::Done) {
            unfinished--;
            return;
        }
        Figures stretch{
            {stats::sharedCycles, cycle - std::exchange(lastMark, cycle)}};
        uint64_t executed = 0;
        for (const Tile &tile : tiles)
            executed += tile.feed->position();
        stretch[stats::sharedInstructions] =
            executed - std::exchange(lastExecuted, executed);
        stretch.merge(caches.memory.takeCounters());
        shared.add(stretch);
        if (mark == Mark::Begin)
            shared.begin(core);
        else
            shared.keep(core);
    }

    Measurement result()
    {
        Tally total = shared.kept;
        double longest = 0;
        for (size_t i = 0; i < tiles.size(); i++) {
            Figures figures = tiles[i].tally.measurement().figures;
            const Feed &feed = *tiles[i].feed;
            longest = std::max(longest, figures[stats::cycles]);
            if (tiles.size() > 1) {
                figures[stats::cyclesOf(i)] = figures[stats::cycles];
                figures[stats::instructionsOf(i)] =
                    figures[stats::instructions];
            }
            if (feed.exitStatus)
                figures[stats::exitOf(i)] = *feed.exitStatus;
            if (feed.stoppedEarly)
                figures[stats::stoppedEarly] = 1;
            total.add(figures);
        }
        Measurement measurement = total.measurement();
        measurement.figures[stats::cycles] = longest;
        if (tiles.size() == 1) {
            measurement.figures.erase(stats::sharedCycles);
            measurement.figures.erase(stats::sharedInstructions);
        }
        if (measurement.figures.count(stats::stoppedEarly))
            measurement.figures[stats::stoppedEarly] = 1;
        measurement.exit_status = tiles[0].feed->exitStatus.value_or(0);
        return measurement;
    }

    const MachineSpec &spec;
    const Poll &shouldStop;
    const Ticks period;
    HostMemory memory;
    SharedCaches caches;
    std::deque<Tile> tiles;
    size_t unfinished;
    SharedRegions<Tally> shared;
    Ticks now;
    /** At the last mark: the cycle, and the instructions of all feeds. */
    uint64_t lastMark = 0, lastExecuted = 0;
    std::atomic<bool> pollIsDue = true;
};

} // anonymous namespace

Measurement
simulate(const std::vector<const Work *> &work, const MachineSpec &spec,
         const Poll &should_stop)
{
    try {
        require(!work.empty() && work.size() <= MostCores,
                "a machine has from 1 to 64 cores");
        return std::make_unique<Simulation>(work, spec, should_stop)->run();
    } catch (...) {
        const Failure failure = currentFailure();
        return {failure.status, failure.what(), 0, {}};
    }
}

} // namespace cryptoguard::builtin
