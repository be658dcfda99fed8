#ifndef __BUILTIN_EVENTS_SHARED_TALLY_HH__
#define __BUILTIN_EVENTS_SHARED_TALLY_HH__

#include <map>
#include <utility>

#include "builtin/common/tally.hh"
#include "machine/cpu/instruction.hh"

namespace cryptoguard::builtin
{

/**
 * Sums the figures of what cores share, over the time in which any of them
 * counts. A core that begins again discards its open region, so a stretch is
 * held until one of the regions that cover it has ended.
 */
class SharedTally
{
  public:
    static constexpr unsigned MostCores = 64;

    /** @param stretch The figures since any core's last Begin or End. */
    void on(unsigned core, Mark mark, const Figures &stretch)
    {
        const Cores own = Cores(1) << core;
        held[counting].add(stretch);
        for (const auto &[cores, tally] : std::exchange(held, {})) {
            if (cores & own && mark == Mark::End)
                kept.add(tally.measurement().figures);
            else if (cores & ~own)
                held[cores & ~own].add(tally.measurement().figures);
        }
        counting = mark == Mark::Begin ? counting | own : counting & ~own;
    }

    Tally kept;

  private:
    /** A bit for each. */
    using Cores = uint64_t;

    Cores counting = 0;
    std::map<Cores, Tally> held;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_SHARED_TALLY_HH__
