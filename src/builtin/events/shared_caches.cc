#include "builtin/events/shared_caches.hh"

namespace cryptoguard::builtin
{

namespace
{

using Need = Cpu::Need;

/** The crossbar's tick costs the rest of a cycle; then the cache's own. */
constexpr uint64_t Crossing = 1, Response = 1;
/** As configs/core_builder.py gives gem5's. A prefetch leaves two free. */
constexpr unsigned Mshrs = 32, KeptForDemand = 2;
constexpr Address NoLine{1};

} // anonymous namespace

SharedCaches::SharedCaches(const EventSpec &spec, unsigned core_count,
                           const HostMemory &guest, Cores &cores)
    : memory(spec, guest,
             [this](uint64_t token, Ticks when) { answered(token, when); }),
      period(spec.machine.cycle_ticks), lineSize(spec.machine.line_bytes),
      cores(cores), events(1)
{
    events[0].due = Never;
    for (const OuterShape &each : spec.machine.outer) {
        Level level{Cache(each.shape, lineSize),
                    each.latency,
                    std::vector<Counts>(core_count),
                    std::vector<Address>(Mshrs, NoLine),
                    std::vector<Mshr>(Mshrs),
                    {}};
        for (uint16_t number = Mshrs; number--;)
            level.free.push_back(number);
        levels.push_back(std::move(level));
    }
    if (spec.prefetches && !levels.empty())
        prefetcher.emplace(core_count);
}

void
SharedCaches::schedule(Event::Kind kind, size_t depth, const Miss &miss,
                       uint64_t state, uint64_t cycle, MemorySystem::Part part)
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
        fill(event.depth - 1, event.miss.number, event.state, event.cycle);
    else
        cores.deliver(event.miss, event.state, event.cycle);
}

void
SharedCaches::read(const Miss &miss, uint64_t cycle)
{
    read(miss.direct ? levels.size() : 0, miss, cycle);
}

bool
SharedCaches::hit(size_t depth, Address line, Need need, bool &dirty)
{
    Cache &tags = levels[depth].tags;
    const Tag found = tags.use(line, false);
    // An I-cache cannot write a line back, so it is never handed that duty.
    dirty = found.dirty() && (need != Need::Code || depth > 0);
    if (dirty)
        tags.clean(line);
    return !found.empty();
}

void
SharedCaches::read(size_t depth, const Miss &miss, uint64_t cycle)
{
    if (depth == levels.size()) {
        if (memory.guard)
            memory.guard->expect(miss.line);
        return schedule(Event::Read, depth, miss, false, cycle);
    }
    Level &level = levels[depth];
    if (level.free.empty())
        return level.refused.push_back(miss);

    Counts &counts = level.counts[miss.core];
    counts.accesses += !miss.isPrefetch;
    bool dirty;
    const bool hits = hit(depth, miss.line, miss.need, dirty);
    if (hits) {
        schedule(Event::Arrival, depth, miss, dirty,
                 cycle + level.latency + Crossing + (depth ? 0 : Response));
    } else {
        counts.misses += !miss.isPrefetch;
        const auto same =
            std::find(level.lines.begin(), level.lines.end(), miss.line);
        if (same == level.lines.end())
            allocate(depth, miss, cycle + level.latency);
        else
            level.mshrs[same - level.lines.begin()].targets.push_back(miss);
    }
    if (prefetcher && !depth && miss.need != Need::Code &&
        (!hits || prefetched.erase(miss.line.value))) {
        prefetcher->observe(miss.core, miss.pc, miss.line);
        prefetch(cycle + 1);
    }
}

void
SharedCaches::allocate(size_t depth, const Miss &miss, uint64_t cycle)
{
    Level &level = levels[depth];
    Miss sent = miss;
    sent.number = level.free.back();
    level.free.pop_back();
    level.lines[sent.number] = miss.line;
    level.mshrs[sent.number].targets.push_back(miss);
    read(depth + 1, sent, cycle);
}

void
SharedCaches::prefetch(uint64_t cycle)
{
    Level &level = levels.front();
    std::deque<Address> &wanted = prefetcher->wanted;
    for (; !wanted.empty() && level.free.size() > KeptForDemand;
         wanted.pop_front()) {
        const Address line = wanted.front();
        if (!level.tags.holds(line) &&
            !std::count(level.lines.begin(), level.lines.end(), line))
            allocate(0, {line, Need::Read, 0, 0, 0, false, true}, cycle);
    }
}

