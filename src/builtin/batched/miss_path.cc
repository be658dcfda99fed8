#include "builtin/batched/miss_path.hh"

namespace cryptoguard::builtin
{

using Need = OuterCaches::Need;

MissPath::MissPath(const std::vector<Machine> &machines, const Shared &shared)
    : spec(machines.front().spec), memories(machines, shared)
{
    if (spec.outer.empty())
        return;
    require(spec.icache.bytes && spec.dcache.bytes, "an L2 needs both L1s");
    require(!spec.writes_through, "an L2 needs a D-cache that writes back");
    outer.emplace(spec, memories);
}

void
MissPath::attach(const Cache *code, const Cache *data)
{
    icache = code;
    dcache = data;
    if (outer) {
        outer->icache = icache;
        outer->dcache = dcache;
    }
}

inline uint64_t
MissPath::awaitFill()
{
    // The crossbar's tick costs the rest of a cycle; then the cache's own.
    return memories.await() + 2;
}

inline void
MissPath::writeBack(uint64_t sent, Address line)
{
    // A line takes one cycle to cross the crossbar.
    memories.write(sent + 1, lineAt(line));
}

void
MissPath::fetchMiss(uint64_t cycle, Address line, Tag victim)
{
    const uint64_t sent = timeOf(cycle + 1);
    if (outer)
        return resumeAt(cycle + 1,
                        outer->fill(sent, line, Need::Code, victim));
    const Cache *other = spec.unified ? nullptr : dcache;
    memories.request(sent + snoopOf(other, line), lineAt(line), true,
                     !other || !other->isDirty(line));
    const uint64_t done = awaitFill();
    resumeAt(cycle + 1, done);
    if (victim.dirty())
        writeBack(done, victim.line());
}

void
MissPath::dataMiss(uint64_t cycle, Address line, bool write, Tag victim)
{
    const uint64_t sent = timeOf(cycle + 1);
    if (outer) {
        const Need need = write ? Need::Write : Need::Read;
        return resumeAt(cycle + 1, outer->fill(sent, line, need, victim));
    }
    memories.request(sent + snoopOf(icache, line), lineAt(line), false, true);
    const uint64_t done = awaitFill();
    resumeAt(cycle + 1, done);
    if (victim.dirty())
        writeBack(done, victim.line());
}

void
MissPath::clean(uint64_t cycle, Address line, bool was_dirty)
{
    if (outer)
        throw Failure("error", "the built-in back end has no cbo instructions "
                               "with an L2; use --backend gem5");
    const uint64_t sent = timeOf(cycle + 1);
    if (was_dirty)
        writeBack(sent + 1, line);
    resumeAt(cycle + 1, sent + 2);
}

void
MissPath::firstWrite(uint64_t cycle, Address line)
{
    if (outer->isShared(line))
        resumeAt(cycle + 1, outer->upgrade(timeOf(cycle + 1), line));
}

void
MissPath::twoMisses(uint64_t cycle, const Address (&lines)[2],
                    const Cache::Outcome (&outcomes)[2], bool had_second)
{
    memories.request(timeOf(cycle + 1), lineAt(lines[0]), false, true);
    const uint64_t first_done = awaitFill();
    // The second miss goes ahead of the first's victim, unless it is that
    // line, dirty or clean.
    const std::optional<Address> victim = outcomes[0].dirtyVictim();
    if (victim == lines[1])
        writeBack(first_done, *victim);
    memories.request(first_done + had_second, lineAt(lines[1]), false, true);
    if (victim && victim != lines[1])
        writeBack(first_done + 1, *victim);
    const uint64_t done = awaitFill();
    resumeAt(cycle + 1, done);
    if (outcomes[1].dirtyVictim())
        writeBack(done, outcomes[1].old.line());
}

void
MissPath::splitAccess(uint64_t cycle, const Address (&lines)[2], bool write,
                      const Cache::Outcome (&outcomes)[2], bool had_second)
{
    if (!outcomes[0].hit && !outcomes[1].hit && !outer) {
        twoMisses(cycle, lines, outcomes, had_second);
    } else {
        for (int half : {0, 1}) {
            if (!outcomes[half].hit)
                dataMiss(cycle, lines[half], write, outcomes[half].old);
            else if (write && sharesLines())
                firstWrite(cycle, lines[half]);
        }
        // The core takes one answer in each cycle.
        delay += outcomes[1].hit;
    }
    if (outcomes[1].dirtyVictim() == lines[0])
        memories.refreshLater(lineAt(lines[0]));
}

void
MissPath::uncachedFetch(uint64_t cycle, Address word)
{
    memories.request(timeOf(cycle) + snoopOf(dcache, word), {word, Bytes(4)},
                     true, !dcache);
    resumeAt(cycle, memories.await());
}

void
MissPath::uncachedAccess(uint64_t cycle, Address first, Address last,
                         unsigned size, bool write)
{
    const Address second = last.alignedDown(Bytes(spec.line_bytes));
    const bool split = second != first.alignedDown(Bytes(spec.line_bytes));
    const Bytes rest(split ? (last - second).count + 1 : 0);
    const Extent parts[2] = {{first, Bytes(size - rest.count)},
                             {second, rest}};
    for (unsigned i = 0; i <= split; i++) {
        // Each store's data takes a cycle to cross the crossbar.
        if (write)
            memories.write(timeOf(cycle + 1 + i), parts[i], true);
        else
            memories.request(timeOf(cycle) + snoopOf(icache, first), parts[i],
                             false, true);
    }
    resumeAt(cycle, memories.await());
    for (unsigned i = 0; write && i <= split; i++)
        memories.refreshLater(parts[i]);
}

void
MissPath::startCounting(uint64_t cycle)
{
    if (outer) {
        outer->drain(timeOf(cycle));
        outer->startCounting();
    }
    memories.startCounting(timeOf(cycle));
}

void
MissPath::keepCounts(uint64_t cycle, Figures figures)
{
    if (outer) {
        outer->drain(timeOf(cycle));
        outer->addFigures(figures);
    }
    memories.keepCounts(timeOf(cycle), figures);
}

} // namespace cryptoguard::builtin
