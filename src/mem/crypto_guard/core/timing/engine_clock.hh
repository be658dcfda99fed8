#ifndef __MEM_CRYPTO_GUARD_CORE_TIMING_ENGINE_CLOCK_HH__
#define __MEM_CRYPTO_GUARD_CORE_TIMING_ENGINE_CLOCK_HH__

#include <algorithm>
#include <cmath>
#include <utility>

#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

/**
 * A time on the engine's clock: the tick at which the guard sees it, and how
 * much before that tick it really is.
 */
struct Instant
{
    Ticks tick;
    /** In parts of a guard's cycle, as an EngineClock divides it. */
    uint32_t lead = 0;

    bool operator<(Instant o) const
    {
        return tick < o.tick || (tick == o.tick && lead > o.lead);
    }
};

/**
 * The engine's clock as an exact fraction of the guard's. Engine steps follow
 * each other with no rounding; only what leaves the engine waits for a whole
 * cycle of the guard.
 */
class EngineClock
{
  public:
    explicit EngineClock(const Config &config) : cycle(config.cycle_ticks)
    {
        // The simplest fraction that nine digits cannot tell from the ratio.
        const double ratio = config.engine_ratio;
        uint64_t last_period = 0, last_parts = 1;
        double rest = ratio;
        do {
            const uint64_t whole = rest;
            last_period = std::exchange(period, whole * period + last_period);
            last_parts = std::exchange(parts, whole * parts + last_parts);
            rest = 1 / (rest - whole);
        } while (std::abs(period - ratio * parts) > 1e-8 * ratio * parts);
    }

    /** The instant that lies so many cycles after time zero. */
    Instant span(Cycles cycles) const
    {
        const uint64_t length = (cycles * period).count;
        const uint64_t whole = length / parts + (length % parts != 0);
        return {cycle * whole, uint32_t(whole * parts - length)};
    }

    Instant after(Instant begin, Instant span) const
    {
        const uint32_t lead = begin.lead + span.lead;
        if (lead < parts)
            return {begin.tick + span.tick, lead};
        return {begin.tick + (span.tick - cycle), uint32_t(lead - parts)};
    }

  private:
    Ticks cycle;
    /** A guard's cycle has so many parts, and an engine's takes `period`. */
    uint64_t parts = 0, period = 1;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TIMING_ENGINE_CLOCK_HH__
