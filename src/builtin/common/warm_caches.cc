#include "builtin/common/warm_caches.hh"

namespace cryptoguard::builtin
{

WarmCaches::WarmCaches(const MachineSpec &spec) : lineSize(spec.line_bytes) {}

void
WarmCaches::addCore(const MachineSpec &spec, bool has_caches)
{
    outer.addCore(spec.outer, [this](const OuterShape &shape, size_t depth) {
        return OuterCache(shape, lineSize, depth);
    });
    std::optional<L1s> &own = cores.emplace_back();
    if (!has_caches)
        return;
    require(spec.icache.bytes && spec.dcache.bytes,
            "the event-driven host needs both L1s");
    own = l1sOf(spec);
}

void
WarmCaches::shareMemory(const MachineSpec &spec)
{
    coherence.emplace(spec.hasPrivateL2s());
    for (unsigned core = 0; core < cores.size(); core++)
        coherence->addCore(cores[core]->data,
                           outer.depth() ? &outer.at(0, core) : nullptr);
}

uint64_t
WarmCaches::readShared(unsigned core, Address line, Cpu::Need need)
{
    const auto [source, state, victim] =
        coherence->snoop(core, line, need == Cpu::Need::Write);
    evict(1, core, victim);
    return source == Coherence::Source::Below
               ? read(0, core, line, need) | state
               : state;
}

void
WarmCaches::access(unsigned core, uint64_t pc, Address line, Cpu::Need need)
{
    const bool code = need == Cpu::Need::Code,
               write = need == Cpu::Need::Write;
    Cache &own = code ? cores[core]->code : cores[core]->data;
    if (!own.use(line, write).empty())
        return;
    OuterCache *const l2 = outer.depth() ? &outer.at(0, core) : nullptr;
    if (l2)
        l2->expect(own.nextVictimOf(line).line());
    const bool trains = l2 && prefetcher, hit = trains && l2->holds(line);
    const uint64_t state = coherence && !code ? readShared(core, line, need)
                                              : read(0, core, line, need) |
                                                    (write ? Tag::Dirty : 0);
    if (trains && l2->isNews(line, need, hit)) {
        prefetcher->observe(core, pc, line);
        prefetch(core);
    }
    const Cache::Outcome outcome = own.place(line, code ? 0 : state);
    if (!outcome.hit)
        evict(0, core, outcome.old);
}

void
WarmCaches::prefetch(unsigned core)
{
    OuterCache &l2 = outer.at(0, core);
    for (const Address line : prefetcher->wanted) {
        if (l2.holds(line) ||
            (coherence && coherence->isElsewhere(core, line)))
            continue;
        read(0, core, line, Cpu::Need::Read, true);
        l2.markPrefetched(line);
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
        read(outer.depth(), core, line, Cpu::needOf(in.kind));
    if (in.flags & I::Evicts)
        evict(outer.depth(), core,
              {Address(in.pc).alignedDown(lineSize).value | Tag::Dirty});
}

uint64_t
WarmCaches::read(size_t depth, unsigned core, Address line, Cpu::Need need,
                 bool prefetches)
{
    if (depth == outer.depth()) {
        traffic.push_back({{line, lineSize}, false, need == Cpu::Need::Code});
        if (!prefetches)
            traffic.back().core = core;
        return 0;
    }
    OuterCache &cache = outer.at(depth, core);
    if (const std::optional<uint64_t> hit = cache.serve(line, need))
        return *hit;
    const uint64_t state = read(depth + 1, core, line, need, prefetches);
    evict(depth + 1, core, cache.install(line));
    return cache.passUp(line, state, need);
}

void
WarmCaches::evict(size_t depth, unsigned core, Tag tag)
{
    for (; depth < outer.depth() && !tag.empty(); depth++)
        tag = outer.at(depth, core).take(tag).tag;
    if (tag.dirty())
        traffic.push_back({{tag.line(), lineSize}, true, false});
}

} // namespace cryptoguard::builtin
