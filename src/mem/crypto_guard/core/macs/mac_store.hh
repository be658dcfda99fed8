#ifndef __MEM_CRYPTO_GUARD_CORE_MACS_MAC_STORE_HH__
#define __MEM_CRYPTO_GUARD_CORE_MACS_MAC_STORE_HH__

#include "mem/crypto_guard/core/cache/metadata_cache.hh"
#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

inline const Word TagPlace =
    Word("mac_place", "own",
         "Whether a tag is a transfer of its own, or comes with its line")
        .oneOf({"own", "zone", "ecc", "inline"});
inline const Word Verify =
    Word("verify", "blocking", "Whether a fill waits for its check")
        .oneOf({"blocking", "speculative"});
inline const Count TagCacheBytes =
    Count("tag_cache_bytes", 0, "A cache of tags, in whole sets; 0 means none")
        .between(0, 1 << 30)
        .inBytes()
        .setAs("tag_cache.size");
inline const Count TagCacheWays =
    Count("tag_cache_assoc", 8, "The tag cache's ways, if it is that large")
        .between(1, 1 << 24)
        .setAs("tag_cache.assoc");
inline const Count DataMacBytes =
    Count("mac_bytes", 8, "Size of a MAC of data")
        .powersOfTwo(4, 16)
        .inBytes()
        .stored();

inline const Counter TagCacheHits{"tagCacheHits", "Hits in the tag cache",
                                  "tag_cache_hits"};
inline const Counter TagCacheMisses{
    "tagCacheMisses", "Misses in the tag cache", "tag_cache_misses"};

/** "own" is the zone, unless the scheme's type has said otherwise. */
inline bool
tagsAreInEcc(const Config &config)
{
    return config.orDefault(TagPlace) == "ecc";
}

/** Whether each follows its data, in the same burst. */
inline bool
tagsAreInline(const Config &config)
{
    return config.orDefault(TagPlace) == "inline";
}

inline bool
tagsComeWithData(const Config &config)
{
    return tagsAreInEcc(config) || tagsAreInline(config);
}

inline bool
speculates(const Config &config)
{
    return config.orDefault(Verify) == "speculative";
}

/** The room that a MAC takes, and how many of those bits are the MAC. */
struct MacWidth
{
    Bytes slot;
    unsigned bits;

    /** A scheme's own width, unless `mac_bytes` gives it another slot. */
    MacWidth under(const Config &config) const
    {
        const bool offered = config.options.count(DataMacBytes.name);
        const Bytes chosen = offered ? Bytes(config[DataMacBytes]) : slot;
        return chosen == slot ? *this
                              : MacWidth{chosen, unsigned(8 * chosen.count)};
    }
};

/**
 * A MAC for each group, at the start of the tag zone, and what it takes to
 * reach one. Those that come with their data lie there too, but need no
 * transfer of their own.
 */
class MacStore
{
  public:
    struct Fetched
    {
        /** What is past the MAC's size is zeros. */
        Block mac;
        /** The step after which it is on chip, if it needs one. */
        StepId arrived;
    };

    /** Give a type the parameters and the counters above. */
    static void declare(SchemeType &type, Bytes own_slot);
    /** @throws ConfigError */
    static void check(const Config &config);
    static Storage storage(const Config &config, Bytes slot);
    /** Whether memory always has the newest MACs. */
    static bool keepsNothingBack(const Config &config);

    MacStore(const Scheme::Context &context, Bytes slot);
    virtual ~MacStore() = default;

    virtual Extent of(Group group) const
    {
        return {base + size * group.index, size};
    }

    /** With no plan, these two are functional. */
    virtual Fetched read(Group group, Plan *plan, Traffic traffic);
    virtual void write(Group group, const Block &mac, StepId sealed,
                       Plan *plan, Traffic traffic);

    virtual bool isCached() const { return cached; }
    /** As Scheme::age(). */
    void age(Group group, bool stores, Plan *plan)
    {
        if (!plan || !isCached())
            return;
        if (stores)
            write(group, {}, NoStep, plan, Traffic::Tag);
        else
            read(group, plan, Traffic::Tag);
    }

    virtual void flush();
    virtual void evict(Group group);
    /** @throws ConfigError if memory lacks a MAC, as a checkpoint must not. */
    virtual void requireFlushed() const;

    // The halves of `read` and `write`: first the plan, and then the bytes.

    StepId fetch(Group group, Plan &plan, Traffic traffic = Traffic::Tag)
    {
        return withData ? NoStep
               : cached ? plan.waitFor(bring(group, plan).fetch)
                        : plan.read(of(group), traffic);
    }
    void send(Group group, StepId sealed, Plan &plan,
              Traffic traffic = Traffic::Tag);
    Block get(Group group);
    void put(Group group, const Block &mac);

    const bool withData;

  private:
    using Line = tree::CacheLine;

    Address blockOf(Group group) const
    {
        return of(group).address.alignedDown(tree::BlockSize);
    }
    Line &bring(Group group, Plan &plan);
    void writeBack(Line &line);

    const Address base;
    const Bytes size;
    const bool cached, through;
    Memory &memory;
    uint64_t &hits, &misses;
    tree::MetadataCache cache;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_MACS_MAC_STORE_HH__
