#include "builtin/frontend/timing_core.hh"

namespace cryptoguard::builtin
{

TimingCore::TimingCore(const std::vector<MachineSpec> &specs,
                       HostMemory &memory)
    : space(memory,
            [this](Extent extent) {
                caches.functionalWrite(extent);
                if (onFunctionalWrite)
                    onFunctionalWrite(extent);
            }),
      caches(specs, memory)
{}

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
    caches.startCounting(cycle);
    uncounted = cycle;
}

std::vector<Measurement>
TimingCore::measure(uint64_t instructions)
{
    const uint64_t fetches = cycle - uncounted - caches.dataAccesses();
    return caches.measure(
        cycle, {{"instructions", instructions}, {"icacheAccesses", fetches}});
}

} // namespace cryptoguard::builtin
