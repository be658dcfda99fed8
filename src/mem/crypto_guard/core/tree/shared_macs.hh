#ifndef __MEM_CRYPTO_GUARD_CORE_TREE_SHARED_MACS_HH__
#define __MEM_CRYPTO_GUARD_CORE_TREE_SHARED_MACS_HH__

#include <algorithm>

#include "mem/crypto_guard/core/macs/mac_store.hh"
#include "mem/crypto_guard/core/tree/metadata_store.hh"

namespace cryptoguard::tree
{

inline const Flag MacsInMetadataCache =
    Flag("cache_macs", true, "The metadata cache holds the MACs of data too")
        .setAs("cache.macs");

/** Whole blocks of MACs are worth moving only if they can be kept. */
inline bool
sharesMetadataCache(const Config &config)
{
    return config.options.count(MacsInMetadataCache.name) &&
           config[MacsInMetadataCache] && config[MetadataCacheBytes] &&
           !tagsComeWithData(config) && !config.orDefault(TagCacheBytes);
}

/** MACs that move in whole blocks through the metadata cache. */
class SharedMacStore : public MacStore
{
  public:
    SharedMacStore(const Scheme::Context &context, const Geometry &geometry,
                   MetadataStore &store)
        : MacStore(context, geometry.macSize), geometry(geometry), store(store)
    {}

    Fetched read(Group group, Plan *plan, Traffic) override
    {
        const MetadataStore::Found found =
            store.read(geometry.macBlockOf(group), plan);
        Block mac{};
        std::copy_n(&found.bytes[geometry.macOffsetOf(group)],
                    geometry.macSize.count, mac.begin());
        return {mac, found.arrived};
    }

    void write(Group group, const Block &mac, StepId sealed, Plan *plan,
               Traffic) override
    {
        store.write(geometry.macBlockOf(group), geometry.macOffsetOf(group),
                    {mac.data(), geometry.macSize.count}, plan, sealed);
    }

    bool isCached() const override { return true; }

    void evict(Group group) override
    {
        store.evict(geometry.macBlockOf(group));
    }

  private:
    const Geometry geometry;
    MetadataStore &store;
};

} // namespace cryptoguard::tree

#endif // __MEM_CRYPTO_GUARD_CORE_TREE_SHARED_MACS_HH__
