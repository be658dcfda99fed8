#ifndef __MEM_CRYPTO_GUARD_CORE_SCHEME_HH__
#define __MEM_CRYPTO_GUARD_CORE_SCHEME_HH__

#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "mem/crypto_guard/core/conditions.hh"
#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/counters.hh"
#include "mem/crypto_guard/core/layout.hh"
#include "mem/crypto_guard/core/memory.hh"
#include "mem/crypto_guard/core/plan.hh"
#include "mem/crypto_guard/core/sparse_array.hh"

namespace cryptoguard
{

/** Where a group's bytes lie off chip. A part that it lacks is empty. */
struct Footprint
{
    Extent data, tag, counter;
};

/** What a scheme must hear of, between the windows of a sampled run. */
enum class Ageing
{
    /** No access changes the cost of a later one. */
    Nothing,
    /** These two go to Scheme::age(), with no bytes. */
    Stores,
    LoadsAndStores,
    /** Each access, through load() and store(). It is right for any scheme. */
    WithBytes
};

/**
 * What is stored and checked for a group, and which transfers that takes.
 *
 * A load adds its reads and its engine work to the plan, and names the step
 * that delivers. A store puts its steps after `plan->verified()`.
 *
 * An access with no plan is functional. It changes no timestamp that is in
 * use and nothing that would alter the timing of a later access.
 */
class Scheme
{
  public:
    /** The configuration has been checked, and outlives the scheme. */
    struct Context
    {
        const Config &config;
        Memory &memory;
        Counters &counters;
    };

    explicit Scheme(const Context &context);
    virtual ~Scheme() = default;

    /** @throws Violation if the group fails its check. */
    virtual void load(Group group, uint8_t *plain, Plan *plan) = 0;
    /** @throws Halt */
    virtual void store(Group group, const uint8_t *plain, Plan *plan) = 0;
    /** Finish what the loads and stores of one access left to do. */
    virtual void settle(Plan &plan) {}
    /**
     * The program has flushed a line of the group from its caches. A store of
     * that line comes first, if it was dirty. `settle` follows.
     */
    virtual void lineFlushed(Group group, Plan &plan) {}

    /** It is asked once. Zero means that there are no epochs. */
    virtual Ticks epochLength() const { return {}; }
    /**
     * Called on time, whether an access comes or not. The plan's steps are
     * timed from then, and `settle` follows.
     */
    virtual void endEpoch(Plan &plan) {}

    virtual Ageing ageing() const { return Ageing::WithBytes; }
    /**
     * Change the counters and the caches as a load or a store would, and leave
     * the group's bytes alone. Memory then lacks them, until the host stores
     * them again. The plan needs only the steps of an overflow.
     */
    virtual void age(Group group, bool stores, Plan *plan) {}

    /** Write to memory whatever is cached on chip. */
    virtual void flush() {}
    /**
     * Put in memory, and drop, what is cached on chip of a group's footprint.
     * An attacker can bring that about by using other memory.
     */
    virtual void evict(Group group) {}

    virtual Footprint footprint(Group group) const
    {
        return {dataOf(group), {}, {}};
    }
    /** Bytes that come and go with a transfer of metadata, as ECC bits do. */
    virtual Extent carriedWith(Extent transfer) const { return {}; }
    virtual uint64_t timestamp(Group group)
    {
        return states.get(group.index).timestamp;
    }
    virtual uint64_t epoch() const { return 0; }

    /** The on-chip state, after a flush. */
    virtual void save(std::ostream &out) const;
    virtual void restore(std::istream &in);

    /** The part of the on-chip state that outlasts the power. No flush comes
     * first. */
    virtual void saveNonVolatile(std::ostream &out) const {}
    /**
     * Called on a new scheme, over the memory that a crash has left. It knows
     * which groups were written, and no more than that and what was saved.
     *
     * @throws Violation if it refuses that memory.
     */
    virtual void recover(std::istream &kept, Plan &plan) {}
    /** Take over from a scheme whose power was cut. @throws Violation */
    void succeed(const Scheme &crashed, Plan &plan);

