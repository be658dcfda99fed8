#include "builtin/events/tile.hh"

namespace cryptoguard::builtin
{

using Need = Cpu::Need;

Tile::Tile(const MachineSpec &spec, const CpuShape &shape, unsigned number,
           SharedCaches &shared, OnMark on_mark)
    : shape(shape), number(number), shared(shared), onMark(std::move(on_mark))
{
    if (!shape.hasCaches && spec.cpu.out_of_order) {
        // Each looks the line up on its way down, and takes two cycles back.
        cacheCycles = 1 + 2;
        for (const OuterShape &each : spec.outer)
            cacheCycles += each.latency + 2;
    }
}

bool
Tile::holds(Address line, Need need)
{
    return shape.hasCaches && !(need == Need::Code ? l1s->code : l1s->data)
                                   .use(line, need == Need::Write)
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
                                       ? l1s->code.place(line, 0)
                                       : l1s->data.place(line, state);
    if (outcome.hit || outcome.old.empty())
        return;
    writebacks += outcome.old.dirty();
    shared.evict(number, outcome.old, cycle);
}

void
Tile::deliver(const SharedCaches::Miss &miss, uint64_t state, uint64_t cycle)
{
    if (shape.hasCaches)
        install(miss.line, miss.need, state, cycle);
    core->filled(miss.number, cycle + cacheCycles);
    core->advance(cycle);
}

Figures
Tile::takeCounts()
{
    if (!shape.hasCaches)
        return {};
    const Cpu::Misses misses = std::exchange(core->misses, {});
    Figures figures{{stats::icacheMisses, misses.fetches},
                    {stats::dcacheReadMisses, misses.loads},
                    {stats::dcacheWriteMisses, misses.stores},
                    {stats::dcacheFills, misses.fills},
                    {stats::dcacheWritebacks, std::exchange(writebacks, 0)}};
    for (size_t level = 0; level < shared.depth(); level++)
        std::exchange(shared.countsOf(level, number), {})
            .addTo(figures, level);
    return figures;
}

} // namespace cryptoguard::builtin
