#ifndef __MEM_CRYPTO_GUARD_CORE_CACHE_METADATA_CACHE_HH__
#define __MEM_CRYPTO_GUARD_CORE_CACHE_METADATA_CACHE_HH__

#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "mem/crypto_guard/core/cache/policy.hh"
#include "mem/crypto_guard/core/config.hh"

namespace cryptoguard::tree
{

inline const Count MetadataCacheBytes =
    Count("metadata_cache_bytes", 32 << 10,
          "The metadata cache, in whole sets; 0 means none")
        .between(0, 1 << 30)
        .inBytes()
        .setAs("cache.size");
inline const Count MetadataCacheWays =
    Count("metadata_cache_assoc", 8, "The metadata cache's ways")
        .between(1, 1 << 24)
        .setAs("cache.assoc");
inline const Word MetadataCacheWrite =
    Word("metadata_cache_write", "back",
         "With through, all that an access changes goes to memory at once")
        .oneOf({"back", "through"})
        .setAs("cache.write");

inline bool
writesMetadataThrough(const Config &config)
{
    return config.orDefault(MetadataCacheWrite) == "through";
}

/**
 * The metadata that is on chip, and so trusted: a cache, and a buffer that
 * holds what the cache cannot until the access in hand is over. A reference to
 * a line lasts until the next insert.
 */
class MetadataCache
{
  public:
    using Line = CacheLine;

    /** @param policy If null, the cache is write-back and LRU. */
    MetadataCache(Bytes size, uint64_t ways,
                  std::shared_ptr<CachePolicy> policy = nullptr);

    Line *inCache(Address address)
    {
        return !sets ? nullptr : isWide() ? lookUp(address) : scan(address);
    }
    Line *inBuffer(Address address)
    {
        for (Line &line : buffer) {
            if (line.address == address && line.lastUse)
                return &line;
        }
        return nullptr;
    }
    Line *find(Address address)
    {
        Line *line = inCache(address);
        return line ? line : inBuffer(address);
    }

    void touch(Line &line)
    {
        line.lastUse = ++uses;
        if (policy && isCached(line))
            policy->used(placeOf(line), line);
    }
    Line &insert(Line line);
    void drop(Line &line);

    /**
     * Take the buffer's lowest dirty line, so that a parent is written once
     * for all its children. The buffer is empty when there is none.
     */
    std::optional<Line> takeDirty();

    bool writesThrough(BlockId id) const
    {
        return policy && policy->writesThrough(id);
    }

    std::vector<Line> &cached() { return lines; }
    const std::vector<Line> &cached() const { return lines; }

  private:
    static constexpr Address NoBlock{~uint64_t(0)};

    bool isWide() const { return ways > 32; }
    bool isCached(const Line &line) const
    {
        return &line >= lines.data() && &line < lines.data() + lines.size();
    }
    CachePolicy::Place placeOf(const Line &line) const
    {
        const uint64_t index = &line - lines.data();
        return {index / ways, index % ways};
    }
    uint64_t setOf(Address address) const
    {
        return (policy ? policy->setOf(address)
                       : address.value / BlockSize.count) %
               sets;
    }

    Line *scan(Address address)
    {
        const uint64_t first = setOf(address) * ways;
        uint64_t found = ways;
        for (uint64_t way = 0; way < ways; way++)
            found = addresses[first + way] == address ? way : found;
        return found == ways ? nullptr : &lines[first + found];
    }
    Line *lookUp(Address address);
    Line &roomIn(uint64_t set);

    const uint64_t ways, sets;
    std::shared_ptr<CachePolicy> policy;
    std::vector<Line> lines, buffer;
    /** Those of the lines, side by side for a quick search. */
    std::vector<Address> addresses;
    uint64_t uses = 0;

    /** How many ways of each set were ever used, and which are empty again. */
    std::vector<uint32_t> filled;
    std::set<uint64_t> emptied;
    /** In a wide cache: where each block is. */
    std::unordered_map<uint64_t, uint64_t> directory;
};

/** @param name Of the cache, for the message. @throws ConfigError */
void requireWholeSets(const std::string &name, Bytes size, uint64_t ways);

/** @throws ConfigError */
inline void
checkMetadataCache(const Config &config)
{
    requireWholeSets("metadata cache", Bytes(config[MetadataCacheBytes]),
                     config[MetadataCacheWays]);
}

inline MetadataCache
metadataCacheOf(const Config &config,
                std::shared_ptr<CachePolicy> policy = nullptr)
{
    return {Bytes(config[MetadataCacheBytes]), config[MetadataCacheWays],
            std::move(policy)};
}

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_CACHE_METADATA_CACHE_HH__
