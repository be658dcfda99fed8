#include "builtin/timing_core.hh"

namespace cryptoguard::builtin
{

TimingCore::TimingCore(const std::vector<MachineSpec> &specs,
                       HostMemory &memory)
    : space(memory, [this](Extent extent) {
          for (Machine &machine : machines)
              machine.functionalWrite(extent);
          if (onFunctionalWrite)
              onFunctionalWrite(extent);
      })
{
    std::map<uint64_t, std::vector<Machine *>> by_line;
    for (const MachineSpec &spec : specs) {
        by_line[spec.line_bytes].push_back(
            &machines.emplace_back(spec, memory));
        shortestLine |= ~(spec.line_bytes - 1);
    }
    for (const auto &entry : by_line)
        banks.emplace_back(entry.second);
}

void
TimingCore::refetch(uint64_t pc, unsigned size)
{
    fetch(pc, size);
}

bool
TimingCore::passesReservation(MemoryOperand operand, uint64_t address)
{
    const bool passes =
        operand.kind == MemoryOperand::LoadReserved || reserved == address;
    reserved.reset();
    if (operand.kind == MemoryOperand::LoadReserved)
        reserved = address;
    return passes;
}

void
TimingCore::startCounting()
{
    for (Machine &machine : machines)
        machine.startCounting(cycle);
    for (CacheBank &bank : banks)
        bank.startCounting();
    uncounted = cycle;
    accesses[0] = accesses[1] = 0;
}

std::vector<Measurement>
TimingCore::measure(uint64_t instructions)
{
    std::vector<Measurement> all;
    for (Machine &machine : machines) {
        Measurement &result = all.emplace_back();
        const CacheBank &bank = *std::find_if(
            banks.begin(), banks.end(), [&](const CacheBank &each) {
                return each.lineSize.count == machine.spec.line_bytes;
            });
        const CacheCounts &dcache = bank.dcacheOf(machine);
        auto &figures = result.figures;
        auto in_cycles = [&](Ticks time) {
            return double(time.count) / machine.spec.cycle_ticks;
        };

        figures["instructions"] = instructions;
        figures["cycles"] = machine.cycles(cycle);
        figures["icacheAccesses"] =
            cycle - uncounted - accesses[0] - accesses[1];
        figures["icacheMisses"] = bank.icacheOf(machine).readMisses;
        figures["dcacheReads"] = accesses[0] + bank.splitReads;
        figures["dcacheWrites"] = accesses[1] + bank.splitWrites;
        figures["dcacheReadMisses"] = dcache.readMisses;
        figures["dcacheWriteMisses"] = dcache.writeMisses;
        figures["dcacheFills"] = dcache.readMisses + dcache.writeMisses;
        figures["dcacheWritebacks"] = dcache.writebacks;
        if (const Counters *counters = machine.counters()) {
#define COPY_COUNT(name, ...) figures[#name] = counters->name;
#define COPY_TIME(name, ...) figures[#name] = in_cycles(counters->name);
            CRYPTOGUARD_COUNTS(COPY_COUNT)
            CRYPTOGUARD_TIMES(COPY_TIME)
        } else {
            figures["readCycles"] = in_cycles(machine.readTime);
        }

        machine.dump();
        if (machine.failure)
            result = {machine.failure->status, machine.failure->what(), 0, {}};
    }
    return all;
}

} // namespace cryptoguard::builtin
