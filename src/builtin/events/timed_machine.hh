#ifndef __BUILTIN_EVENTS_TIMED_MACHINE_HH__
#define __BUILTIN_EVENTS_TIMED_MACHINE_HH__

#include <deque>

#include "builtin/common/team.hh"
#include "builtin/events/tile.hh"

namespace cryptoguard::builtin
{

inline CpuShape
shapeOf(const MachineSpec &spec, const Work &given)
{
    const Work::Kind work = given.kind();
    CpuShape shape;
    shape.shares = given.cores > 1;
    // An in-order core waits for each miss of a program, whatever its L1s.
    shape.blocking = !spec.cpu.out_of_order &&
                     (work == Work::Kind::Code || spec.cpu.mshrs == 1);
    shape.mshrs = spec.cpu.mshrs;
    shape.window = spec.cpu.window;
    shape.filtersAliases = spec.cpu.filters_aliases;
    shape.hasCaches = work != Work::Kind::Misses;
    shape.width =
        spec.cpu.out_of_order || !shape.hasCaches ? spec.cpu.width : 1;
    shape.line = Bytes(spec.line_bytes);
    return shape;
}

/** The cores of one machine, and the order of all that happens in it. */
class TimedMachine final : public Team::Host, private SharedCaches::Cores
{
  public:
    /**
     * The specification and the guest's bytes outlive this.
     *
     * @param work That of each core.
     */
    TimedMachine(const std::vector<const Work *> &work,
                 const MachineSpec &spec, const HostMemory &guest,
                 bool sampled)
        : period(spec.cycle_ticks), keepsTimeline(spec.keeps_timeline),
          caches(spec, work.size(), guest, sampled, *this)
    {
        for (unsigned core = 0; core < work.size(); core++) {
            tiles.emplace_back(spec, shapeOf(spec, *work[core]), core, caches,
                               [this, core](Mark mark, uint64_t cycle) {
                                   onMark(core, mark, cycle);
                               });
        }
        if (work[0]->cores > 1) {
            std::vector<Cache *> l1s;
            for (Tile &tile : tiles)
                l1s.push_back(&tile.l1s.emplace(WarmCaches::l1sOf(spec)).data);
            caches.shareMemory(spec, l1s);
        }
        for (unsigned core = 0; work[0]->profiled && core < work[0]->cores;
             core++)
            profiles.push_back(
                &tiles[core].profile.emplace(work[0]->imageEnd(), sampled));
    }

    /** While it is idle. */
    void copyTagsOf(const WarmCaches &warm)
    {
        caches.copyTagsOf(warm);
        for (size_t core = 0; core < tiles.size(); core++)
            tiles[core].l1s = warm.cores[core];
    }

    /**
     * In one tick the caches go first, then the cores, and then memory.
     * Returns false if all is idle.
     */
    bool step()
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
            return false;
        now = std::max(now, std::min(due, caches.memory.nextEpoch()));
        if (caches.memory.nextEpoch() <= due)
            caches.memory.endEpoch();
        else if (due < above)
            caches.memory.step();
        else if (cores < caches.next())
            first->advance(cycle);
        else
            caches.step();
        return true;
    }

    uint64_t nextCycle() const override
    {
        return divideUp(now.count, period.count);
    }
    void wake(unsigned core) override
    {
        tiles[core].core->resume(nextCycle());
    }

    /** Give a measurement the mean of the profiles. */
    void addProfile(Measurement &measurement) const
    {
        Profile &mean = measurement.profile;
        for (const auto part :
             {&Profile::code, &Profile::data, &Profile::fetches}) {
            for (const CoreProfile *each : profiles) {
                for (const auto &[address, cycles] : each->kept().*part)
                    (mean.*part)[address] += cycles;
            }
            int64_t left = 0;
            for (auto &[address, cycles] : mean.*part) {
                left += cycles;
                cycles = left / int64_t(profiles.size());
                left %= int64_t(profiles.size());
            }
        }
        if (!profiles.empty())
            mean.frames = profiles[0]->kept().frames;
    }

    const Ticks period;
    const bool keepsTimeline;
    SharedCaches caches;
    std::deque<Tile> tiles;
    /** Of the cores of the first program, if it is profiled. */
    std::vector<CoreProfile *> profiles;
    Ticks now;
    /** For each instruction of any core that is not timed, if that is known.
     */
    double ticksPerInstruction = 0;
    /** All before a mark has retired on that core. */
    std::function<void(unsigned core, Mark, uint64_t cycle)> onMark;

  private:
    void deliver(const SharedCaches::Miss &miss, uint64_t state,
                 uint64_t cycle) override
    {
        tiles[miss.core].deliver(miss, state, cycle);
    }
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_TIMED_MACHINE_HH__
