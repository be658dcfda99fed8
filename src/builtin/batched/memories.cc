#include "builtin/batched/memories.hh"

#include <map>

#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::builtin
{

Memories::Memories(const std::vector<Machine> &machines, const Shared &shared)
    : recorder(shared.recorder)
{
    std::map<std::string, std::vector<Machine>> alike;
    auto start = [&](const std::vector<Machine> &group) {
        runs.push_back(std::make_unique<GuardRun>(group, shared.guest,
                                                  shared.mostEpisodes));
    };
    for (const Machine &machine : machines) {
        const std::vector<GuardSpec> &guards = machine.spec.guards;
        if (guards.size() > 1 || !machine.spec.dma.empty() ||
            (!guards.empty() &&
             schemeType(guards[0].config.scheme).watchesTiming())) {
            liveRuns.push_back(
                std::make_unique<LiveRun>(machine, shared.guest));
            continue;
        }
        if (guards.empty()) {
            baselines.emplace_back(machine);
            continue;
        }
        const std::string bytes = bytesIdentity(checked(guards[0].config));
        if (bytes.empty())
            start({machine});
        else
            alike[bytes].push_back(machine);
    }
    for (const auto &entry : alike)
        start(entry.second);
}

void
Memories::refresh()
{
    for (; !stale.empty(); stale.pop_back()) {
        eachRun([&](auto &run) { run.functionalWrite(stale.back()); });
    }
}

void
Memories::functionalWrite(Extent extent)
{
    stale.insert(stale.begin(), extent);
    refresh();
    if (recorder)
        recorder->loaded(extent);
}

int64_t
Memories::lag()
{
    return (runs.empty() ? liveRuns.back()->stalled()
                         : runs.back()->stalled()) -
           baselines.front().stalled();
}

void
Memories::shed(uint64_t pages)
{
    for (Baseline &baseline : baselines)
        baseline.shed(pages);
    eachRun([&](auto &run) { run.shed(pages); });
}

void
Memories::startCounting(uint64_t cycle)
{
    refresh();
    for (Baseline &baseline : baselines)
        baseline.startCounting(cycle);
    eachRun([&](auto &run) { run.startCounting(cycle); });
    if (recorder)
        recorder->mark(cycle, Miss::Begin);
}

void
Memories::keepCounts(uint64_t cycle, const Figures &common)
{
    refresh();
    for (Baseline &baseline : baselines)
        baseline.keepCounts(cycle, common);
    eachRun([&](auto &run) { run.keepCounts(cycle, common); });
    if (recorder)
        recorder->mark(cycle, Miss::End);
}

void
Memories::finish()
{
    refresh();
    eachRun([&](auto &run) { run.dump(); });
}

} // namespace cryptoguard::builtin
