#include "builtin/common/warm_caches.hh"

namespace cryptoguard::builtin
{

WarmCaches::WarmCaches(const MachineSpec &spec) : lineSize(spec.line_bytes)
{
    for (const OuterShape &each : spec.outer)
        outer.emplace_back(each, lineSize, outer.size());
}

void
WarmCaches::addCore(const MachineSpec &spec, bool has_caches)
{
    std::optional<L1s> &own = cores.emplace_back();
    if (!has_caches)
        return;
    require(spec.icache.bytes && spec.dcache.bytes,
            "the event-driven host needs both L1s");
    own = L1s{{spec.icache, lineSize}, {spec.dcache, lineSize}};
}

void
WarmCaches::access(unsigned core, uint64_t pc, Address line, Cpu::Need need)
{
    const bool code = need == Cpu::Need::Code,
               write = need == Cpu::Need::Write;
    Cache &own = code ? cores[core]->code : cores[core]->data;
    if (!own.use(line, write).empty())
        return;
    if (!outer.empty())
        outer.front().expect(own.nextVictimOf(line).line());
    const bool hit = prefetcher && outer.front().holds(line);
    const uint64_t state = read(0, line, need) | (write ? Tag::Dirty : 0);
    if (prefetcher && outer.front().isNews(line, need, hit)) {
        prefetcher->observe(core, pc, line);
        prefetch();
    }
    const Cache::Outcome outcome = own.place(line, code ? 0 : state);
    if (!outcome.hit)
        evict(0, outcome.old);
}

void
WarmCaches::prefetch()
{
    for (const Address line : prefetcher->wanted) {
        if (outer.front().holds(line))
            continue;
        read(0, line, Cpu::Need::Read);
        outer.front().markPrefetched(line);
    }
    prefetcher->wanted.clear();
}

void
WarmCaches::take(unsigned core, const Instruction &in)
{
    using I = Instruction;
    if (in.kind == I::WriteBack)
        traffic.push_back({{Address(in.address), Bytes(in.pc)}, true, false});
    if (in.kind != I::Fetch && in.kind != I::Load && in.kind != I::Store)
        return;
    const Address line = Address(in.address).alignedDown(lineSize);
    if (cores[core])
        access(core, in.pc, line, Cpu::needOf(in.kind));
    else if (!(in.flags & I::Hits))
        read(outer.size(), line, Cpu::needOf(in.kind));
    if (in.flags & I::Evicts)
        evict(outer.size(),
              {Address(in.pc).alignedDown(lineSize).value | Tag::Dirty});
}

uint64_t
WarmCaches::read(size_t depth, Address line, Cpu::Need need)
{
    if (depth == outer.size()) {
        traffic.push_back({{line, lineSize}, false, need == Cpu::Need::Code});
        return 0;
    }
    OuterCache &cache = outer[depth];
    if (const std::optional<uint64_t> hit = cache.serve(line, need))
        return *hit;
    const uint64_t state = read(depth + 1, line, need);
    evict(depth + 1, cache.install(line));
    return cache.passUp(line, state, need);
}

void
WarmCaches::evict(size_t depth, Tag tag)
{
    for (; depth < outer.size() && !tag.empty(); depth++)
        tag = outer[depth].take(tag).tag;
    if (tag.dirty())
        traffic.push_back({{tag.line(), lineSize}, true, false});
}

} // namespace cryptoguard::builtin
