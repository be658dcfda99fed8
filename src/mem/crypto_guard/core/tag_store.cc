#include "mem/crypto_guard/core/tag_store.hh"

namespace cryptoguard
{

namespace
{

using tree::BlockSize;

Bytes
cacheSize(const Config &config)
{
    return Bytes(tagsAreInEcc(config) ? 0 : config.orDefault(TagCacheBytes));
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
TagStore::declare(SchemeType &type)
{
    type.parameters.insert(type.parameters.end(),
                           {TagPlace, Verify, TagCacheBytes, TagCacheWays});
    type.counters.insert(type.counters.end(), {TagCacheHits, TagCacheMisses});
}

void
TagStore::check(const Config &config)
{
    const uint64_t bytes = config.orDefault(TagCacheBytes);
    require(bytes % (BlockSize.count * cacheWays(config)) == 0,
            "the tag cache (" + std::to_string(bytes) +
                " bytes) must be whole sets of " +
                std::to_string(cacheWays(config)) + " ways of 64 bytes");
}

Storage
TagStore::storage(const Config &config, Bytes tag_size)
{
    Storage storage;
    storage.onChip = cacheSize(config);
    storage.tags = storage.offChip = tag_size * Layout(config).groups();
    if (storage.onChip.count)
        storage.offChip =
            BlockSize * divideUp(storage.tags.count, BlockSize.count);
    if (tagsAreInEcc(config))
        storage.ecc = storage.tags;
    return storage;
}

TagStore::TagStore(const Scheme::Context &context, Bytes tag_size)
    : inEcc(tagsAreInEcc(context.config)), base(context.config.metadata_base),
      size(tag_size), cached(cacheSize(context.config).count),
      memory(context.memory), hits(context.counters[TagCacheHits]),
      misses(context.counters[TagCacheMisses]),
      cache(cacheSize(context.config), cacheWays(context.config))
{}

/** An access counts a block once, however often it comes back to it. */
TagStore::Line &
TagStore::bring(Group group, Plan &plan)
{
    const Extent block{blockOf(group), BlockSize};
    Line *line = cache.inCache(block.address);
    if (line) {
        cache.touch(*line);
        hits += line->lastPlan != plan.serial();
    } else {
        misses++;
        line = &cache.insert({{}, block.address});
        line->fetch = plan.refer(plan.read(block, Traffic::Tag));
        memory.read(block, line->bytes.data());
        if (std::optional<Line> victim = cache.takeDirty()) {
            plan.write({victim->address, BlockSize}, Traffic::Tag,
                       {plan.waitFor(victim->fetch)});
            writeBack(*victim);
        }
    }
    line->lastPlan = plan.serial();
    return *line;
}

void
TagStore::send(Group group, StepId sealed, Plan &plan)
{
    if (cached)
        bring(group, plan).dirty = true;
    else if (!inEcc)
        plan.write(of(group), Traffic::Tag, {sealed});
}

Block
TagStore::get(Group group)
{
    Block tag{};
    if (const Line *line = cache.inCache(blockOf(group)))
        std::copy_n(&line->bytes[(of(group).address - line->address).count],
                    size.count, tag.begin());
    else
        memory.read(of(group), tag.data());
    return tag;
}

void
TagStore::put(Group group, const Block &tag)
{
    Line *line = cache.inCache(blockOf(group));
    if (line)
        std::copy_n(tag.begin(), size.count,
                    &line->bytes[(of(group).address - line->address).count]);
    if (!line || !line->dirty)
        memory.write(of(group), tag.data());
}

void
TagStore::writeBack(Line &line)
{
    if (std::exchange(line.dirty, false))
        memory.write({line.address, BlockSize}, line.bytes.data());
}

void
TagStore::flush()
{
    for (Line &line : cache.cached())
        writeBack(line);
}

void
TagStore::evict(Group group)
{
    if (Line *line = cache.inCache(blockOf(group))) {
        writeBack(*line);
        cache.drop(*line);
    }
}

void
TagStore::requireFlushed() const
{
    for (const Line &line : cache.cached())
        require(!line.dirty,
                "the tag cache was not written back before the checkpoint");
}

} // namespace cryptoguard
