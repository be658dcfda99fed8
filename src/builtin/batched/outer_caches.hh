#ifndef __BUILTIN_BATCHED_OUTER_CACHES_HH__
#define __BUILTIN_BATCHED_OUTER_CACHES_HH__

#include <array>
#include <deque>
#include <unordered_map>
#include <vector>

#include "builtin/batched/memories.hh"
#include "builtin/common/outer_cache.hh"

namespace cryptoguard::builtin
{

/**
 * When the lines of an L2, and perhaps an L3, come and go under one core that
 * waits for each miss. Cycles are those of Memories.
 */
class OuterCaches
{
  public:
    using Need = Cpu::Need;

    OuterCaches(const MachineSpec &spec, Memories &memories);

    /** The L1s' tags, which outlive this. */
    const Cache *icache = nullptr, *dcache = nullptr;

    /**
     * Serve an L1's miss, and take the line that it displaces. Returns when
     * the L1 answers the core.
     *
     * @param sent When the miss leaves the L1.
     */
    uint64_t fill(uint64_t sent, Address line, Need need, Tag victim);
    /** As fill(), for the right to write to a line that it has. */
    uint64_t upgrade(uint64_t sent, Address line);
    /** Whether the D-cache has a line that it may not write to. */
    bool isShared(Address line) const
    {
        return !lent.empty() && lentAs(line, Lent::Shared);
    }

    /** Send on the evictions that are due by a cycle. */
    void drain(uint64_t until);

    void startCounting();
    /** The D-cache's figures are there already, and are corrected. */
    void addFigures(Figures &figures) const;

  private:
    /** How the D-cache holds a line, where its own tag does not tell. */
    enum class Lent
    {
        /** It came dirty. */
        Dirty,
        /** The L2 kept it dirty, and must be asked before a store. */
        Shared
    };

    struct Eviction
    {
        uint64_t due;
        Tag tag;
    };

    struct Level : OuterCache
    {
        using OuterCache::OuterCache;

        /** In the order of time. */
        std::deque<Eviction> leaving{};
        /** The last lines to be written, and when each can be read. */
        std::array<std::pair<Address, uint64_t>, 4> written{};
        unsigned writes = 0;
        Counts counts;

        auto findLeaving(Address line)
        {
            return std::find_if(
                leaving.begin(), leaving.end(),
                [&](const Eviction &e) { return e.tag.line() == line; });
        }
    };

    struct Answer
    {
        /** When the cache above has it. */
        uint64_t at;
        /** As bits of a Tag. */
        uint64_t state = 0;
    };

    Answer read(size_t depth, uint64_t sent, Address line, Need need,
                bool upgrading);
    /** Returns when a miss to the line may leave the level. */
    uint64_t makeWay(size_t depth, uint64_t due, Address line);
    void drain(size_t depth, uint64_t until);
    void receive(size_t depth, uint64_t sent, Tag tag);
    void evict(size_t depth, uint64_t due, Tag tag);
    bool lentAs(Address line, Lent how) const
    {
        const auto found = lent.find(line.value);
        return found != lent.end() && found->second == how;
    }

    Memories &memories;
    const Bytes lineSize;
    std::vector<Level> levels;
    std::unordered_map<uint64_t, Lent> lent;
    /** When memory last had an access. */
    uint64_t lastSent = 0;
    static constexpr uint64_t Endless = ~uint64_t(0);
    /** No write reaches it after this. */
    uint64_t latest = Endless;
    uint64_t upgrades = 0, lentWritebacks = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_OUTER_CACHES_HH__
