#ifndef __MEM_CRYPTO_GUARD_CORE_MEMORY_HH__
#define __MEM_CRYPTO_GUARD_CORE_MEMORY_HH__

#include <algorithm>
#include <cstdint>

#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

/** The bytes in off-chip memory. Reaching them here takes no time. */
class Memory
{
  public:
    virtual ~Memory() = default;
    virtual void read(Extent extent, uint8_t *bytes) = 0;
    virtual void write(Extent extent, const uint8_t *bytes) = 0;
};

/** The timing of a memory that serves one transfer at a time. */
class SerialBus
{
  public:
    SerialBus(Ticks cycle, uint64_t setup_cycles, Bytes width)
        : cycle(cycle), setupCycles(setup_cycles),
          widthBits(log2Of(width.count))
    {}

    Ticks duration(Bytes size) const
    {
        return cycle * (setupCycles + ((size.count - 1) >> widthBits) + 1);
    }

    /** Queue a transfer behind the earlier ones, and say when it ends. */
    Ticks reserve(Ticks arrival, Bytes size)
    {
        return freeAt = std::max(arrival, freeAt) + duration(size);
    }

  private:
    Ticks cycle;
    uint64_t setupCycles;
    unsigned widthBits;
    Ticks freeAt;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_MEMORY_HH__
