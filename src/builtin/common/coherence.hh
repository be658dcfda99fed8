#ifndef __BUILTIN_COMMON_COHERENCE_HH__
#define __BUILTIN_COMMON_COHERENCE_HH__

#include "builtin/common/outer_cache.hh"

namespace cryptoguard::builtin
{

/**
 * Keeps the private caches of several cores coherent, by the MOESI snooping of
 * gem5's classic caches. A dirty line that is shared is the owner's. A host
 * decides when each snoop happens.
 */
class Coherence
{
  public:
    enum class Source
    {
        /** The caches below, as if there were no other core. */
        Below,
        /** Only one that has the line dirty supplies it. */
        Peer,
        /** The core has the bytes, and needs only the right to write. */
        Upgrade
    };

    struct Answer
    {
        Source source;
        /** Bits of a Tag that the line gains as it arrives. */
        uint64_t state;
        /** What a peer's line has pushed out of the core's own L2. */
        Tag victim{};
    };

    explicit Coherence(bool private_l2s) : privateL2s(private_l2s) {}

    /** Both outlive this. A machine may have no L2. */
    void addCore(Cache &l1, OuterCache *l2) { cores.push_back({&l1, l2}); }

    /** A D-cache has missed. */
    Answer snoop(unsigned core, Address line, bool write)
    {
        const Core &own = cores[core];
        bool held = false, dirty = false;
        for (const Core &other : cores) {
            if (&other == &own)
                continue;
            const Tag near = write ? other.l1->flush(line, true)
                                   : other.l1->share(line),
                      far = privateL2s ? other.l2->snoop(line, write) : Tag();
            held |= !near.empty() || !far.empty();
            dirty |= near.dirty() || far.dirty();
        }
        const uint64_t state = write ? Tag::Dirty : held ? Tag::Shared : 0;
        const bool in_l2 = held && privateL2s && own.l2->holds(line);
        if (dirty && (write || !in_l2))
            return {Source::Peer, state,
                    privateL2s ? own.l2->install(line) : Tag()};
        if (!write || !(in_l2 || own.l1->holds(line)))
            return {Source::Below, state};
        if (own.l2)
            own.l2->serve(line, Cpu::Need::Write);
        return {Source::Upgrade, state};
    }

    /** If so, a prefetch of it is dropped. */
    bool isElsewhere(unsigned core, Address line) const
    {
        return std::any_of(cores.begin(), cores.end(), [&](const Core &other) {
            return &other != &cores[core] &&
                   (other.l1->holds(line) ||
                    (privateL2s && other.l2->holds(line)));
        });
    }

    const bool privateL2s;

  private:
    struct Core
    {
        Cache *l1;
        OuterCache *l2;
    };

    std::vector<Core> cores;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_COHERENCE_HH__
