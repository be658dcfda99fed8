#ifndef __BUILTIN_COMMON_OUTER_CACHE_HH__
#define __BUILTIN_COMMON_OUTER_CACHE_HH__

#include "builtin/common/cache.hh"
#include "builtin/common/measurement.hh"
#include "machine/cpu/cpu.hh"

namespace cryptoguard::builtin
{

/**
 * The lines of an L2 or an L3, in the states that gem5's classic caches give
 * them. It allocates on a fill and on a write-back, evicts nothing from the
 * caches above, and hands a dirty line up with the duty to write it back. A
 * host decides when each of these happens.
 */
class OuterCache
{
  public:
    using Need = Cpu::Need;

    /** The crossbar's tick costs the rest of a cycle; then the cache's own. */
    static constexpr uint64_t Crossing = 1, Response = 1;

    struct Counts
    {
        uint64_t accesses = 0, misses = 0;

        void addTo(Figures &figures, size_t depth) const
        {
            figures[depth ? stats::l3Accesses : stats::l2Accesses] = accesses;
            figures[depth ? stats::l3Misses : stats::l2Misses] = misses;
        }
    };

    /** What goes on to the level below, if anything, after so many cycles. */
    struct Leaving
    {
        Tag tag;
        uint64_t delay = 0;
    };

    /** @param depth It is 0 for an L2. */
    OuterCache(const OuterShape &shape, Bytes line, size_t depth)
        : latency(shape.latency), tags(shape.shape, line), feedsL1s(!depth)
    {}

    /** On a hit, the bits of a Tag with which the line goes up. */
    std::optional<uint64_t> serve(Address line, Need need)
    {
        const Tag found = tags.use(line, false);
        if (found.empty())
            return std::nullopt;
        // An I-cache cannot write a line back, so it is never handed that
        // duty.
        if (!found.dirty() || (need == Need::Code && feedsL1s))
            return 0;
        tags.unset(line, Tag::Dirty);
        return Tag::Dirty;
    }

    /** Returns the line that it displaces, which may be empty. */
    Tag install(Address line, bool dirty = false)
    {
        const Cache::Outcome outcome = tags.access(line, dirty);
        return outcome.hit ? Tag() : outcome.old;
    }

    /**
     * The state in which a line that came from below goes up. A cache that had
     * to wait for a dirty line lets only a writer have it.
     */
    uint64_t passUp(Address line, uint64_t state, Need need)
    {
        if (!(state & Tag::Dirty) || need == Need::Write)
            return state;
        tags.access(line, true);
        return Tag::Shared;
    }

    /** Take a line that the cache above has given up. */
    Leaving take(Tag tag)
    {
        if (tag.dirty())
            return {install(tag.line(), true), 2 * latency};
        // Even the news of a clean eviction makes its line the most recent.
        return {tags.use(tag.line(), false).empty() ? tag : Tag(), latency};
    }

    /** It was installed last, and nothing waits for it. */
    void markPrefetched(Address line) { tags.place(line, Tag::Prefetched); }
    /** Whether a prefetcher hears of the access that was served last. */
    bool isNews(Address line, Need need, bool hit)
    {
        return need != Need::Code &&
               (!hit || tags.unset(line, Tag::Prefetched));
    }

    bool holds(Address line) const { return tags.holds(line); }
    /** Another core wants the line, perhaps for itself. Returns it as it was.
     */
    Tag snoop(Address line, bool drops)
    {
        return drops ? tags.flush(line, true) : tags.find(line);
    }

    /** The host fetches that line's set, while other work goes on. */
    void expect(Address line) const { tags.expect(line); }
    void copyTagsOf(const OuterCache &other) { tags = other.tags; }

    const uint64_t latency;

  private:
    Cache tags;
    const bool feedsL1s;
};

/** The L2 and the L3, each once, or an L2 for each core. */
template <typename Level>
class OuterLevels
{
  public:
    /** Calls make(shape, depth) for each cache that one more core brings. */
    template <typename Make>
    void addCore(const std::vector<OuterShape> &shapes, Make make)
    {
        levels = shapes.size();
        for (size_t depth = 0; depth < levels; depth++) {
            const bool is_new = shapes[depth].isPrivate || ofCore.empty();
            path[depth] = is_new ? all.size() : path[depth];
            if (is_new)
                all.push_back(make(shapes[depth], depth));
        }
        ofCore.push_back(path);
    }

    size_t depth() const { return levels; }
    Level &at(size_t depth, unsigned core) { return all[ofCore[core][depth]]; }

    std::vector<Level> all;

  private:
    size_t levels = 0;
    /** Places in `all`: those of the last core, and of each. */
    std::array<size_t, 2> path{};
    std::vector<std::array<size_t, 2>> ofCore;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_OUTER_CACHE_HH__
