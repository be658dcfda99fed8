#include "builtin/batched/outer_caches.hh"

#include <algorithm>

namespace cryptoguard::builtin
{

namespace
{

/** The crossbar's tick costs the rest of a cycle; then the cache's own. */
constexpr uint64_t Crossing = 1, Response = 1;

} // anonymous namespace

OuterCaches::OuterCaches(const MachineSpec &spec, Memories &memories)
    : memories(memories), lineSize(spec.line_bytes)
{
    for (const OuterShape &each : spec.outer)
        levels.push_back({Cache(each.shape, lineSize), each.latency});
}

uint64_t
OuterCaches::fill(uint64_t sent, Address line, Need need, Tag victim)
{
    drain(sent);
    if (need == Need::Upgrade) {
        lent.erase(line.value);
        upgrades++;
    }
    const Answer answer = read(0, sent, line, need);
    const uint64_t done = answer.at + Response;

    if (need != Need::Code && !lent.empty()) {
        if (lentAs(victim.line(), Lent::Dirty) && !victim.dirty()) {
            victim.bits |= Tag::Dirty;
            lentWritebacks++;
        }
        lent.erase(victim.line().value);
    }
    if (need == Need::Read && (answer.dirty || answer.shared))
        lent[line.value] = answer.dirty ? Lent::Dirty : Lent::Shared;
    if (!victim.empty())
        receive(0, done, victim);
    return done;
}

OuterCaches::Answer
OuterCaches::read(size_t depth, uint64_t sent, Address line, Need need)
{
    if (depth == levels.size()) {
        // Memory's crossbar answers an upgrade itself.
        if (need == Need::Upgrade)
            return {sent + Crossing, false, false};
        const bool code = need == Need::Code;
        const bool rewritten =
            code && (dcache->isDirty(line) || lentAs(line, Lent::Dirty));
        lastSent = std::max(lastSent, sent);
        memories.request(lastSent, {line, lineSize}, code, !rewritten);
        // What the caches are about to send leaves while the core waits.
        latest = lastSent;
        drain(Endless);
        latest = Endless;
        return {memories.await() + Crossing, false, false};
    }

    Level &level = levels[depth];
    // An I-cache cannot write a line back, so it is never handed that duty.
    const bool may_take = need != Need::Code || depth > 0;
    // An upgrade brings no line, so it displaces none.
    const bool upgrading = need == Need::Upgrade;
    const Cache::Outcome outcome = upgrading && !level.cache.holds(line)
                                       ? Cache::Outcome{false, {}}
                                       : level.cache.access(line, false);
    level.accesses++;
    if (outcome.hit) {
        uint64_t latency = level.latency;
        for (auto [written, ready] : level.written) {
            if (written == line && !upgrading && ready > sent + level.latency)
                latency = level.latency + ready - sent;
        }
        if (may_take)
            level.cache.clean(line);
        return {sent + latency + Crossing, may_take && outcome.old.dirty(),
                false};
    }

    level.misses++;
    const Answer below = read(
        depth + 1, makeWay(depth, sent + level.latency, line), line, need);
    if (!outcome.old.empty())
        evict(depth, below.at + level.latency, outcome.old);
    // A cache that had to wait for a dirty line lets only a writer have it.
    const bool keeps = below.dirty && need != Need::Write && !upgrading;
    if (keeps)
        level.cache.access(line, true);
    return {below.at + Response + Crossing, below.dirty && !keeps, keeps};
}

uint64_t
OuterCaches::makeWay(size_t depth, uint64_t due, Address line)
{
    drain(depth, due);
    std::deque<Eviction> &leaving = levels[depth].leaving;
    const auto same = levels[depth].findLeaving(line);
    if (same == leaving.end())
        return due;
    const Tag tag = same->tag;
    leaving.erase(same);
    receive(depth + 1, due, tag);
    return due + 1;
}

void
OuterCaches::drain(size_t depth, uint64_t until)
{
    std::deque<Eviction> &leaving = levels[depth].leaving;
    for (; !leaving.empty() && leaving.front().due < until;
         leaving.pop_front())
        receive(depth + 1, leaving.front().due, leaving.front().tag);
}

void
OuterCaches::drain(uint64_t until)
{
    for (size_t depth = 0; depth < levels.size(); depth++)
        drain(depth, until);
}

void
OuterCaches::receive(size_t depth, uint64_t sent, Tag tag)
{
    const Address line = tag.line();
    if (depth == levels.size()) {
        // A line takes one cycle to cross the crossbar.
        if (tag.dirty()) {
            lastSent = std::max(lastSent, std::min(sent + 1, latest));
            memories.write(lastSent, {line, lineSize});
        }
        return;
    }

    Level &level = levels[depth];
    const auto leaving = level.findLeaving(line);
    if (leaving != level.leaving.end() && !tag.dirty())
        return;
    if (leaving != level.leaving.end())
        level.leaving.erase(leaving);
    if (!tag.dirty() && !level.cache.holds(line))
        return evict(depth, sent + level.latency, tag);
    // Even the news of a clean eviction makes its line the most recent.
    const Cache::Outcome outcome = level.cache.access(line, tag.dirty());
    if (!tag.dirty())
        return;
    const uint64_t ready = sent + 2 * level.latency;
    level.written[level.writes++ % level.written.size()] = {line, ready};
    if (!outcome.hit && !outcome.old.empty())
        evict(depth, ready, outcome.old);
}

void
OuterCaches::evict(size_t depth, uint64_t due, Tag tag)
{
    const bool last = depth + 1 == levels.size();
    if (!tag.dirty() &&
        (last || icache->holds(tag.line()) || dcache->holds(tag.line())))
        return;
    std::deque<Eviction> &leaving = levels[depth].leaving;
    auto place = leaving.end();
    while (place != leaving.begin() && place[-1].due > due)
        --place;
    leaving.insert(place, {due, tag});
}

void
OuterCaches::startCounting()
{
    upgrades = lentWritebacks = 0;
    for (Level &level : levels)
        level.accesses = level.misses = 0;
}

void
OuterCaches::addFigures(Figures &figures) const
{
    // gem5 counts a store to a shared line as a miss.
    figures["dcacheWriteMisses"] += upgrades;
    figures["dcacheFills"] += upgrades;
    figures["dcacheWritebacks"] += lentWritebacks;
    for (size_t depth = 0; depth < levels.size(); depth++) {
        const std::string name = "l" + std::to_string(depth + 2);
        figures[name + "Accesses"] = levels[depth].accesses;
        figures[name + "Misses"] = levels[depth].misses;
    }
}

} // namespace cryptoguard::builtin
