#ifndef __BUILTIN_BATCHED_SERIAL_HOST_HH__
#define __BUILTIN_BATCHED_SERIAL_HOST_HH__

#include "builtin/common/machine.hh"
#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/memory.hh"
#include "mem/crypto_guard/core/timing/host.hh"

namespace cryptoguard::builtin
{

/** One for each memory. */
inline std::vector<SerialBus>
busesOf(const MachineSpec &spec, Ticks cycle)
{
    std::vector<SerialBus> buses;
    for (const MemorySpec &memory : spec.memories) {
        require(memory.dram.empty(), "the batched host has no DRAM");
        buses.emplace_back(cycle, memory.bus);
    }
    return buses;
}

/** A scheduler's host whose memories each serve one transfer at a time. */
class SerialHost : public Host
{
  public:
    /** The specification and the buses outlive this. */
    SerialHost(const MachineSpec &spec, const GuardSpec &guard,
               std::vector<SerialBus> &buses)
        : spec(spec), buses(buses)
    {
        if (guard.metadata_beside_data)
            besideDataFrom = Address(guard.config.metadata_base);
    }

    Ticks issue(Transaction &t, StepId step, Ticks now) final
    {
        const Extent extent = placeOf(t, step);
        return buses[channelOf(extent.address)].reserve(
            now, extent.size, t.plan().steps()[step].op == Op::Write);
    }
    unsigned channelOf(Address address) const final
    {
        return spec.memoryOf(address);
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
    std::vector<SerialBus> &buses;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_SERIAL_HOST_HH__
