#include "mem/crypto_guard/core/tree/hash_tree.hh"
#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

namespace
{

const Count Arity = Count("tree_arity", 8, "Children of a tree node")
                        .powersOfTwo(2, 16)
                        .setAs("arity")
                        .stored();
const Count MacBytes = Count("mac_bytes", 8, "Size of a MAC of data")
                           .powersOfTwo(4, 16)
                           .inBytes()
                           .stored();
const Word Format = Word("counters", "split", "How a block holds counters")
                        .oneOf({"monolithic", "split"})
                        .stored();
const Count CacheBytes =
    Count("metadata_cache_bytes", 32 << 10,
          "The metadata cache, in whole sets; 0 means none")
        .between(0, 1 << 30)
        .inBytes()
        .setAs("cache.size");
const Count CacheWays =
    Count("metadata_cache_assoc", 8, "The metadata cache's ways")
        .between(1, 1 << 24)
        .setAs("cache.assoc");
const Flag CacheMacs =
    Flag("cache_macs", true, "The metadata cache holds the MACs of data too")
        .setAs("cache.macs");

const CounterFormat &
formatOf(const Config &config)
{
    return config[Format] == "split" ? splitCounters() : monolithicCounters();
}

Geometry
geometryOf(const Config &config)
{
    return {config, formatOf(config).slots(), config[Arity],
            Bytes(config[MacBytes])};
}

std::unique_ptr<Scheme>
make(const Scheme::Context &context)
{
    const Config &config = context.config;
    const Geometry geometry = geometryOf(config);
    auto macs = [&](MetadataStore &store) {
        // Whole blocks of MACs are worth moving only if they can be kept.
        return config[CacheMacs] && config[CacheBytes]
                   ? cachedMacs(geometry, store)
                   : uncachedMacs(geometry, context.memory);
    };
    return std::make_unique<TreeScheme>(
        context,
        Parts{geometry, formatOf(config),
              std::make_unique<HashTree>(config, geometry),
              MetadataCache(Bytes(config[CacheBytes]), config[CacheWays]),
              macs});
}

void
check(const Config &config)
{
    require(config[CacheBytes] % (BlockSize.count * config[CacheWays]) == 0,
            "the metadata cache (" + std::to_string(config[CacheBytes]) +
                " bytes) must be whole sets of " +
                std::to_string(config[CacheWays]) + " ways of 64 bytes");
    require(Layout(config).groups() >> 40 == 0,
            "the tree covers fewer than 2^40 groups");
}

const bool registered = [] {
    SchemeType type;
    type.name = "tree";
    type.summary = "AES-GCM, with counters under a Bonsai Merkle tree";
    type.authenticates = true;
    type.catches = {true, true, true};
    type.parameters = {Arity,      MacBytes,  Format,
                       CacheBytes, CacheWays, CacheMacs};
    type.counters = {MetadataHits, MetadataMisses, PageReencryptions};
    // In the manner of SGX's engine. docs/schemes.md says where it differs.
    type.presets["sgx"] = {{Arity.name, uint64_t(8)},
                           {MacBytes.name, uint64_t(8)},
                           {Format.name, std::string("monolithic")},
                           {CacheBytes.name, uint64_t(64 << 10)},
                           {CacheWays.name, uint64_t(8)},
                           {CacheMacs.name, false}};
    type.make = make;
    type.storage = [](const Config &config) {
        const Geometry geometry = geometryOf(config);
        return Storage{{},
                       Bytes(config[CacheBytes]) + BlockSize,
                       geometry.macZone,
                       geometry.total};
    };
    type.check = check;
    return registerScheme(type);
}();

} // anonymous namespace

} // namespace cryptoguard::tree
