// How a tree is declared, and put together from its design.

#include "mem/crypto_guard/core/tree/hash_tree.hh"
#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

SchemeType
TreeScheme::type(const std::string &name, const std::string &summary,
                 Designer designer)
{
    SchemeType type;
    type.name = name;
    type.summary = summary;
    type.authenticates = true;
    type.catches = {true, true, true};
    type.recovers = writesMetadataThrough;
    type.parameters = {MetadataCacheBytes, MetadataCacheWays,
                       MetadataCacheWrite, MacsInMetadataCache};
    type.own[MacsInMetadataCache.name] = false;
    type.counters = {MetadataHits, MetadataMisses, PageReencryptions,
                     NodeOverflows};
    MacStore::declare(type, Bytes(8));
    type.make = [designer](const Context &context) {
        return std::make_unique<TreeScheme>(context, designer(context.config));
    };
    type.storage = [designer](const Config &config) {
        const Geometry geometry = designer(config).geometry(config);
        const Storage of_macs = MacStore::storage(config, geometry.macSize);
        Storage storage = geometry.storage();
        storage.onChip =
            of_macs.onChip + Bytes(config[MetadataCacheBytes]) + BlockSize;
        storage.ecc += of_macs.ecc;
        return storage;
    };
    type.check = [](const Config &config) {
        checkMetadataCache(config);
        MacStore::check(config);
        GroupCipher::check(config);
    };
    return type;
}

TreeScheme::TreeScheme(const Context &context, const Design &design)
    : Scheme(context), geometry(design.geometry(config)),
      format(design.formatAt(0)),
      metadata(context, geometry,
               metadataCacheOf(config, design.cachePolicy
                                           ? design.cachePolicy()
                                           : nullptr),
               makeTree(context, design, geometry)),
      macs(makeMacs(context, design)), message{groupBlocks()},
      cipher(config, design.macWidth(config).bits),
      speculative(speculates(config)),
      staged(!metadata.integrity().ordersItsSteps()), hasOwnMacs(design.macs)
{
    if (design.integrity)
        requireFit(format, metadata.integrity());
}

std::unique_ptr<IntegrityTree>
TreeScheme::makeTree(const Context &context, const Design &design,
                     const Geometry &geometry)
{
    if (design.integrity)
        return design.integrity(context, geometry);
    if (design.hashArity)
        return std::make_unique<HashTree>(context.config, geometry);
    return std::make_unique<CounterTree>(context, design);
}

std::unique_ptr<MacStore>
TreeScheme::makeMacs(const Context &context, const Design &design)
{
    if (design.macs)
        return design.macs(context, geometry.macSize);
    if (sharesMetadataCache(config))
        return std::make_unique<SharedMacStore>(context, geometry, metadata);
    return std::make_unique<MacStore>(context, geometry.macSize);
}

} // namespace cryptoguard::tree
