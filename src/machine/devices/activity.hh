#ifndef __MACHINE_DEVICES_ACTIVITY_HH__
#define __MACHINE_DEVICES_ACTIVITY_HH__

#include <map>
#include <optional>
#include <string>

#include "machine/devices/hart.hh"
#include "machine/statistics.hh"

namespace cryptoguard
{

/** Books a core's time as work or as idleness, and its interrupts' delays. */
class Activity
{
  public:
    struct Moment
    {
        uint64_t cycle = 0, instructions = 0;
    };

    explicit Activity(const Hart &hart) : hart(hart) {}

    Moment now() const { return {hart.cycles(), hart.retired()}; }

    /** The core has been idle since then. No time is booked twice. */
    void idledSince(Moment from)
    {
        const Moment until = now();
        if (inIdleFunction || from.cycle < bookedTo.cycle)
            from = bookedTo;
        if (until.cycle > from.cycle) {
            endStretch(from.cycle);
            stretch = {until.cycle, 0};
        }
        total.idleCycles += until.cycle - from.cycle;
        total.idleInstructions += until.instructions - from.instructions;
        bookedTo = until;
    }
    void slept(uint64_t cycles) { total.asleep += cycles; }
    /** All is idleness while this is set. */
    void setInIdleFunction(bool inside)
    {
        idledSince(now());
        inIdleFunction = inside;
    }
    bool hasIdled() const { return stretch.has_value(); }
    bool isInIdleFunction() const { return inIdleFunction; }

    void answeredInterrupt(uint64_t raised_at)
    {
        if (stretch)
            stretch->second++;
        if (first)
            delays[hart.cycles() - raised_at]++;
    }

    /** As a Region's effects. */
    void startCounting()
    {
        opened = totals();
        first = first.value_or(opened);
    }
    void keepCounts()
    {
        const Totals closed = totals();
        kept[stats::workCycles] += closed.work() - opened.work();
        kept[stats::idleInstructions] +=
            closed.idleInstructions - opened.idleInstructions;
        kept[stats::idleCycles] += closed.idleCycles - opened.idleCycles;
        kept[stats::sleepCycles] += closed.asleep - opened.asleep;
    }
    /** The cycle in which counting first started. */
    std::optional<uint64_t> began() const
    {
        return first ? std::optional(first->cycles) : std::nullopt;
    }

    std::map<std::string, double> figures()
    {
        const Totals last = totals(), from = first.value_or(last);
        std::map<std::string, double> all = kept;
        all[stats::runCycles] = last.cycles - from.cycles;
        all[stats::runWorkCycles] = last.work() - from.work();
        endStretch(last.cycles);
        all[stats::stretchCycles] = longest.first;
        all[stats::stretchInterrupts] = longest.second;
        for (auto [cycles, count] : delays)
            all[stats::interruptsOf(cycles)] = count;
        return all;
    }

  private:
    struct Totals
    {
        uint64_t cycles = 0, idleCycles = 0, idleInstructions = 0, asleep = 0;

        uint64_t work() const { return cycles - idleCycles; }
    };

    void endStretch(uint64_t cycle)
    {
        if (stretch && first)
            longest = std::max(
                longest, {cycle - std::min(cycle, std::max(stretch->first,
                                                           first->cycles)),
                          stretch->second});
    }

    Totals totals()
    {
        idledSince(now());
        total.cycles = hart.cycles();
        return total;
    }

    const Hart &hart;
    Totals total, opened;
    std::optional<Totals> first;
    Moment bookedTo;
    bool inIdleFunction = false;
    /** The cycle in which it last went to work, and the interrupts since. */
    std::optional<std::pair<uint64_t, uint64_t>> stretch;
    /** The cycles and the interrupts of the longest such stretch. */
    std::pair<uint64_t, uint64_t> longest;
    std::map<std::string, double> kept;
    std::map<uint64_t, uint64_t> delays;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_ACTIVITY_HH__
