#ifndef __MEM_CRYPTO_GUARD_CORE_CONDITIONS_HH__
#define __MEM_CRYPTO_GUARD_CORE_CONDITIONS_HH__

#include <optional>

#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

/** Every host counts picoseconds. */
constexpr Ticks Nanosecond{1000};

/** What a scheme can know of the machine around it. */
struct Conditions
{
    /** It stands still while nothing is timed. */
    Ticks time;
    /**
     * The share of the memory's peak bandwidth that the guard has asked for,
     * from 0 to 1: over the length of the scheme's epoch, or else over 10 us.
     */
    double utilisation = 0;
    /** None asks for a write-back, a prefetch or a transfer by DMA. */
    std::optional<unsigned> core;

    double nanoseconds() const
    {
        return double(time.count) / double(Nanosecond.count);
    }
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CONDITIONS_HH__
