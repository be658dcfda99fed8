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
        if (!spec.icache.bytes)
            noIcache.push_back(&machines.back());
        if (!spec.dcache.bytes)
            noDcache.push_back(&machines.back());
    }
    for (const auto &entry : by_line)
        banks.emplace_back(entry.second);
}

void
Hierarchy::fetchPastCaches(uint64_t cycle, Address address)
{
    for (Machine *machine : noIcache)
        machine->uncachedFetch(cycle, address.alignedDown(Bytes(4)));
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
        if (!machine.spec.icache.bytes)
            figures["icacheAccesses"] = 0;
        figures["icacheMisses"] = bank.icacheOf(machine).readMisses;
        figures["dcacheReads"] =
            machine.spec.dcache.bytes ? accesses[0] + bank.splitReads : 0;
        figures["dcacheWrites"] =
            machine.spec.dcache.bytes ? accesses[1] + bank.splitWrites : 0;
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
