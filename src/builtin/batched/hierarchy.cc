#include "builtin/batched/hierarchy.hh"

namespace cryptoguard::builtin
{

namespace
{

constexpr Tag NoLine;
constexpr Filter AbsorbsNothing{&NoLine, 0, 4};

} // anonymous namespace

Hierarchy::Hierarchy(const std::vector<Machine> &machines,
                     const Shared &shared)
{
    std::vector<std::vector<Machine>> alike;
    for (const Machine &machine : machines) {
        auto group = std::find_if(alike.begin(), alike.end(), [&](auto &each) {
            return each.front().spec.hasCachesOf(machine.spec);
        });
        (group == alike.end() ? alike.emplace_back() : *group)
            .push_back(machine);
    }

    std::map<std::tuple<uint64_t, bool, bool>, std::vector<MissPath *>>
        by_line;
    for (const std::vector<Machine> &group : alike) {
        MissPath *path = &paths.emplace_back(group, shared);
        by_line[{path->spec.line_bytes, path->spec.writes_through,
                 path->spec.unified}]
            .push_back(path);
        anyIsUnified |= path->spec.unified;
        if (!path->spec.icache.bytes && !path->spec.unified)
            noIcache.push_back(path);
        if (!path->spec.dcache.bytes)
            noDcache.push_back(path);
    }
    banks.reserve(by_line.size());
    for (const auto &entry : by_line)
        banks.emplace_back(entry.second);
}

Bytes
Hierarchy::fetchGrain() const
{
    // With no cache, two short instructions in one word fetch it twice.
    return noIcache.empty() ? banks.front().lineSize : Bytes(2);
}

Filter
Hierarchy::fetchFilter() const
{
    return banks.size() == 1 && noIcache.empty() ? banks[0].fetchFilter()
                                                 : AbsorbsNothing;
}

Filter
Hierarchy::dataFilter() const
{
    return banks.size() == 1 && noDcache.empty() ? banks[0].dataFilter()
                                                 : AbsorbsNothing;
}

void
Hierarchy::functionalWrite(Extent extent)
{
    for (MissPath &path : paths)
        path.memories.functionalWrite(extent);
}

void
Hierarchy::shed(uint64_t pages)
{
    for (MissPath &path : paths)
        path.memories.shed(pages);
}

void
Hierarchy::startCounting(uint64_t cycle)
{
    for (MissPath &path : paths)
        path.startCounting(cycle);
    for (CacheBank &bank : banks)
        bank.startCounting();
}

void
Hierarchy::keepCounts(uint64_t cycle, const Figures &asked)
{
    for (MissPath &path : paths) {
        const MachineSpec &spec = path.spec;
        const CacheBank &bank = *std::find_if(
            banks.begin(), banks.end(), [&](const CacheBank &each) {
                return each.lineSize.count == spec.line_bytes &&
                       each.writesThrough == spec.writes_through &&
                       each.unified == spec.unified;
            });
        const CacheCounts &dcache = bank.dcacheOf(path);
        Figures figures = asked;
        figures[stats::dcacheReads] += bank.splitReads;
        figures[stats::dcacheWrites] += bank.splitWrites;
        if (!spec.icache.bytes && !spec.unified)
            figures[stats::icacheAccesses] = 0;
        if (!spec.dcache.bytes)
            figures[stats::dcacheReads] = figures[stats::dcacheWrites] = 0;
        figures[stats::icacheMisses] =
            bank.icacheOf(path).readMisses + dcache.fetchMisses;
        figures[stats::dcacheReadMisses] = dcache.readMisses;
        figures[stats::dcacheWriteMisses] = dcache.writeMisses;
        figures[stats::dcacheFills] =
            dcache.readMisses + (spec.writes_through ? 0 : dcache.writeMisses);
        figures[stats::dcacheWritebacks] = dcache.writebacks;
        path.keepCounts(cycle, std::move(figures));
    }
}

void
Hierarchy::finish()
{
    for (MissPath &path : paths)
        path.memories.finish();
}

} // namespace cryptoguard::builtin
