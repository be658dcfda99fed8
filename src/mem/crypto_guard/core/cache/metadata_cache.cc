#include "mem/crypto_guard/core/cache/metadata_cache.hh"

#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard::tree
{

MetadataCache::MetadataCache(Bytes size, uint64_t ways,
                             std::shared_ptr<CachePolicy> given)
    : ways(ways), sets(size / BlockSize / ways), policy(std::move(given)),
      lines(sets * ways), addresses(sets * ways, NoBlock), filled(sets)
{
    if (!policy && isWide())
        policy = std::make_shared<ListedLru>();
    if (policy)
        policy->start(sets, ways);
}

MetadataCache::Line *
MetadataCache::lookUp(Address address)
{
    const auto found = directory.find(address.value);
    return found == directory.end() ? nullptr : &lines[found->second];
}

MetadataCache::Line &
MetadataCache::roomIn(uint64_t set)
{
    const uint64_t first = set * ways;
    const auto empty = emptied.lower_bound(first);
    if (empty != emptied.end() && *empty < first + ways)
        return lines[emptied.extract(empty).value()];
    if (filled[set] < ways)
        return lines[first + filled[set]++];

    const uint64_t way = policy
                             ? policy->victim(set, &lines[first], ways)
                             : CachePolicy().victim(set, &lines[first], ways);
    if (way >= ways)
        throw ConfigError("the cache's policy chose way " +
                          std::to_string(way) + " of " + std::to_string(ways));
    Line &victim = lines[first + way];
    if (victim.dirty)
        buffer.push_back(victim);
    if (isWide())
        directory.erase(victim.address.value);
    return victim;
}

MetadataCache::Line &
MetadataCache::insert(Line line)
{
    line.lastUse = ++uses;
    if (!sets)
        return buffer.emplace_back(line);
    Line &placed = roomIn(setOf(line.address)) = line;
    addresses[&placed - lines.data()] = line.address;
    if (isWide())
        directory[line.address.value] = &placed - lines.data();
    if (policy)
        policy->inserted(placeOf(placed), placed);
    return placed;
}

void
MetadataCache::drop(Line &line)
{
    if (isCached(line) && line.lastUse) {
        directory.erase(line.address.value);
        addresses[&line - lines.data()] = NoBlock;
        emptied.insert(&line - lines.data());
    }
    line = {};
}

std::optional<MetadataCache::Line>
MetadataCache::takeDirty()
{
    auto lowest = buffer.end();
    for (auto line = buffer.begin(); line != buffer.end(); ++line) {
        if (line->dirty &&
            (lowest == buffer.end() || line->id.level < lowest->id.level))
            lowest = line;
    }
    if (lowest == buffer.end()) {
        buffer.clear();
        return std::nullopt;
    }
    const Line taken = *lowest;
    buffer.erase(lowest);
    return taken;
}

void
requireWholeSets(const std::string &name, Bytes size, uint64_t ways)
{
    require(size.count % (BlockSize.count * ways) == 0,
            "the " + name + " (" + std::to_string(size.count) +
                " bytes) must be whole sets of " + std::to_string(ways) +
                " ways of 64 bytes");
}

} // namespace cryptoguard::tree
