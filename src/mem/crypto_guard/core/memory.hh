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
    /**
     * Whether the bytes there are sealed. For a scheme that ages without
     * bytes, a sampling host keeps only the data of the window in hand. Any
     * other data, and a counter tree's own MACs, are neither made nor checked.
     */
    virtual bool has(Address address) const { return true; }
};

/** How long a serial memory takes, in cycles of the core's clock. */
struct BusTiming
{
    /** Before the first bits of a transfer. */
    uint64_t readSetup, writeSetup;
    /** Moved in each beat of the bus. A power of two. */
    uint64_t bits;
    /** The bus has so many beats in so many cycles. */
    uint64_t beats = 1, cycles = 1;
};

/** The timing of a memory that serves one transfer at a time. */
class SerialBus
{
  public:
    SerialBus(Ticks cycle, BusTiming timing)
        : cycle(cycle), timing(timing), widthBits(log2Of(timing.bits))
    {}
    SerialBus(Ticks cycle, uint64_t setup_cycles, Bytes width)
        : SerialBus(cycle, {setup_cycles, setup_cycles, 8 * width.count})
    {}

    /** A transfer ends on a whole cycle. */
    Ticks duration(Bytes size, bool write = false) const
    {
        uint64_t moving = ((8 * size.count - 1) >> widthBits) + 1;
        if (timing.beats != timing.cycles)
            moving = divideUp(moving * timing.cycles, timing.beats);
        return cycle *
               ((write ? timing.writeSetup : timing.readSetup) + moving);
    }

    /** Queue a transfer behind the earlier ones, and say when it ends. */
    Ticks reserve(Ticks arrival, Bytes size, bool write = false)
    {
        const Ticks taken = duration(size, write);
        busy += taken;
        return freeAt = std::max(arrival, freeAt) + taken;
    }

    /** The time of all its transfers. */
    Ticks busy;

  private:
    Ticks cycle;
    BusTiming timing;
    unsigned widthBits;
    Ticks freeAt;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_MEMORY_HH__
