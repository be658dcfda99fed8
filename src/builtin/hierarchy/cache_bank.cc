#include "builtin/hierarchy/cache_bank.hh"

namespace cryptoguard::builtin
{

namespace
{

Cache
filterFor(const std::vector<Machine *> &machines,
          CacheShape MachineSpec::*shape)
{
    // More sets than this would only make the filter miss in the host's cache.
    uint64_t bytes = 1 << 20;
    for (const Machine *machine : machines) {
        if (const CacheShape cache = machine->spec.*shape; cache.bytes)
            bytes = std::min(bytes, cache.bytes / cache.ways);
    }
    return Cache({bytes, 1}, Bytes(machines.front()->spec.line_bytes));
}

} // anonymous namespace

CacheBank::Side::Side(const std::vector<Machine *> &machines,
                      CacheShape MachineSpec::*shape)
    : shape(shape), filter(filterFor(machines, shape))
{
    for (Machine *machine : machines) {
        const CacheShape wanted = machine->spec.*shape;
        if (!wanted.bytes)
            continue;
        auto shared = std::find_if(
            caches.begin(), caches.end(),
            [&](const Shared &each) { return each.shape == wanted; });
        if (shared == caches.end()) {
            shared = caches.insert(
                shared, {wanted,
                         Cache(wanted, Bytes(machine->spec.line_bytes)),
                         {},
                         {}});
        }
        shared->machines.push_back(machine);
    }
}

const CacheBank::Shared *
CacheBank::Side::of(const Machine &machine) const
{
    const auto found =
        std::find_if(caches.begin(), caches.end(), [&](const Shared &each) {
            return each.shape == machine.spec.*shape;
        });
    return found == caches.end() ? nullptr : &*found;
}

inline Cache::Outcome
CacheBank::Shared::access(Address line, bool write)
{
    const Cache::Outcome outcome = cache.access(line, write);
    (write ? counts.writeMisses : counts.readMisses) += !outcome.hit;
    counts.writebacks += outcome.victim.has_value();
    return outcome;
}

CacheBank::CacheBank(const std::vector<Machine *> &machines)
    : lineSize(machines.front()->spec.line_bytes),
      instructions(machines, &MachineSpec::icache),
      data(machines, &MachineSpec::dcache)
{}

void
CacheBank::fetchFromEach(uint64_t cycle, Address line)
{
    instructions.filter.access(line, false);
    for (Shared &shared : instructions.caches) {
        if (shared.access(line, false).hit)
            continue;
        const bool rewritten = std::any_of(
            data.caches.begin(), data.caches.end(),
            [&](const Shared &d) { return d.cache.isDirty(line); });
        for (Machine *machine : shared.machines) {
            const Shared *own = rewritten ? data.of(*machine) : nullptr;
            machine->fetchMiss(cycle, line, !own || !own->cache.isDirty(line));
        }
    }
}

void
CacheBank::accessEach(uint64_t cycle, Address line, bool write)
{
    data.filter.access(line, write);
    for (Shared &shared : data.caches) {
        const Cache::Outcome outcome = shared.access(line, write);
        if (outcome.hit)
            continue;
        for (Machine *machine : shared.machines)
            machine->dataMiss(cycle, line, outcome.victim);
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
    for (Shared &shared : data.caches) {
        const bool had_second = shared.cache.holds(lines[1]);
        const Cache::Outcome outcomes[2] = {shared.access(lines[0], write),
                                            shared.access(lines[1], write)};
        for (Machine *machine : shared.machines)
            machine->splitAccess(cycle, lines, outcomes, had_second);
    }
}

void
CacheBank::startCounting()
{
    splitReads = splitWrites = 0;
    for (Side *side : {&instructions, &data}) {
        for (Shared &shared : side->caches)
            shared.counts = {};
    }
}

} // namespace cryptoguard::builtin
