#include "builtin/batched/cache_bank.hh"

namespace cryptoguard::builtin
{

namespace
{

Cache
filterFor(const std::vector<MissPath *> &paths, CacheShape MachineSpec::*shape)
{
    // More sets than this would only make the filter miss in the host's cache.
    uint64_t bytes = 1 << 20;
    for (const MissPath *path : paths) {
        if (const CacheShape cache = path->spec.*shape; cache.bytes)
            bytes = std::min(bytes, cache.bytes / cache.ways);
    }
    return Cache({bytes, 1}, Bytes(paths.front()->spec.line_bytes));
}

} // anonymous namespace

CacheBank::Side::Side(const std::vector<MissPath *> &paths,
                      CacheShape MachineSpec::*shape)
    : shape(shape), filter(filterFor(paths, shape))
{
    for (MissPath *path : paths) {
        const CacheShape wanted = path->spec.*shape;
        if (!wanted.bytes)
            continue;
        auto level =
            std::find_if(caches.begin(), caches.end(), [&](const Level &each) {
                return each.shape == wanted;
            });
        if (level == caches.end()) {
            level = caches.insert(
                level, {wanted, Cache(wanted, Bytes(path->spec.line_bytes))});
        }
        level->paths.push_back(path);
        if (path->sharesLines())
            level->sharing.push_back(path);
    }
}

const CacheBank::Level *
CacheBank::Side::of(const MissPath &path) const
{
    const auto found =
        std::find_if(caches.begin(), caches.end(), [&](const Level &each) {
            return each.shape == path.spec.*shape;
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

CacheBank::CacheBank(const std::vector<MissPath *> &paths)
    : lineSize(paths.front()->spec.line_bytes),
      writesThrough(paths.front()->spec.writes_through),
      unified(paths.front()->spec.unified),
      instructions(paths, &MachineSpec::icache),
      data(paths, &MachineSpec::dcache)
{
    for (MissPath *path : paths)
        path->attach(instructions.cacheOf(*path), data.cacheOf(*path));
}

void
CacheBank::fetchFromEach(uint64_t cycle, Address line)
{
    if (unified)
        return fetchAmongData(cycle, line);
    instructions.filter.access(line, false);
    for (Level &level : instructions.caches) {
        const Cache::Outcome outcome = level.access(line, false);
        if (outcome.hit)
            continue;
        for (MissPath *path : level.paths)
            path->fetchMiss(cycle, line, outcome.old);
    }
}

void
CacheBank::fetchAmongData(uint64_t cycle, Address line)
{
    data.filter.access(line, false);
    for (Level &level : data.caches) {
        const Cache::Outcome outcome = level.cache.access(line, false);
        if (outcome.hit)
            continue;
        level.counts.fetchMisses++;
        level.counts.writebacks += outcome.old.dirty();
        for (MissPath *path : level.paths)
            path->fetchMiss(cycle, line, outcome.old);
    }
}

bool
CacheBank::holdsCode(Address address) const
{
    return !unified || std::all_of(data.caches.begin(), data.caches.end(),
                                   [&](const Level &level) {
                                       return level.cache.holds(
                                           address.alignedDown(lineSize));
                                   });
}

void
CacheBank::clean(uint64_t cycle, Address address, bool invalidates)
{
    const Address line = address.alignedDown(lineSize);
    data.filter.emptySetOf(line);
    for (Level &level : data.caches) {
        const bool dirty = level.cache.flush(line, invalidates).dirty();
        for (MissPath *path : level.paths)
            path->clean(cycle, line, dirty);
    }
}

void
CacheBank::accessEach(uint64_t cycle, Address line, bool write)
{
    data.filter.access(line, write);
    for (Level &level : data.caches) {
        const Cache::Outcome outcome = level.access(line, write);
        if (!outcome.hit) {
            for (MissPath *path : level.paths)
                path->dataMiss(cycle, line, write, outcome.old);
        } else if (write) {
            for (MissPath *path : level.sharing)
                path->firstWrite(cycle, line);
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
        for (MissPath *path : level.paths)
            path->uncachedAccess(cycle, first, last, size, true);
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
        for (MissPath *path : level.paths)
            path->splitAccess(cycle, lines, write, outcomes, had_second);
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
