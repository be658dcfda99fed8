#ifndef __BUILTIN_EVENTS_ESTIMATE_HH__
#define __BUILTIN_EVENTS_ESTIMATE_HH__

#include "builtin/events/execution.hh"
#include "builtin/events/slices.hh"
#include "builtin/events/thread_tapes.hh"

namespace cryptoguard::builtin
{

/** What the windows of a sampled run say of one machine's whole run. */
class Estimate
{
  public:
    /** The one in hand. */
    struct Window
    {
        uint64_t number = 0;
        /** Where it starts between two refreshes, from 0 to 1. */
        double phase = 0;
        /** For each core: how many instructions a measured one stands for. */
        std::vector<double> weights;
        /** Threads have one weight, as they have one feed. */
        ThreadTapes::Measured threads;
    };

    /** All three outlive this. */
    Estimate(const SharedExecution &execution, TimedMachine &machine,
             const Window &window)
        : execution(execution), machine(machine), window(window),
          cores(execution.feeds.size()), threads(machine.tiles.size())
    {}

    /**
     * A core has come to a mark, within a window or between two.
     *
     * @param position The instructions before it.
     */
    void on(unsigned core, Mark mark, uint64_t cycle, uint64_t position);
    /** For threads, in its place: a core has come to a mark of a window. */
    void onThread(unsigned core, Mark mark, uint64_t cycle);
    /** All of them have. */
    void endThreads();
    /** In a core's last window, whether that was counted or not. */
    double lastCpi(unsigned core) const { return cores[core].cpi; }

    /** @param counted What each core's feed has counted in its regions. */
    Measurement result(const std::vector<Tally> &counted, bool mixed) const;

  private:
    struct Moment
    {
        uint64_t cycle = 0, position = 0;
    };

    struct Core
    {
        bool inRegion = false, inWindow = false;
        Moment lastMark, opened;
        double cpi = 0;
        /** The weighted sums of its open region, and of those that it kept. */
        Tally open, kept;
        /** The last window that it has counted as a sample, from 1. */
        uint64_t lastSample = 0;

        bool measures() const { return inRegion && inWindow; }
    };

    /** One core of a program that has several. */
    struct Member
    {
        uint64_t opened = 0, cycles = 0;
        /** Weighted: how much longer it has taken than at the mean pace. */
        double lag = 0;
    };

    void measure(unsigned core, Figures counts, Moment now);
    void takeShared(bool measured, uint64_t cycle);
    void endSlice();
    /** It adds to each core's figures the overflows that they lack. */
    Figures sharedFigures(std::vector<Figures> &figures) const;
    void chargeOverflows(std::vector<Figures> &figures, Figures &shared) const;

    const SharedExecution &execution;
    TimedMachine &machine;
    const Window &window;
    std::vector<Core> cores;
    std::vector<Member> threads;
    /** What their caches have counted in this window. */
    Tally threadCounts;
    double threadCycles = 0;
    unsigned measuring = 0;
    /** What the cores share: weighted from the windows, and of all the run. */
    SharedRegions<Tally> sampled, whole;
    uint64_t lastCycle = 0, lastExecuted = 0;
    Slices slices;
    /** Since any core began to measure: the shared figures, and the cores'. */
    Tally slice, weighted;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_ESTIMATE_HH__