    bool isWritten(Group group) const
    {
        return states.get(group.index).written;
    }
    void forEachWritten(const std::function<void(Group)> &visit) const;

    const Layout layout;
    /** Those of the access in hand, unless the type sets `ignoresTiming`. */
    Conditions conditions;

  protected:
    struct GroupState
    {
        uint32_t timestamp;
        bool written;
    };

    Extent dataOf(Group group) const
    {
        return {group.address, layout.groupSize};
    }
    uint32_t groupBlocks() const { return layout.groupSize.count / 16; }

    const Config &config;
    Memory &memory;
    Counters &counters;
    SparseArray<GroupState> states;
};

/** What a scheme needs beside the data. */
struct Storage
{
    Bytes timestamps;
    /** Timestamps, written bits, the metadata cache and the tree's root. */
    Bytes onChip;
    Bytes tags;
    /** Tags, counters and tree nodes: the size of the tag zone. */
    Bytes offChip;

    // Parts of the tag zone.

    /** What a real memory would keep in its ECC bits: it takes no transfer. */
    Bytes ecc{};
    Bytes counters{}, nodes{};
    /** Levels of nodes, with the root on chip. */
    unsigned levels = 0;
};

/** The attacks that a scheme claims to detect. */
struct Catches
{
    bool spoof = false, relocate = false, replay = false;
};

/** All that the rest of CryptoGuard knows of a scheme. */
struct SchemeType
{
    std::string name;
    /** One line, for `cryptoguard schemes`. */
    std::string summary;
    std::string engineMode = "gcm";
    std::string defaultEngine = "zhang-4p";
    /** Why nobody should build it, if that is not its purpose. */
    std::string warning;
    /** Whether it has tags, and so any use for groups larger than a line. */
    bool authenticates = false;
    /** The conformance check holds it to these two. */
    bool encrypts = true;
    Catches catches;
    /** Whether it claims to lose nothing in a crash. The check holds it to
     * that. */
    std::function<bool(const Config &)> recovers = [](const Config &) {
        return false;
    };
    /**
     * Whether it reads no conditions and no parameter of the engine, so that
     * one run of it can serve many timings. Unless it is set, that is true of
     * those that ship with the core, and false of a user's.
     */
    std::optional<bool> ignoresTiming;

    /** Two schemes may share one, if they declare it alike. */
    std::vector<Parameter> parameters;
    std::vector<Counter> counters;
    std::vector<TrafficKind> traffic;
    /** Its own default for a parameter that it shares, which "own" names. */
    std::map<std::string, Value> own;
    /** Other names for it, each with other defaults for its parameters. */
    std::map<std::string, std::map<std::string, Value>> presets;

    std::function<std::unique_ptr<Scheme>(const Scheme::Context &)> make;
    std::function<Storage(const Config &)> storage = [](const Config &) {
        return Storage();
    };
    /** What the parameters' own ranges do not cover. @throws ConfigError */
    std::function<void(const Config &)> check = [](const Config &) {};
    /** A warning about the values of parameters, or nothing. */
    std::function<std::string(const Config &)> caution = [](const Config &) {
        return std::string();
    };
    /**
     * Whether it is safe only for memory that is never rewritten. If not, the
     * conformance check fails it for using a pad again.
     */
    bool readOnly = false;
    /**
     * A further counter for each way in which it can work. The conformance
     * check fails it unless it meets them all.
     */
    std::vector<Counter> modes;

    bool watchesTiming() const { return !ignoresTiming.value_or(true); }
};

/** For SchemeType::make. */
template <typename S>
std::unique_ptr<Scheme>
makeScheme(const Scheme::Context &context)
{
    return std::make_unique<S>(context);
}

/** A scheme's file calls this to initialise a static of its own. */
bool registerScheme(SchemeType type);

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_SCHEME_HH__
