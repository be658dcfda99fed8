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

    std::map<std::pair<uint64_t, bool>, std::vector<Platform *>> by_line;
    for (const std::vector<Machine> &group : alike) {
        Platform *platform = &platforms.emplace_back(group, shared);
        by_line[{platform->spec.line_bytes, platform->spec.writes_through}]
            .push_back(platform);
        if (!platform->spec.icache.bytes)
            noIcache.push_back(platform);
        if (!platform->spec.dcache.bytes)
            noDcache.push_back(platform);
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
    for (Platform &platform : platforms)
        platform.memories.functionalWrite(extent);
}

void
Hierarchy::shed(uint64_t pages)
{
    for (Platform &platform : platforms)
        platform.memories.shed(pages);
}

void
Hierarchy::startCounting(uint64_t cycle)
{
    for (Platform &platform : platforms)
        platform.startCounting(cycle);
    for (CacheBank &bank : banks)
        bank.startCounting();
}

void
Hierarchy::keepCounts(uint64_t cycle, Work work, const Figures &more)
{
    for (Platform &platform : platforms) {
        const MachineSpec &spec = platform.spec;
        const CacheBank &bank = *std::find_if(
            banks.begin(), banks.end(), [&](const CacheBank &each) {
                return each.lineSize.count == spec.line_bytes &&
                       each.writesThrough == spec.writes_through;
            });
        const CacheCounts &dcache = bank.dcacheOf(platform);
        Figures figures = more;
        figures["instructions"] = work.instructions;
        figures["icacheAccesses"] = spec.icache.bytes ? work.fetches : 0;
        figures["icacheMisses"] = bank.icacheOf(platform).readMisses;
        figures["dcacheReads"] =
            spec.dcache.bytes ? work.loads + bank.splitReads : 0;
        figures["dcacheWrites"] =
            spec.dcache.bytes ? work.stores + bank.splitWrites : 0;
        figures["dcacheReadMisses"] = dcache.readMisses;
        figures["dcacheWriteMisses"] = dcache.writeMisses;
        figures["dcacheFills"] =
            dcache.readMisses + (spec.writes_through ? 0 : dcache.writeMisses);
        figures["dcacheWritebacks"] = dcache.writebacks;
        platform.keepCounts(cycle, std::move(figures));
    }
}

void
Hierarchy::finish()
{
    for (Platform &platform : platforms)
        platform.memories.finish();
}

} // namespace cryptoguard::builtin
