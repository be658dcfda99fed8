#include "mem/crypto_guard/core/macs/mac_store.hh"

#include <algorithm>

namespace cryptoguard
{

namespace
{

using tree::BlockSize;

Bytes
cacheSize(const Config &config)
{
    return Bytes(tagsComeWithData(config) ? 0
                                          : config.orDefault(TagCacheBytes));
}

uint64_t
cacheWays(const Config &config)
{
    return std::clamp<uint64_t>(Bytes(config.orDefault(TagCacheBytes)) /
                                    BlockSize,
                                1, config.orDefault(TagCacheWays));
}

} // anonymous namespace

void
MacStore::declare(SchemeType &type, Bytes own_slot)
{
    type.parameters.insert(
        type.parameters.end(),
        {TagPlace, Verify, TagCacheBytes, TagCacheWays, DataMacBytes});
    type.counters.insert(type.counters.end(), {TagCacheHits, TagCacheMisses});
    type.own[DataMacBytes.name] = own_slot.count;
}

void
MacStore::check(const Config &config)
{
    tree::requireWholeSets("tag cache", Bytes(config.orDefault(TagCacheBytes)),
                           cacheWays(config));
    require(!tagsAreInline(config) || config.group_bytes < MaxGroup.count,
            "a group with an inline tag has at most 2048 bytes");
}

bool
MacStore::keepsNothingBack(const Config &config)
{
    return !cacheSize(config).count || tree::writesMetadataThrough(config);
}

Storage
MacStore::storage(const Config &config, Bytes slot)
{
    Storage storage;
    storage.onChip = cacheSize(config);
    storage.tags = storage.offChip = slot * Layout(config).groups();
    if (storage.onChip.count)
        storage.offChip =
            BlockSize * divideUp(storage.tags.count, BlockSize.count);
    if (tagsAreInEcc(config))
        storage.ecc = storage.tags;
    return storage;
}

MacStore::MacStore(const Scheme::Context &context, Bytes slot)
    : withData(tagsComeWithData(context.config)),
      base(context.config.metadata_base), size(slot),
      cached(cacheSize(context.config).count),
      through(tree::writesMetadataThrough(context.config)),
      memory(context.memory), hits(context.counters[TagCacheHits]),
      misses(context.counters[TagCacheMisses]),
      cache(cacheSize(context.config), cacheWays(context.config))
{}

/** An access counts a block once, however often it comes back to it. */
MacStore::Line &
MacStore::bring(Group group, Plan &plan)
{
    const Extent block{blockOf(group), BlockSize};
    Line *line = cache.inCache(block.address);
    if (line) {
        cache.touch(*line);
        hits += line->lastPlan != plan.serial();
    } else {
        misses++;
        line = &cache.insert(
            {{tree::BlockId::Macs, (block.address - base) / BlockSize},
             block.address});
        line->fetch = plan.refer(plan.read(block, Traffic::Tag));
        memory.read(block, line->bytes.data());
        if (std::optional<Line> victim = cache.takeDirty()) {
            plan.write(
                {victim->address, BlockSize}, Traffic::Tag,
                {plan.waitFor(victim->fetch), plan.waitFor(victim->check)});
            writeBack(*victim);
        }
    }
    line->lastPlan = plan.serial();
    return *line;
}

void
MacStore::send(Group group, StepId sealed, Plan &plan, Traffic traffic)
{
    if (cached && !through) {
        Line &line = bring(group, plan);
        line.dirty = true;
        line.check = plan.refer(plan.join({plan.waitFor(line.check), sealed}));
    } else if (!withData) {
        plan.write(of(group), traffic, {sealed});
    }
}

Block
MacStore::get(Group group)
{
    const Extent extent = of(group);
    Block mac{};
    if (const Line *line = cached ? cache.inCache(blockOf(group)) : nullptr)
        std::copy_n(&line->bytes[(extent.address - line->address).count],
                    size.count, mac.begin());
    else
        memory.read(extent, mac.data());
    return mac;
}

void
MacStore::put(Group group, const Block &mac)
{
    const Extent extent = of(group);
    Line *line = cached ? cache.inCache(blockOf(group)) : nullptr;
    if (line)
        std::copy_n(mac.begin(), size.count,
                    &line->bytes[(extent.address - line->address).count]);
    if (!line || !line->dirty)
        memory.write(extent, mac.data());
}

MacStore::Fetched
MacStore::read(Group group, Plan *plan, Traffic traffic)
{
    const StepId arrived = plan ? fetch(group, *plan, traffic) : NoStep;
    return {get(group), arrived};
}

void
MacStore::write(Group group, const Block &mac, StepId sealed, Plan *plan,
                Traffic traffic)
{
    if (plan)
        send(group, sealed, *plan, traffic);
    put(group, mac);
}

void
MacStore::writeBack(Line &line)
{
    if (std::exchange(line.dirty, false))
        memory.write({line.address, BlockSize}, line.bytes.data());
}

void
MacStore::flush()
{
    for (Line &line : cache.cached())
        writeBack(line);
}

void
MacStore::evict(Group group)
{
    if (Line *line = cache.inCache(blockOf(group))) {
        writeBack(*line);
        cache.drop(*line);
    }
}

void
MacStore::requireFlushed() const
{
    for (const Line &line : cache.cached())
        require(!line.dirty,
                "the tag cache was not written back before the checkpoint");
}

} // namespace cryptoguard
