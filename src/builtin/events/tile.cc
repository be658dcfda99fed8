#include "builtin/events/tile.hh"

namespace cryptoguard::builtin
{

using Need = Cpu::Need;

Tile::Tile(const MachineSpec &spec, const CpuShape &shape, unsigned number,
           SharedCaches &shared, OnMark on_mark)
    : shape(shape), number(number), shared(shared), onMark(std::move(on_mark))
{
    if (shape.hasCaches) {
        require(spec.icache.bytes && spec.dcache.bytes,
                "the event-driven host needs both L1s");
        icache.emplace(spec.icache, shape.line);
        dcache.emplace(spec.dcache, shape.line);
    } else if (spec.cpu.out_of_order) {
        // Each looks the line up on its way down, and takes two cycles back.
        cacheCycles = 1 + 2;
        for (const OuterShape &each : spec.outer)
            cacheCycles += each.latency + 2;
    }
}

bool
Tile::holds(Address line, Need need)
{
    return shape.hasCaches && !(need == Need::Code ? icache : dcache)
                                   ->use(line, need == Need::Write)
                                   .empty();
}

void
Tile::request(unsigned mshr, Address line, Need need, uint64_t pc,
              uint64_t cycle)
{
    shared.read({line, need, pc, number, uint16_t(mshr), !shape.hasCaches},
                cycle);
}

void
Tile::writeBack(int mshr, Extent written, uint64_t cycle)
{
    const SharedCaches::Miss awaited{written.address.alignedDown(shape.line),
                                     Need::Write,
                                     0,
                                     number,
                                     uint16_t(mshr),
                                     true};
    shared.writeDirect(written, mshr < 0 ? nullptr : &awaited, cycle);
}

void
Tile::install(Address line, Need need, uint64_t state, uint64_t cycle)
{
    const Cache::Outcome outcome = need == Need::Code
                                       ? icache->place(line, 0)
                                       : dcache->place(line, state);
    if (outcome.hit || outcome.old.empty())
        return;
    writebacks += outcome.old.dirty();
    shared.evict(outcome.old, cycle);
}

void
Tile::deliver(const SharedCaches::Miss &miss, uint64_t state, uint64_t cycle)
{
    if (shape.hasCaches)
        install(miss.line, miss.need, state, cycle);
    core->filled(miss.number, cycle + cacheCycles);
    core->advance(cycle);
}

void
Tile::warm(const Instruction &in)
{
    using I = Instruction;
    const Address line = Address(in.address).alignedDown(shape.line);
    if (in.kind == I::WriteBack)
        return writeBack(-1, {Address(in.address), Bytes(in.pc)}, 0);
    if (in.kind != I::Fetch && in.kind != I::Load && in.kind != I::Store)
        return;
    const Need need = Cpu::needOf(in.kind);
    if (!shape.hasCaches)
        shared.memory.warm(
            {line, false, need == Need::Code, MemoryPort::Posted});
    else if (!holds(line, need))
        install(line, need,
                shared.warm(line, need) |
                    (need == Need::Write ? Tag::Dirty : 0),
                0);
    if (in.flags & I::Evicts)
        writeBack(-1, {Address(in.pc).alignedDown(shape.line), shape.line}, 0);
}

void
Tile::reached(Mark mark, uint64_t cycle)
{
    onMark(mark, cycle);
    if (mark == Mark::Begin) {
        countingFrom = cycle;
        core->misses = {};
        writebacks = 0;
        for (size_t level = 0; level < shared.depth(); level++)
            shared.countsOf(level, number) = {};
    } else if (mark == Mark::End) {
        tally.add({{stats::cycles, cycle - countingFrom}});
        tally.add(feed->regions.front());
        feed->regions.pop_front();
        if (shape.hasCaches)
            tally.add(figuresOfCaches());
    }
}

Figures
Tile::figuresOfCaches() const
{
    const Cpu::Misses &misses = core->misses;
    Figures figures{{stats::icacheMisses, misses.fetches},
                    {stats::dcacheReadMisses, misses.loads},
                    {stats::dcacheWriteMisses, misses.stores},
                    {stats::dcacheFills, misses.fills},
                    {stats::dcacheWritebacks, writebacks}};
    for (size_t level = 0; level < shared.depth(); level++)
        shared.countsOf(level, number).addTo(figures, level);
    return figures;
}

} // namespace cryptoguard::builtin
