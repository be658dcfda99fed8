#include "builtin/events/execution.hh"

#include "machine/regions/shared_regions.hh"

namespace cryptoguard::builtin
{

SharedExecution::SharedExecution(const std::vector<const Work *> &work,
                                 const std::vector<MachineSpec> &specs,
                                 bool sampled)
    : memory(Bytes(work.at(0)->memory_bytes)), caches(specs.at(0)),
      machines(specs.size()), fates(specs.size()), isServed(specs.size(), true)
{
    std::vector<const Work *> on_cores;
    for (const Work *each : work)
        on_cores.insert(on_cores.end(), each->cores, each);
    require(on_cores.size() <= MostCores, "a machine has from 1 to 64 cores");
    require(work.size() == 1 || work.size() == on_cores.size(),
            "a program with several cores has them all");
    for (const Work *each : on_cores) {
        caches.addCore(specs[0], each->kind() != Work::Kind::Misses);
        if (!frames && each->kind() == Work::Kind::Code)
            frames = std::make_shared<FramePool>(memory.size.count / PageSize);
    }
    if (work[0]->cores > 1)
        caches.shareMemory(specs[0]);
    // A fast-forward does not prefetch in gem5. A window is too short to train
    // a prefetcher on a slow stream.
    if (sampled && specs[0].prefetches && caches.outer.depth())
        caches.prefetcher.emplace(on_cores.size());
    for (size_t i = 0; i < specs.size(); i++) {
        try {
            machines[i] = std::make_unique<TimedMachine>(on_cores, specs[i],
                                                         memory, sampled);
        } catch (...) {
            drop(i, currentFailure());
        }
    }
    for (const Work *each : work)
        addFeed(*each, specs[0], work.size() > 1, sampled);
}

void
SharedExecution::addFeed(const Work &work, const MachineSpec &spec,
                         bool has_others, bool sampled)
{
    const unsigned core = feeds.size();
    auto written = [this](Extent extent) {
        flush();
        forEachMachine([extent](TimedMachine &machine, size_t) {
            machine.caches.memory.functionalWrite(extent);
        });
    };
    auto warm = [this, core](const Instruction &in) {
        if (in.kind != Instruction::Marker)
            caches.take(core, in);
        else if (onMark)
            onMark(core, in);
    };
    decltype(FeedContext::onMapping) on_mapping;
    if (work.profiled && !core) {
        on_mapping = [this](uint64_t page, uint64_t frame) {
            forEachMachine([=](TimedMachine &machine, size_t) {
                for (CoreProfile *profile : machine.profiles)
                    profile->mapped(page, frame);
            });
        };
    }
    const bool on_dram = work.kind() == Work::Kind::Code && spec.hasDram();
    feeds.push_back(work.makeFeed(
        {memory, frames, shapeOf(spec, work), !spec.cpu.out_of_order,
         has_others,
         !sampled && waitsAtRegion(spec.settles, has_others || work.cores > 1,
                                   on_dram),
         caches, core, written, warm, on_mapping, Ticks(spec.cycle_ticks)}));
}

void
SharedExecution::drop(size_t machine, const Failure &why)
{
    fates[machine].fail(why);
    isServed[machine] = false;
    if (why.status == "stopped" ||
        !std::count(isServed.begin(), isServed.end(), true))
        throw why;
}

Poller
SharedExecution::poller(const Poll &should_stop) const
{
    const auto share_done = [this] {
        double least = 1;
        for (const auto &feed : feeds)
            least = feed->isSpent() ? least
                                    : std::min(least, feed->shareCounted());
        return least;
    };
    return {should_stop, share_done};
}

void
SharedExecution::prepare(Poller &poll, uint64_t until)
{
    std::vector<Feed *> untimed;
    for (const auto &feed : feeds)
        untimed.push_back(feed.get());
    while (!untimed.empty()) {
        poll();
        const auto last = std::min_element(
            untimed.begin(), untimed.end(),
            [](Feed *a, Feed *b) { return a->position() < b->position(); });
        if ((*last)->position() >= until || !(*last)->prepare())
            untimed.erase(last);
        flushIfFull();
    }
    flush();
}

void
SharedExecution::flush()
{
    const uint64_t passed = takeUntimed();
    forEachMachine([&](TimedMachine &machine, size_t) {
        machine.caches.memory.warm(caches.traffic,
                                   Ticks(machine.ticksPerInstruction * passed),
                                   machine.now);
    });
    caches.traffic.clear();
}

uint64_t
SharedExecution::executed() const
{
    uint64_t sum = 0;
    for (const auto &feed : feeds)
        sum += feed->position();
    return sum;
}

Measurement
SharedExecution::measurementOf(std::vector<Figures> cores, Tally shared) const
{
    double longest = 0;
    for (size_t i = 0; i < cores.size(); i++) {
        Figures &figures = cores[i];
        longest = std::max(longest, figures[stats::cycles]);
        if (cores.size() > 1) {
            figures[stats::cyclesOf(i)] = figures[stats::cycles];
            figures[stats::instructionsOf(i)] = figures[stats::instructions];
        }
        if (feeds[i]->exitStatus)
            figures[stats::exitOf(i)] = *feeds[i]->exitStatus;
        if (feeds[i]->stoppedEarly)
            figures[stats::stoppedEarly] = 1;
        shared.add(figures);
    }
    Measurement measurement = shared.measurement();
    measurement.figures[stats::cycles] = longest;
    if (cores.size() == 1) {
        measurement.figures.erase(stats::sharedCycles);
        measurement.figures.erase(stats::sharedInstructions);
    }
    if (team())
        measurement.figures[stats::threaded] = 1;
    if (measurement.figures.count(stats::stoppedEarly))
        measurement.figures[stats::stoppedEarly] = 1;
    measurement.exit_status = feeds[0]->exitStatus.value_or(0);
    return measurement;
}

} // namespace cryptoguard::builtin
