#ifndef __MEM_CRYPTO_GUARD_CORE_TAG_STORE_HH__
#define __MEM_CRYPTO_GUARD_CORE_TAG_STORE_HH__

#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/scheme.hh"
#include "mem/crypto_guard/core/tree/metadata_cache.hh"

namespace cryptoguard
{

inline const Word TagPlace =
    Word("mac_place", "own",
         "Whether a tag is a transfer of its own, or comes with its line")
        .oneOf({"own", "zone", "ecc"});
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

inline bool
speculates(const Config &config)
{
    return config.orDefault(Verify) == "speculative";
}

/**
 * A tag for each group, at the start of the tag zone, and what it takes to
 * reach one. The bytes of ECC bits lie there too, but need no transfer.
 *
 * A timed access plans with `fetch` or `send` before it calls `get` or `put`.
 */
class TagStore
{
  public:
    /** Give a type the parameters above, and the cache's counters. */
    static void declare(SchemeType &type);
    /** @throws ConfigError */
    static void check(const Config &config);
    static Storage storage(const Config &config, Bytes tag_size);

    TagStore(const Scheme::Context &context, Bytes tag_size);

    Extent of(Group group) const { return {base + size * group.index, size}; }

    /** The step after which a tag is on chip, if it needs one. */
    StepId fetch(Group group, Plan &plan)
    {
        return inEcc    ? NoStep
               : cached ? plan.waitFor(bring(group, plan).fetch)
                        : plan.read(of(group), Traffic::Tag);
    }
    void send(Group group, StepId sealed, Plan &plan);

    /** What is past the tag's size is zeros. */
    Block get(Group group);
    void put(Group group, const Block &tag);

    void flush();
    void evict(Group group);
    /** @throws ConfigError if memory lacks a tag, as a checkpoint must not. */
    void requireFlushed() const;

    const bool inEcc;

  private:
    using Line = tree::MetadataCache::Line;

    Address blockOf(Group group) const
    {
        return of(group).address.alignedDown(tree::BlockSize);
    }
    Line &bring(Group group, Plan &plan);
    void writeBack(Line &line);

    const Address base;
    const Bytes size;
    const bool cached;
    Memory &memory;
    uint64_t &hits, &misses;
    tree::MetadataCache cache;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_TAG_STORE_HH__
