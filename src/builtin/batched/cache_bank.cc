#include "builtin/batched/cache_bank.hh"

namespace cryptoguard::builtin
{

namespace
{

Cache
filterFor(const std::vector<Platform *> &platforms,
          CacheShape MachineSpec::*shape)
{
    // More sets than this would only make the filter miss in the host's cache.
    uint64_t bytes = 1 << 20;
    for (const Platform *platform : platforms) {
        if (const CacheShape cache = platform->spec.*shape; cache.bytes)
            bytes = std::min(bytes, cache.bytes / cache.ways);
    }
    return Cache({bytes, 1}, Bytes(platforms.front()->spec.line_bytes));
}

} // anonymous namespace

CacheBank::Side::Side(const std::vector<Platform *> &platforms,
                      CacheShape MachineSpec::*shape)
    : shape(shape), filter(filterFor(platforms, shape))
{
    for (Platform *platform : platforms) {
        const CacheShape wanted = platform->spec.*shape;
        if (!wanted.bytes)
            continue;
        auto level =
            std::find_if(caches.begin(), caches.end(), [&](const Level &each) {
                return each.shape == wanted;
            });
        if (level == caches.end()) {
            level = caches.insert(
                level,
                {wanted, Cache(wanted, Bytes(platform->spec.line_bytes))});
        }
        level->platforms.push_back(platform);
        if (platform->sharesLines())
            level->sharing.push_back(platform);
    }
}

const CacheBank::Level *
CacheBank::Side::of(const Platform &platform) const
{
    const auto found =
        std::find_if(caches.begin(), caches.end(), [&](const Level &each) {
            return each.shape == platform.spec.*shape;
        });
    return found == caches.end() ? nullptr : &*found;
}

inline Cache::Outcome
CacheBank::Level::access(Address line, bool write)
{
    const Cache::Outcome outcome = cache.access(line, write);
    (write ? counts.writeMisses : counts.readMisses) += !outcome.hit;
    counts.writebacks += !outcome.hit && outcome.old.dirty();
    return outcome;
}

CacheBank::CacheBank(const std::vector<Platform *> &platforms)
    : lineSize(platforms.front()->spec.line_bytes),
      writesThrough(platforms.front()->spec.writes_through),
      instructions(platforms, &MachineSpec::icache),
      data(platforms, &MachineSpec::dcache)
{
    for (Platform *platform : platforms)
        platform->attach(instructions.cacheOf(*platform),
                         data.cacheOf(*platform));
}

void
CacheBank::fetchFromEach(uint64_t cycle, Address line)
{
    instructions.filter.access(line, false);
    for (Level &level : instructions.caches) {
        const Cache::Outcome outcome = level.access(line, false);
        if (outcome.hit)
            continue;
        for (Platform *platform : level.platforms)
            platform->fetchMiss(cycle, line, outcome.old);
    }
}

void
CacheBank::accessEach(uint64_t cycle, Address line, bool write)
{
    data.filter.access(line, write);
    for (Level &level : data.caches) {
        const Cache::Outcome outcome = level.access(line, write);
        if (!outcome.hit) {
            for (Platform *platform : level.platforms)
                platform->dataMiss(cycle, line, write, outcome.old);
        } else if (write) {
            for (Platform *platform : level.sharing)
                platform->firstWrite(cycle, line);
        }
    }
}

void
CacheBank::storeThrough(uint64_t cycle, Address first, Address last,
                        unsigned size)
{
    auto touch = [this](Address line) {
        // The line becomes the most recent only in the caches that hold it.
        if (!dataFilter().absorbs(line, false))
            data.filter.emptySetOf(line);
        for (Level &level : data.caches)
            level.counts.writeMisses += level.cache.use(line, false).empty();
    };
    touch(first.alignedDown(lineSize));
    if ((first.value ^ last.value) >= lineSize.count) {
        splitWrites++;
        touch(last.alignedDown(lineSize));
    }
    for (Level &level : data.caches) {
        for (Platform *platform : level.platforms)
            platform->uncachedAccess(cycle, first, last, size, true);
    }
}

void
CacheBank::splitAccess(uint64_t cycle, Address first, Address last, bool write)
{
    (write ? splitWrites : splitReads)++;
    const Address lines[2] = {first.alignedDown(lineSize),
                              last.alignedDown(lineSize)};
    for (Address line : lines)
        data.filter.access(line, write);
    for (Level &level : data.caches) {
        const bool had_second = level.cache.holds(lines[1]);
        const Cache::Outcome outcomes[2] = {level.access(lines[0], write),
                                            level.access(lines[1], write)};
        for (Platform *platform : level.platforms)
            platform->splitAccess(cycle, lines, write, outcomes, had_second);
    }
}

void
CacheBank::startCounting()
{
    splitReads = splitWrites = 0;
    for (Side *side : {&instructions, &data}) {
        for (Level &level : side->caches)
            level.counts = {};
    }
}

} // namespace cryptoguard::builtin
