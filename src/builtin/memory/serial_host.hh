#ifndef __BUILTIN_MEMORY_SERIAL_HOST_HH__
#define __BUILTIN_MEMORY_SERIAL_HOST_HH__

#include "mem/crypto_guard/core/memory.hh"
#include "mem/crypto_guard/core/timing/host.hh"

namespace cryptoguard::builtin
{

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
