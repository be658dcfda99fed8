#ifndef __CONFORMANCE_SURGES_HH__
#define __CONFORMANCE_SURGES_HH__

#include <algorithm>
#include <random>
#include <vector>

#include "mem/crypto_guard/core/guard.hh"

namespace cryptoguard::conformance
{

using Random = std::mt19937_64;

/** One access after another, with no scheduler to say when each ends. */
struct Arrivals : Access
{
    /** Start the next, with so many older ones still in flight. */
    Access *behind(uint64_t depth)
    {
        const uint64_t serial = std::max(plan.serial() + 1, oldest + depth);
        oldest = serial - depth;
        reset({}, serial, oldest);
        return this;
    }

  private:
    uint64_t oldest = 1;
};

/** What comes before an access. */
struct Weather
{
    Ticks gap{};
    double utilisation = 0;
    std::optional<unsigned> core{};
    /** How many end in the gap, if the scheme has any. */
    unsigned epochs = 0;
};

/** A timed access to a group, behind `depth` others. */
struct Move
{
    Group group;
    bool isWrite;
    uint64_t depth;
    Weather weather{};
};

/**
 * Give a guard the conditions of a move.
 *
 * @param end_epoch Calls Guard::endEpoch().
 */
template <typename EndEpoch>
void
comeTo(const Move &move, Guard &guard, EndEpoch end_epoch)
{
    Scheme &scheme = guard.protection();
    const Weather &weather = move.weather;
    const Ticks epoch = scheme.epochLength();
    scheme.conditions.utilisation = weather.utilisation;
    scheme.conditions.core.reset();
    for (unsigned left = epoch.count ? weather.epochs : 0; left; left--) {
        scheme.conditions.time += epoch;
        end_epoch();
    }
    scheme.conditions.time += weather.gap;
    scheme.conditions.core = weather.core;
}

using Surge = std::vector<Move>;

/**
 * Traffic that gives a scheme each sign of load that it can see: how many
 * plans are in flight, of what kind, for how long, and how near one another;
 * and the time, the utilisation, the core and the ends of epochs.
 * Each read is of a group that an earlier move wrote.
 */
std::vector<Surge> surgesOver(const Layout &layout, Random &random);

/** Any group, with each order of magnitude of its index as likely. */
Group lowGroup(const Layout &layout, Random &random);

} // namespace cryptoguard::conformance

#endif // __CONFORMANCE_SURGES_HH__
