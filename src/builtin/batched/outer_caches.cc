#include "builtin/batched/outer_caches.hh"

#include <algorithm>

namespace cryptoguard::builtin
{

OuterCaches::OuterCaches(const MachineSpec &spec, Memories &memories)
    : memories(memories), lineSize(spec.line_bytes)
{
    for (const OuterShape &each : spec.outer)
        levels.emplace_back(each, lineSize, levels.size());
}

uint64_t
OuterCaches::fill(uint64_t sent, Address line, Need need, Tag victim)
{
    drain(sent);
    const Answer answer = read(0, sent, line, need, false);
    const uint64_t done = answer.at + Level::Response;

    if (need != Need::Code && !lent.empty()) {
        if (lentAs(victim.line(), Lent::Dirty) && !victim.dirty()) {
            victim.bits |= Tag::Dirty;
            lentWritebacks++;
        }
        lent.erase(victim.line().value);
    }
    if (need == Need::Read && answer.state)
        lent[line.value] =
            answer.state & Tag::Dirty ? Lent::Dirty : Lent::Shared;
    if (!victim.empty())
        receive(0, done, victim);
    return done;
}

uint64_t
OuterCaches::upgrade(uint64_t sent, Address line)
{
    drain(sent);
    lent.erase(line.value);
    upgrades++;
    return read(0, sent, line, Need::Write, true).at + Level::Response;
}

OuterCaches::Answer
OuterCaches::read(size_t depth, uint64_t sent, Address line, Need need,
                  bool upgrading)
{
    if (depth == levels.size()) {
        // Memory's crossbar answers an upgrade itself.
        if (upgrading)
            return {sent + Level::Crossing};
        const bool code = need == Need::Code;
        const bool rewritten =
            code && (dcache->isDirty(line) || lentAs(line, Lent::Dirty));
        lastSent = std::max(lastSent, sent);
        memories.request(lastSent, {line, lineSize}, code, !rewritten);
        // What the caches are about to send leaves while the core waits.
        latest = lastSent;
        drain(Endless);
        latest = Endless;
        return {memories.await() + Level::Crossing};
    }

    Level &level = levels[depth];
    level.counts.accesses++;
    if (const std::optional<uint64_t> state = level.serve(line, need)) {
        uint64_t latency = level.latency;
        for (auto [written, ready] : level.written) {
            if (written == line && !upgrading && ready > sent + level.latency)
                latency = level.latency + ready - sent;
        }
        return {sent + latency + Level::Crossing, *state};
    }

    level.counts.misses++;
    // An upgrade brings no line, so it displaces none.
    const Tag victim = upgrading ? Tag() : level.install(line);
    const uint64_t leaves = makeWay(depth, sent + level.latency, line);
    const Answer below = read(depth + 1, leaves, line, need, upgrading);
    evict(depth, below.at + level.latency, victim);
    return {below.at + Level::Response + Level::Crossing,
            level.passUp(line, below.state, need)};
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
    const auto [onward, delay] = level.take(tag);
    if (tag.dirty())
        level.written[level.writes++ % level.written.size()] = {line,
                                                                sent + delay};
    evict(depth, sent + delay, onward);
}

void
OuterCaches::evict(size_t depth, uint64_t due, Tag tag)
{
    const bool last = depth + 1 == levels.size();
    if (tag.empty() || (!tag.dirty() && (last || icache->holds(tag.line()) ||
                                         dcache->holds(tag.line()))))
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
        level.counts = {};
}

void
OuterCaches::addFigures(Figures &figures) const
{
    // gem5 counts a store to a shared line as a miss.
    figures[stats::dcacheWriteMisses] += upgrades;
    figures[stats::dcacheFills] += upgrades;
    figures[stats::dcacheWritebacks] += lentWritebacks;
    for (size_t depth = 0; depth < levels.size(); depth++)
        levels[depth].counts.addTo(figures, depth);
}

} // namespace cryptoguard::builtin
