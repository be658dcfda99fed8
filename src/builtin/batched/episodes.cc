#include "builtin/batched/episodes.hh"

#include <utility>

namespace cryptoguard::builtin
{

const Episodes::Episode *
Episodes::add(Episode episode, int64_t length, const CommonCounters &counters)
{
    if (4 * size() >= slots.size()) {
        const std::vector<Episode> old =
            std::exchange(slots, std::vector<Episode>(2 * slots.size()));
        shift--;
        for (const Episode &each : old) {
            if (each.number)
                slots[placeOf(each.key)] = each;
        }
    }
    episode.number = size();
    counts.push_back(0);
#define CRYPTOGUARD_COPY(name, ...) counters.name,
    details.push_back(
        {length,
         {counters.engineBusyCycles, counters.cipherSteps,
          counters.hashProducts, CRYPTOGUARD_TIMES(CRYPTOGUARD_COPY)}});
    return &(slots[placeOf(episode.key)] = episode);
}

void
Episodes::book(CommonCounters &counters)
{
    for (uint32_t number : counted) {
        const uint64_t times = std::exchange(counts[number], 0);
        const Booked &booked = details[number].booked;
        counters.engineBusyCycles += booked.engineBusyCycles * times;
        counters.cipherSteps += booked.cipherSteps * times;
        counters.hashProducts += booked.hashProducts * times;
#define CRYPTOGUARD_ADD(name, ...) counters.name += booked.name * times;
        CRYPTOGUARD_TIMES(CRYPTOGUARD_ADD)
    }
    counted.clear();
}

} // namespace cryptoguard::builtin
