#ifndef __BUILTIN_EVENTS_EXECUTION_HH__
#define __BUILTIN_EVENTS_EXECUTION_HH__

#include "builtin/common/metronome.hh"
#include "builtin/events/timed_machine.hh"

namespace cryptoguard::builtin
{

/**
 * One pass over the work of each core, and the machines that it serves. Those
 * have the same caches and the same kind of core. Whatever is not timed goes
 * through one set of tags, and from there to every machine's guard.
 */
class SharedExecution
{
  public:
    /** The work and the specifications outlive this. */
    SharedExecution(const std::vector<const Work *> &work,
                    const std::vector<MachineSpec> &specs, bool sampled);

    /** It gives the progress of the core that is furthest behind. */
    Poller poller(const Poll &should_stop) const;

    /** The cores skip and fast-forward abreast, to their timing or so far. */
    void prepare(Poller &poll, uint64_t until = ~uint64_t(0));
    /** Give the guards what has left the caches. */
    void flush();
    /** A guard takes many at a time, while the host's caches hold its state.
     */
    void flushIfFull()
    {
        if (caches.traffic.size() >= 4096)
            flush();
    }
    /** Null unless its one feed is a program on all the cores. */
    Team *team() const { return feeds[0]->team(); }
    /** The instructions that all cores have got through. */
    uint64_t executed() const;
    /** Those since this was last called, which flush() does. */
    uint64_t takeUntimed()
    {
        const uint64_t all = executed();
        return all - std::exchange(flushedAt, all);
    }

    /**
     * Calls act(machine, its number) for each that is left. One that fails in
     * that is dropped.
     *
     * @throws Failure if none is left.
     */
    template <typename Act>
    void forEachMachine(Act act)
    {
        for (size_t i = 0; i < machines.size(); i++) {
            try {
                if (isServed[i])
                    act(*machines[i], i);
            } catch (...) {
                drop(i, currentFailure());
            }
        }
    }

    void keepOnly(size_t machine)
    {
        isServed.assign(isServed.size(), false);
        isServed[machine] = true;
    }

    /** From the figures of each core's regions, and those that they share. */
    Measurement measurementOf(std::vector<Figures> cores, Tally shared) const;

    HostMemory memory;
    WarmCaches caches;
    std::vector<std::unique_ptr<TimedMachine>> machines;
    /** Why each has failed, if it has. */
    std::vector<Tally> fates;
    std::vector<std::unique_ptr<Feed>> feeds;
    /** Told of each mark that is passed with no timing. */
    std::function<void(unsigned core, const Instruction &)> onMark;

  private:
    void addFeed(const Work &work, const MachineSpec &spec, bool has_others,
                 bool sampled);
    void drop(size_t machine, const Failure &why);

    std::vector<bool> isServed;
    uint64_t flushedAt = 0;
    std::shared_ptr<FramePool> frames;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_EXECUTION_HH__
