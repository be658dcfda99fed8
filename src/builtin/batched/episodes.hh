#ifndef __BUILTIN_BATCHED_EPISODES_HH__
#define __BUILTIN_BATCHED_EPISODES_HH__

#include <limits>
#include <vector>

#include "builtin/batched/plan_stream.hh"

namespace cryptoguard::builtin
{

/**
 * An episode is a few accesses that find the engines and memory idle, and
 * overlap only each other. All that becomes of them follows from their shapes,
 * gaps and relations, so each episode is timed once, and then only counted.
 */
class Episodes
{
  public:
    /** An episode, as the one before its last access and that access. */
    struct Key
    {
        uint64_t path = 0, relations = 0;
    };

    /** Its times are in cycles. The default is the episode of no access. */
    struct Episode
    {
        Key key;
        /** The least gap after which the next access finds all idle. */
        int32_t over = std::numeric_limits<int32_t>::min();
        /** How long the core waited for its last access. */
        int32_t wait = 0;
        uint32_t number = 0;
        uint32_t accesses = 0;
    };

    /** What the scheduler books for an episode that nothing follows. */
    struct Booked
    {
        uint64_t engineBusyCycles = 0, cipherSteps = 0, hashProducts = 0;
#define CRYPTOGUARD_DECLARE(name, ...) Ticks name;
        CRYPTOGUARD_TIMES(CRYPTOGUARD_DECLARE)
#undef CRYPTOGUARD_DECLARE
    };

    /** Numbers have 16 bits in a key. */
    static constexpr size_t Most = 1 << 16;

    /** Of an episode of at most Depth accesses, and one that it overlaps. */
    static Key keyOf(const Episode &before, const PlanStream::Event &next)
    {
        const uint64_t access = 1 << 16 | next.shape << 1 | next.awaited;
        if (!before.accesses)
            return {access << 47, 0};
        const unsigned unrelated =
            64 - before.accesses * PlanStream::RelationBits;
        return {access << 47 | uint64_t(before.number) << 31 |
                    (next.gap - PlanStream::LeastGap),
                next.relations << unrelated};
    }

    const Episode *find(Key key) const
    {
        const Episode &slot = slots[placeOf(key)];
        return slot.number ? &slot : nullptr;
    }

    /** @param length From its first arrival to where the next gap begins. */
    const Episode *add(Episode episode, int64_t length,
                       const CommonCounters &counters);
    size_t size() const { return details.size(); }
    int64_t lengthOf(const Episode &e) const
    {
        return details[e.number].length;
    }

    /** It has run once more, with nothing after it. */
    void count(const Episode &episode)
    {
        if (!counts[episode.number]++)
            counted.push_back(episode.number);
    }
    /** Add what those runs have booked, and forget them. */
    void book(CommonCounters &counters);

  private:
    struct Details
    {
        int64_t length = 0;
        Booked booked;
    };

    size_t placeOf(Key key) const
    {
        size_t at =
            (key.path ^ key.relations * 3) * 0x9e3779b97f4a7c15 >> shift;
        while ((slots[at].key.path != key.path ||
                slots[at].key.relations != key.relations) &&
               slots[at].number)
            at = (at + 1) & (slots.size() - 1);
        return at;
    }

    /** An open hash table, at most a quarter full. */
    std::vector<Episode> slots = std::vector<Episode>(16);
    unsigned shift = 60;
    std::vector<Details> details{Details()};
    std::vector<uint64_t> counts{0};
    std::vector<uint32_t> counted;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_EPISODES_HH__
