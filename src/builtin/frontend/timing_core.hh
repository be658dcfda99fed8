#ifndef __BUILTIN_FRONTEND_TIMING_CORE_HH__
#define __BUILTIN_FRONTEND_TIMING_CORE_HH__

#include <functional>
#include <optional>
#include <vector>

#include "builtin/frontend/address_space.hh"
#include "builtin/frontend/memory_operand.hh"
#include "builtin/frontend/profile.hh"
#include "builtin/hierarchy/hierarchy.hh"

namespace cryptoguard::builtin
{

/**
 * The cycles that gem5's TimingSimpleCPU takes, on every machine at once: one
 * for each aligned word that it fetches, one for each load or store, and
 * whatever each machine adds for misses.
 */
class TimingCore
{
  public:
    TimingCore(const std::vector<MachineSpec> &specs, HostMemory &memory);

    /** Fetch an instruction, and return its bits. */
    uint32_t fetch(uint64_t pc, unsigned size)
    {
        unsigned faults = 0;
        const Address first = space.translate(pc, faults);
        const Address rest =
            size == 4 ? space.translate(pc + 2, faults) : first;
        fetchWord(first);
        if (size == 4 && pc & 2)
            fetchWord(rest);
        return halfword(first) | halfword(rest) << 16;
    }

    /** The load or store of the instruction that was just fetched. */
    void access(uint64_t pc, unsigned size, MemoryOperand operand,
                uint64_t base)
    {
        const uint64_t address = base + operand.offset;
        if (operand.kind >= MemoryOperand::LoadReserved &&
            !passesReservation(operand, address))
            return;
        unsigned faults = 0;
        const Address first = space.translate(address, faults);
        const Address last =
            space.translate(address + operand.size - 1, faults);
        while (faults--)
            refetch(pc, size);
        const bool write = operand.kind == MemoryOperand::Store ||
                           operand.kind == MemoryOperand::StoreConditional;
        if (!skipping)
            caches.access(cycle++, first, last, operand.size, write);
        else if (write)
            stored[first.value / Granule] = stored[last.value / Granule] =
                true;
    }

    /** While it skips, no cycle passes and no cache changes. */
    void startSkipping() { skipping = true; }
    bool isSkipping() const { return skipping; }
    /** Hand every memory what the guest stored in the meantime. */
    void stopSkipping();

    void startProfiling(uint64_t image_end);
    /** Book what the last fetch or access added to the profile. */
    void charge(uint64_t pc, uint64_t address)
    {
        profiler->charge(caches.lag(), pc, address);
    }

    void startCounting();
    /** Add what was counted since then to the result. */
    void keepCounts(uint64_t instructions);
    /** The figures of each machine, or why it has none. */
    std::vector<Measurement> finish();

    AddressSpace space;
    /** Told of each write by the loader or a system call. */
    std::function<void(Extent)> onFunctionalWrite;

  private:
    uint32_t halfword(Address address) const
    {
        const uint8_t *bytes = space.memory.at(address);
        return bytes[0] | bytes[1] << 8;
    }

    void fetchWord(Address address)
    {
        if (!skipping)
            caches.fetch(cycle++, address);
    }

    /** A page fault starts its instruction again. */
    void refetch(uint64_t pc, unsigned size);
    bool passesReservation(MemoryOperand operand, uint64_t address);

    /** The shortest line. */
    static constexpr uint64_t Granule = 16;

    Hierarchy caches;
    std::optional<Profiler> profiler;
    bool skipping = false;
    std::vector<bool> stored;
    uint64_t cycle = 0, uncounted = 0;
    std::optional<uint64_t> reserved;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FRONTEND_TIMING_CORE_HH__
