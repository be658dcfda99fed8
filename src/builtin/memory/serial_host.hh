#ifndef __BUILTIN_MEMORY_SERIAL_HOST_HH__
#define __BUILTIN_MEMORY_SERIAL_HOST_HH__

#include "builtin/specification.hh"
#include "mem/crypto_guard/core/memory.hh"
#include "mem/crypto_guard/core/timing/host.hh"

namespace cryptoguard::builtin
{

inline SerialBus
busOf(const MachineSpec &spec)
{
    return {Ticks(spec.cycle_ticks), spec.setup_cycles, Bytes(spec.bus_bytes)};
}

/** A scheduler's host whose memory serves one transfer at a time. */
class SerialHost : public Host
{
  public:
    explicit SerialHost(const SerialBus &bus) : bus(bus) {}

    Ticks issue(Transaction &t, StepId step, Ticks now) final
    {
        return bus.reserve(now, t.plan().steps()[step].extent.size);
    }
    Ticks turnOf(Extent extent) const final
    {
        return bus.duration(extent.size);
    }

  protected:
    SerialBus bus;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_MEMORY_SERIAL_HOST_HH__
