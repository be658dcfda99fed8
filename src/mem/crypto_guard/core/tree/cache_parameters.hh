#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_CACHE_PARAMETERS_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_CACHE_PARAMETERS_HH__

#include "mem/crypto_guard/core/tree/metadata_cache.hh"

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

/** @throws ConfigError */
inline void
checkMetadataCache(const Config &config)
{
    const uint64_t bytes = config[MetadataCacheBytes];
    const uint64_t ways = config[MetadataCacheWays];
    require(bytes % (BlockSize.count * ways) == 0,
            "the metadata cache (" + std::to_string(bytes) +
                " bytes) must be whole sets of " + std::to_string(ways) +
                " ways of 64 bytes");
}

inline MetadataCache
metadataCacheOf(const Config &config)
{
    return {Bytes(config[MetadataCacheBytes]), config[MetadataCacheWays]};
}

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_CACHE_PARAMETERS_HH__
