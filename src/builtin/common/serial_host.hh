#ifndef __BUILTIN_COMMON_SERIAL_HOST_HH__
#define __BUILTIN_COMMON_SERIAL_HOST_HH__

#include "builtin/common/machine.hh"
#include "mem/crypto_guard/core/memory.hh"
#include "mem/crypto_guard/core/timing/host.hh"

namespace cryptoguard::builtin
{

/** One for each channel. */
inline std::vector<SerialBus>
busesOf(const MachineSpec &spec, Ticks cycle)
{
    std::vector<SerialBus> buses;
    for (const OffChipMemory &memory : spec.memories)
        buses.emplace_back(cycle, memory.timing);
    if (buses.empty())
        buses.emplace_back(cycle, spec.setup_cycles, Bytes(spec.bus_bytes));
    return buses;
}

/** A scheduler's host whose memories each serve one transfer at a time. */
class SerialHost : public Host
{
  public:
    /** The specification outlives this, and has a guard. */
    explicit SerialHost(const MachineSpec &spec)
        : spec(spec), buses(busesOf(spec, Ticks(spec.cycle_ticks)))
    {
        if (!spec.memories.empty())
            besideDataFrom = Address(spec.guard->metadata_base);
    }

    Ticks issue(Transaction &t, StepId step, Ticks now) final
    {
        const Extent extent = placeOf(t, step);
        return buses[channelOf(extent.address)].reserve(
            now, extent.size, t.plan().steps()[step].op == Op::Write);
    }
    unsigned channelOf(Address address) const final
    {
        return spec.channelOf(address);
    }
    Ticks turnOf(Extent extent) const final
    {
        return buses[channelOf(extent.address)].duration(extent.size);
    }
    Ticks turnOfWrite(Extent extent) const final
    {
        return buses[channelOf(extent.address)].duration(extent.size, true);
    }

  protected:
    const MachineSpec &spec;
    std::vector<SerialBus> buses;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_SERIAL_HOST_HH__
