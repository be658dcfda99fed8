#include "builtin/events/shared_caches.hh"

namespace cryptoguard::builtin
{

namespace
{

using Need = Cpu::Need;

constexpr uint64_t Crossing = OuterCache::Crossing,
                   Response = OuterCache::Response;
/**
 * As configs/system_builder.py gives gem5's: so many in a cache, or in an L3
 * so many for each L2. A prefetch leaves two free.
 */
constexpr unsigned Mshrs = 32, KeptForDemand = 2;
constexpr Address NoLine{1};

} // anonymous namespace

SharedCaches::SharedCaches(const MachineSpec &spec, unsigned core_count,
                           const HostMemory &guest, bool sampled, Cores &cores)
    : memory(spec, guest, sampled,
             [this](uint64_t token, Ticks when) { answered(token, when); }),
      period(spec.cycle_ticks), network(period * spec.network_cycles),
      lineSize(spec.line_bytes), cores(cores), events(1)
{
    events[0].due = Never;
    const auto make = [&](const OuterShape &shape, size_t depth) {
        const bool below_many = depth && spec.hasPrivateL2s();
        Level level{OuterCache(shape, lineSize, depth),
                    std::vector<OuterCache::Counts>(core_count),
                    size_t(Mshrs) * (below_many ? core_count : 1)};
        if (spec.prefetches && !depth)
            level.prefetcher.emplace(core_count);
        return level;
    };
    for (unsigned core = 0; core < core_count; core++)
        levels.addCore(spec.outer, make);
}

Figures
SharedCaches::takeFigures(Ticks now)
{
    Figures figures = memory.takeFigures(now);
    figures[stats::misses] = double(std::exchange(misses, 0));
    figures[stats::missCycles] =
        double(std::exchange(missTime, {}).count) / double(period.count);
    return figures;
}

void
SharedCaches::schedule(Event::Kind kind, size_t depth, const Miss &miss,
                       uint64_t state, uint64_t cycle, MemoryPort::Part part)
{
    const Event event{period * cycle, cycle, kind, uint8_t(depth),
                      uint8_t(state), part,  miss};
    // Arrivals in one cycle go by address. A guard tells of an answer later
    // than a bare memory does, and that must not change their order.
    auto is_before = [&](const Event &other) {
        if (other.due != event.due)
            return other.due < event.due;
        if (other.kind != Event::Arrival)
            return kind != Event::Arrival;
        return kind != Event::Arrival || other.miss.line <= miss.line;
    };
    events.emplace_back();
    Event *at = &events.back();
    for (; is_before(at[-1]); at--)
        *at = at[-1];
    *at = event;
}

void
SharedCaches::step()
{
    const Event event = events.back();
    events.pop_back();
    if (event.kind != Event::Arrival)
        toMemory(event);
    else if (event.depth)
        fill(event.depth - 1, event.miss, event.state, event.cycle);
    else if (isSnooped(event.miss))
        deliverClaimed(event);
    else
        cores.deliver(event.miss, event.state, event.cycle);
}

void
SharedCaches::shareMemory(const MachineSpec &spec,
                          const std::vector<Cache *> &l1s)
{
    coherence.emplace(spec.hasPrivateL2s());
    for (unsigned core = 0; core < l1s.size(); core++)
        coherence->addCore(*l1s[core],
                           depth() ? &levels.at(0, core) : nullptr);
}

/** Cores may read one line together, but one that writes has it alone. */
void
SharedCaches::snoop(const Miss &miss, uint64_t cycle)
{
    const bool write = miss.need == Need::Write;
    uint8_t state = 0;
    for (Claim &other : claims) {
        if (other.line != miss.line)
            continue;
        if (write || other.write)
            return deferred.push_back(miss);
        state = other.state = Tag::Shared;
    }
    const Coherence::Answer found =
        coherence->snoop(miss.core, miss.line, write);
    claims.push_back(
        {miss.line, miss.core, write, uint8_t(state | found.state)});
    if (found.source == Coherence::Source::Below)
        return read(0, miss, cycle);

    // It passes its own L2, and is answered by a peer or by what they share.
    const size_t own = coherence->privateL2s;
    uint64_t latency = Crossing + Response;
    if (own) {
        Level &l2 = levels.at(0, miss.core);
        latency += l2.latency + Crossing + Response;
        l2.counts[miss.core].accesses++;
        l2.counts[miss.core].misses++;
    }
    if (found.source == Coherence::Source::Peer)
        latency += own ? levels.at(0, miss.core).latency : 1;
    else if (own < depth())
        latency += levels.at(own, miss.core).latency;
    evict(1, miss.core, found.victim, cycle + latency);
    schedule(Event::Arrival, 0, miss, 0, cycle + latency);
    lastHits[miss.core] = std::max(lastHits[miss.core], cycle + latency);
}

void
SharedCaches::deliverClaimed(const Event &event)
{
    const Miss &miss = event.miss;
    const auto own = [&] {
        return std::find_if(claims.begin(), claims.end(), [&](const Claim &c) {
            return c.line == miss.line && c.core == miss.core;
        });
    };
    // A writer has no sharer, whatever the cache below made of a reader's
    // miss.
    const uint64_t state =
        own()->write ? Tag::Dirty : event.state | own()->state;
    cores.deliver(miss, state, event.cycle);
    *own() = claims.back();
    claims.pop_back();
    if (std::none_of(deferred.begin(), deferred.end(),
                     [&](const Miss &each) { return each.line == miss.line; }))
        return;
    for (const Miss &each : std::exchange(deferred, {})) {
        if (each.line == miss.line)
            snoop(each, event.cycle);
        else
            deferred.push_back(each);
    }
}

void
SharedCaches::read(const Miss &miss, uint64_t cycle)
{
    if (isSnooped(miss))
        snoop(miss, cycle);
    else
        read(miss.direct ? levels.depth() : 0, miss, cycle);
}

void
SharedCaches::read(size_t depth, const Miss &miss, uint64_t cycle)
{
    if (depth == levels.depth()) {
        memory.expect(miss.line);
        return schedule(Event::Read, depth, miss, false, cycle);
    }
    Level &level = levels.at(depth, miss.core);
    if (!level.room())
        return level.refused.push_back(miss);

    OuterCache::Counts &counts = level.counts[miss.core];
    counts.accesses += !miss.isPrefetch;
    const std::optional<uint64_t> hit = level.serve(miss.line, miss.need);
    if (hit) {
        const uint64_t due =
            cycle + level.latency + Crossing + (depth ? 0 : Response);
        schedule(Event::Arrival, depth, miss, *hit, due);
        if (!miss.isPrefetch)
            lastHits[miss.core] = std::max(lastHits[miss.core], due);
    } else {
        counts.misses += !miss.isPrefetch;
        const auto same =
            std::find(level.lines.begin(), level.lines.end(), miss.line);
        if (same == level.lines.end())
            allocate(depth, miss, cycle + level.latency);
        else
            level.mshrs[same - level.lines.begin()].targets.push_back(miss);
    }
    if (level.prefetcher && level.isNews(miss.line, miss.need, bool(hit))) {
        level.prefetcher->observe(miss.core, miss.pc, miss.line);
        prefetch(miss.core, cycle + 1);
    }
}

void
SharedCaches::allocate(size_t depth, const Miss &miss, uint64_t cycle)
{
    Level &level = levels.at(depth, miss.core);
    if (level.free.empty()) {
        level.free.push_back(level.mshrs.size());
        level.mshrs.emplace_back();
        level.lines.emplace_back();
    }
    Miss sent = miss;
    sent.number = level.free.back();
    level.free.pop_back();
    level.lines[sent.number] = miss.line;
    level.mshrs[sent.number].targets.push_back(miss);
    read(depth + 1, sent, cycle);
}

void
SharedCaches::prefetch(uint16_t core, uint64_t cycle)
{
    Level &level = levels.at(0, core);
    std::deque<Address> &wanted = level.prefetcher->wanted;
    for (; !wanted.empty() && level.room() > KeptForDemand;
         wanted.pop_front()) {
        const Address line = wanted.front();
        if (!level.holds(line) &&
            !std::count(level.lines.begin(), level.lines.end(), line) &&
            !(coherence && coherence->isElsewhere(core, line)))
            allocate(0, {line, Need::Read, 0, core, 0, false, true}, cycle);
    }
}

void
SharedCaches::fill(size_t depth, const Miss &sent, uint64_t state,
                   uint64_t cycle)
{
    const uint16_t number = sent.number;
    Level &level = levels.at(depth, sent.core);
    std::vector<Miss> &targets = level.mshrs[number].targets;
    const Address line = std::exchange(level.lines[number], NoLine);
    evict(depth + 1, sent.core, level.install(line), cycle + level.latency);
    state = level.passUp(line, state, targets.front().need);
    for (const Miss &miss : targets) {
        if (depth || !miss.isPrefetch)
            schedule(Event::Arrival, depth, miss, state,
                     cycle + Response + Crossing + (depth ? 0 : Response));
        else if (targets.size() == 1)
            level.markPrefetched(line);
    }
    targets.clear();
    level.free.push_back(number);

    while (!level.refused.empty() && level.room()) {
        const Miss miss = level.refused.front();
        level.refused.pop_front();
        read(depth, miss, cycle + 1);
    }
    if (level.prefetcher)
        prefetch(sent.core, cycle + 1);
}

void
SharedCaches::evict(size_t depth, unsigned core, Tag tag, uint64_t cycle)
{
    if (depth < levels.depth() && !tag.empty()) {
        const auto [onward, delay] = levels.at(depth, core).take(tag);
        evict(depth + 1, core, onward, cycle + delay);
    } else if (tag.dirty() &&
               (!mayLeave || mayLeave->count(tag.line().value))) {
        writeDirect({tag.line(), lineSize}, nullptr, cycle);
    }
}

void
SharedCaches::writeDirect(Extent written, const Miss *awaited, uint64_t cycle)
{
    const Address line = written.address.alignedDown(lineSize);
    const MemoryPort::Part part{uint16_t((written.address - line).count),
                                uint16_t(written.size.count)};
    memory.expect(line);
    // A line takes one cycle to cross the crossbar.
    schedule(Event::Write, 0,
             awaited ? *awaited : Miss{line, Need::Write, 0, 0, 0, false},
             awaited != nullptr, cycle + 1, part);
}

void
SharedCaches::copyTagsOf(const WarmCaches &warm)
{
    for (size_t i = 0; i < levels.all.size(); i++) {
        Level &level = levels.all[i];
        level.copyTagsOf(warm.outer.all[i]);
        if (level.prefetcher && warm.prefetcher)
            level.prefetcher = warm.prefetcher;
    }
}

void
SharedCaches::toMemory(const Event &event)
{
    const bool write = event.kind == Event::Write;
    uint64_t token = MemoryPort::Posted;
    if (!write || event.state) {
        if (freeTokens.empty()) {
            freeTokens.push_back(inMemory.size());
            inMemory.emplace_back();
        }
        token = freeTokens.back();
        freeTokens.pop_back();
        inMemory[token] = {event.miss, write ? Never : event.due};
    }
    MemoryPort::Request request{event.miss.line, write,
                                event.miss.need == Need::Code, token,
                                event.part};
    if (token != MemoryPort::Posted && !event.miss.isPrefetch)
        request.core = event.miss.core;
    memory.send(request, event.due);
}

void
SharedCaches::answered(uint64_t token, Ticks when)
{
    const auto &[miss, sent] = inMemory[token];
    freeTokens.push_back(token);
    when += network;
    if (sent != Never) {
        misses++;
        missTime += when - sent;
    }
    // A trace's cycles hold those of its caches.
    if (miss.direct)
        return schedule(Event::Arrival, 0, miss, false,
                        divideUp(when.count, period.count));
    schedule(Event::Arrival, levels.depth(), miss, false,
             when / period + Crossing + (levels.depth() ? 0 : Response));
}

} // namespace cryptoguard::builtin
