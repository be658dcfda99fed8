#include "builtin/hierarchy/hierarchy.hh"

namespace cryptoguard::builtin
{

Hierarchy::Hierarchy(const std::vector<MachineSpec> &specs,
                     const HostMemory &guest)
{
    std::map<uint64_t, std::vector<Machine *>> by_line;
    for (const MachineSpec &spec : specs) {
        by_line[spec.line_bytes].push_back(
            &machines.emplace_back(spec, guest));
        shortestLine |= ~(spec.line_bytes - 1);
    }
    for (const auto &entry : by_line)
        banks.emplace_back(entry.second);
}

void
Hierarchy::functionalWrite(Extent extent)
{
    for (Machine &machine : machines)
        machine.functionalWrite(extent);
}

void
Hierarchy::shed(uint64_t pages)
{
    for (Machine &machine : machines) {
        if (pages > machine.spec.page_limit)
            machine.defer();
    }
}

void
Hierarchy::startCounting(uint64_t cycle)
{
    for (Machine &machine : machines)
        machine.startCounting(cycle);
    for (CacheBank &bank : banks)
        bank.startCounting();
    accesses[0] = accesses[1] = 0;
}

void
Hierarchy::keepCounts(uint64_t cycle, const Figures &common)
{
    for (Machine &machine : machines) {
        const CacheBank &bank = *std::find_if(
            banks.begin(), banks.end(), [&](const CacheBank &each) {
                return each.lineSize.count == machine.spec.line_bytes;
            });
        const CacheCounts &dcache = bank.dcacheOf(machine);
        Figures figures = common;
        figures["icacheMisses"] = bank.icacheOf(machine).readMisses;
        figures["dcacheReads"] = accesses[0] + bank.splitReads;
        figures["dcacheWrites"] = accesses[1] + bank.splitWrites;
        figures["dcacheReadMisses"] = dcache.readMisses;
        figures["dcacheWriteMisses"] = dcache.writeMisses;
        figures["dcacheFills"] = dcache.readMisses + dcache.writeMisses;
        figures["dcacheWritebacks"] = dcache.writebacks;
        machine.keepCounts(cycle, std::move(figures));
    }
}

std::vector<Measurement>
Hierarchy::finish()
{
    std::vector<Measurement> all;
    for (Machine &machine : machines)
        all.push_back(machine.finish());
    return all;
}

} // namespace cryptoguard::builtin
