#include "builtin/events/estimate.hh"

#include <numeric>

namespace cryptoguard::builtin
{

namespace
{

/** Figures of its own, which no result has. */
const std::string OverflowSteps = "overflowSteps";

std::string
overflowStepsOf(unsigned group)
{
    return OverflowSteps + std::to_string(group);
}

Figures
scaled(Figures figures, double factor)
{
    for (auto &[name, value] : figures)
        value *= isMaximum(name) ? 1 : factor;
    return figures;
}

/** Those that a guard counts between windows too. */
bool
isCountedThroughout(const std::string &name)
{
    const std::vector<Counter> &declared = allCounters();
    return name.rfind("reencryption", 0) == 0 ||
           name == stats::sharedInstructions ||
           std::any_of(declared.begin(), declared.end(),
                       [&](const Counter &each) { return each.name == name; });
}

double
longestOf(const std::vector<Figures> &cores)
{
    double longest = 0;
    for (const Figures &each : cores)
        longest = std::max(longest, each.at(stats::cycles));
    return longest;
}

/**
 * Copies differ in a window mostly by chance, and the longest would be the
 * unluckiest. So each keeps only as much of its distance from their mean as
 * the groups agree on.
 */
void
drawTogether(std::vector<Figures> &cores)
{
    std::array<double, stats::Groups> means{};
    for (unsigned core = 0; core < cores.size(); core++) {
        for (unsigned group = 0; group < stats::Groups; group++)
            means[group] +=
                cores[core][stats::groupOf(core, group)] / cores.size();
    }
    double seen = 0, noise = 0;
    for (unsigned core = 0; core < cores.size(); core++) {
        double distance = 0;
        for (unsigned group = 0; group < stats::Groups; group++) {
            const double own =
                cores[core][stats::groupOf(core, group)] - means[group];
            distance += own;
            noise += own * own;
        }
        seen += distance * distance;
    }
    // Chance alone seldom makes the first three times the second.
    const double kept = seen > 3 * noise ? 1 - noise / seen : 0;
    for (unsigned core = 0; core < cores.size(); core++) {
        double &cycles = cores[core][stats::cycles] = 0;
        for (unsigned group = 0; group < stats::Groups; group++) {
            double &own = cores[core][stats::groupOf(core, group)];
            cycles += own = means[group] + kept * (own - means[group]);
        }
    }
}

} // anonymous namespace

void
Estimate::on(unsigned core, Mark mark, uint64_t cycle, uint64_t position)
{
    if (mark == Mark::Done)
        return;
    Core &own = cores[core];
    const bool was = own.measures(), any_was = measuring;
    Figures counts = machine.tiles[core].takeCounts();
    if (was)
        measure(core, std::move(counts), {cycle, position});
    own.lastMark = {cycle, position};

    const bool of_region = mark == Mark::Begin || mark == Mark::End;
    (of_region ? own.inRegion : own.inWindow) =
        mark == Mark::Begin || mark == Mark::Open;
    measuring += own.measures() - was;
    if (of_region || any_was != bool(measuring))
        takeShared(any_was, cycle);
    if (any_was && !measuring && machine.keepsTimeline)
        endSlice();

    if (mark == Mark::Open) {
        own.opened = own.lastMark;
    } else if (mark == Mark::Close) {
        own.cpi = double(cycle - own.opened.cycle) /
                  std::max<uint64_t>(position - own.opened.position, 1);
    } else if (mark == Mark::Begin) {
        own.open = {};
        sampled.begin(core);
        whole.begin(core);
        slices.begin(core);
    } else {
        own.kept.add(std::exchange(own.open, {}));
        sampled.keep(core);
        whole.keep(core);
        slices.keep(core);
    }
}

void
Estimate::onThread(unsigned core, Mark mark, uint64_t cycle)
{
    const std::vector<uint64_t> &work = window.threads.work;
    const Figures counts = machine.tiles[core].takeCounts();
    Member &own = threads[core];
    own.cycles = work[core] ? cycle - std::exchange(own.opened, cycle) : 0;
    if (mark == Mark::Close)
        threadCounts.add(counts);
    // What they share is measured beside the busiest.
    if (&work[core] == &*std::max_element(work.begin(), work.end()))
        takeShared(mark == Mark::Close, cycle);
}

/** The window was recorded at one cycle for each instruction. */
void
Estimate::endThreads()
{
    const std::vector<uint64_t> &work = window.threads.work;
    const uint64_t all = window.threads.allWork();
    double cpi = 0;
    for (const Member &each : threads)
        cpi += double(each.cycles) / double(all);
    // For the rest of it, they have all spun until some time should come.
    const uint64_t busy = std::min(window.threads.cycles, all);
    const double cycles =
                     cpi * double(busy) + double(window.threads.cycles - busy),
                 weight = window.weights[0];
    for (size_t core = 0; core < threads.size(); core++)
        threads[core].lag +=
            weight * (double(threads[core].cycles) - cpi * double(work[core]));
    threadCycles += weight * cycles;

    cores[0].lastMark = {};
    cores[0].cpi = cycles / double(all);
    measure(0, std::exchange(threadCounts, {}).measurement().figures,
            {uint64_t(cycles), all});
    if (machine.keepsTimeline)
        endSlice();
}

void
Estimate::measure(unsigned core, Figures counts, Moment now)
{
    Core &own = cores[core];
    counts[stats::instructions] = now.position - own.lastMark.position;
    counts[stats::cycles] =
        counts[stats::groupOf(core, window.number % stats::Groups)] =
            now.cycle - own.lastMark.cycle;
    counts = scaled(std::move(counts), window.weights[core]);
    if (now.position > own.lastMark.position)
        counts[stats::samples] =
            std::exchange(own.lastSample, window.number) != window.number;
    own.open.add(counts);
    if (machine.keepsTimeline)
        weighted.add(counts);
}

/** It stands for its window's part of the run, at the cores' mean speed. */
void
Estimate::endSlice()
{
    Figures shared = std::exchange(slice, {}).measurement().figures,
            of_cores = std::exchange(weighted, {}).measurement().figures;
    if (!shared[stats::sharedCycles])
        return;
    shared = scaled(shared, of_cores[stats::cycles] / double(cores.size()) /
                                shared[stats::sharedCycles]);
    shared[stats::sharedInstructions] = of_cores[stats::instructions];
    slices.add(shared);
}

void
Estimate::takeShared(bool measured, uint64_t cycle)
{
    MemorySystem &memory = machine.caches.memory;
    const uint64_t executed = execution.executed();
    Figures stretch = machine.caches.takeFigures(machine.now);
    stretch[stats::sharedCycles] = cycle - std::exchange(lastCycle, cycle);
    stretch[stats::sharedInstructions] =
        executed - std::exchange(lastExecuted, executed);
    const double steps = stretch[OverflowSteps] = memory.takeOverflowSteps();
    whole.add(stretch);
    if (!measured)
        return;
    if (machine.keepsTimeline)
        slice.add(stretch);
    stretch[overflowStepsOf(window.number % stats::Groups)] = steps;
    const std::vector<double> &weights = window.weights;
    sampled.add(scaled(std::move(stretch),
                       std::accumulate(weights.begin(), weights.end(), 0.0)));
}

/**
 * The windows have met more overflows than their share, or fewer. All were
 * counted, so the difference is charged at the cost of those timed alone.
 */
void
Estimate::chargeOverflows(std::vector<Figures> &figures, Figures &shared) const
{
    const double all = whole.kept.measurement().figures[OverflowSteps],
                 cost = machine.caches.memory.overflowCost(),
                 longest = longestOf(figures);
    for (unsigned core = 0; core < figures.size(); core++) {
        Figures &own = figures[core];
        const double before = own[stats::cycles];
        // A core that ends sooner meets only a share of them.
        const double price = cost * before / longest;
        for (unsigned group = 0; group < stats::Groups; group++) {
            double &cycles = own[stats::groupOf(core, group)];
            const double more = price * (all * cycles / before -
                                         shared[overflowStepsOf(group)]);
            cycles += more;
            own[stats::cycles] += more;
        }
    }
    shared.erase(OverflowSteps);
    for (unsigned group = 0; group < stats::Groups; group++)
        shared.erase(overflowStepsOf(group));
}

Measurement
Estimate::result(const std::vector<Tally> &counted, bool mixed) const
{
    std::vector<Figures> figures;
    double samples = window.number;
    for (unsigned core = 0; core < cores.size(); core++) {
        Figures own = cores[core].kept.measurement().figures,
                exact = counted[core].measurement().figures;
        samples = std::min(samples, own[stats::samples]);
        samples = own[stats::cycles] ? samples : 0;
        if (samples)
            exact.merge(scaled(own, exact[stats::instructions] /
                                        own[stats::instructions]));
        figures.push_back(std::move(exact));
    }
    if (samples && !mixed)
        drawTogether(figures);
    Tally shared;
    if (samples)
        shared.add(sharedFigures(figures));
    Measurement result = execution.measurementOf(std::move(figures), shared);
    result.figures[stats::samples] = samples;
    if (threadCycles) {
        double most = double(execution.team()->vainCycles);
        for (const Member &each : threads)
            most = std::max(most, std::abs(each.lag));
        result.figures[stats::unevenness] = most / threadCycles;
    }
    result.timeline = slices.kept();
    machine.addProfile(result);
    return result;
}

Figures
Estimate::sharedFigures(std::vector<Figures> &figures) const
{
    Figures shared = sampled.kept.measurement().figures;
    shared = scaled(shared, longestOf(figures) / shared[stats::sharedCycles]);
    chargeOverflows(figures, shared);
    shared[stats::sharedCycles] = longestOf(figures);
    for (const auto &[name, value] : whole.kept.measurement().figures) {
        if (isCountedThroughout(name))
            shared[name] = value;
    }
    return shared;
}

} // namespace cryptoguard::builtin