void
SharedCaches::fill(size_t depth, uint16_t number, uint64_t state,
                   uint64_t cycle)
{
    Level &level = levels[depth];
    std::vector<Miss> &targets = level.mshrs[number].targets;
    const Address line = std::exchange(level.lines[number], NoLine);
    state = receive(depth, targets.front(), state, cycle + level.latency);
    for (const Miss &miss : targets) {
        if (depth || !miss.isPrefetch)
            schedule(Event::Arrival, depth, miss, state,
                     cycle + Response + Crossing + (depth ? 0 : Response));
        else if (targets.size() == 1)
            prefetched.insert(line.value);
    }
    targets.clear();
    level.free.push_back(number);

    while (!level.refused.empty() && !level.free.empty()) {
        const Miss miss = level.refused.front();
        level.refused.pop_front();
        read(depth, miss, cycle + 1);
    }
    if (prefetcher && !depth)
        prefetch(cycle + 1);
}

uint64_t
SharedCaches::receive(size_t depth, const Miss &first, uint64_t state,
                      uint64_t cycle)
{
    // A cache that had to wait for a dirty line lets only a writer have it.
    const bool keeps = state & Tag::Dirty && first.need != Need::Write;
    install(depth, first.line, keeps, cycle);
    return keeps ? Tag::Shared : state;
}

/** @param cycle When the line that it displaces leaves. */
void
SharedCaches::install(size_t depth, Address line, bool dirty, uint64_t cycle)
{
    const Cache::Outcome outcome = levels[depth].tags.access(line, dirty);
    if (outcome.hit || outcome.old.empty())
        return;
    if (prefetcher && !depth)
        prefetched.erase(outcome.old.line().value);
    evict(depth + 1, outcome.old, cycle);
}

void
SharedCaches::evict(size_t depth, Tag tag, uint64_t cycle)
{
    const Address line = tag.line();
    if (depth < levels.size()) {
        // Even the news of a clean eviction makes its line the most recent.
        if (tag.dirty())
            install(depth, line, true, cycle + 2 * levels[depth].latency);
        else if (levels[depth].tags.use(line, false).empty())
            evict(depth + 1, tag, cycle);
    } else if (tag.dirty()) {
        writeDirect({line, lineSize}, nullptr, cycle);
    }
}

void
SharedCaches::writeDirect(Extent written, const Miss *awaited, uint64_t cycle)
{
    const Address line = written.address.alignedDown(lineSize);
    const MemorySystem::Part part{uint16_t((written.address - line).count),
                                  uint16_t(written.size.count)};
    if (!timed)
        return memory.warm({line, true, false, MemorySystem::Posted, part});
    if (memory.guard)
        memory.guard->expect(line);
    // A line takes one cycle to cross the crossbar.
    schedule(Event::Write, 0,
             awaited ? *awaited : Miss{line, Need::Write, 0, 0, 0, false},
             awaited != nullptr, cycle + 1, part);
}

uint64_t
SharedCaches::warm(size_t depth, Address line, Need need)
{
    if (depth == levels.size()) {
        memory.warm({line, false, need == Need::Code, MemorySystem::Posted});
        return 0;
    }
    bool dirty;
    if (hit(depth, line, need, dirty))
        return dirty;
    return receive(depth, {line, need, 0, 0, 0, false},
                   warm(depth + 1, line, need), 0);
}

void
SharedCaches::toMemory(const Event &event)
{
    const bool write = event.kind == Event::Write;
    uint64_t token = MemorySystem::Posted;
    if (!write || event.state) {
        if (freeTokens.empty()) {
            freeTokens.push_back(inMemory.size());
            inMemory.emplace_back();
        }
        token = freeTokens.back();
        freeTokens.pop_back();
        inMemory[token] = event.miss;
    }
    memory.send({event.miss.line, write, event.miss.need == Need::Code, token,
                 event.part},
                event.due);
}

void
SharedCaches::answered(uint64_t token, Ticks when)
{
    const Miss &miss = inMemory[token];
    freeTokens.push_back(token);
    // A trace's cycles hold those of its caches.
    if (miss.direct)
        return schedule(Event::Arrival, 0, miss, false,
                        divideUp(when.count, period.count));
    schedule(Event::Arrival, levels.size(), miss, false,
             when / period + Crossing + (levels.empty() ? Response : 0));
}

} // namespace cryptoguard::builtin
