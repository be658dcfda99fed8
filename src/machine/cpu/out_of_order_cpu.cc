#include "machine/cpu/out_of_order_cpu.hh"

#include <utility>

namespace cryptoguard
{

namespace
{

using I = Instruction;

// Cycles between the stages of gem5's O3, with its default delays.

constexpr uint64_t FetchToDispatch = 4, FinishToRetire = 2;
/** From issue: a load reaches the cache, and has its data if it hits. */
constexpr uint64_t IssueToAccess = 1, LoadHit = 2;
constexpr uint64_t RetireToStore = 2;
/** Commit lets the oldest issue, and it then goes through the store queue. */
constexpr uint64_t OldestToAtomic = 4;
/** From when an entry is given up, to the dispatch of the next to use it. */
constexpr uint64_t WindowReuse = 3, IssueQueueReuse = 4, LoadQueueReuse = 4,
                   StoreQueueReuse = 4;
/** From a branch's finish, or a fault's retiring, to the squash. */
constexpr uint64_t BranchToSquash = 2, TrapLatency = 14;
constexpr uint64_t SquashToFetch = 1;
constexpr uint64_t Refetch = BranchToSquash + SquashToFetch + FetchToDispatch;
/** From the last retirement before a serial instruction to the next dispatch.
 */
constexpr uint64_t SerialCycles = 8;
/** Instructions between fetch and decode. Each later stage holds a group. */
constexpr uint64_t FetchQueue = 32, LaterStages = 3;

/** As a producer: an access that faults, and so never gives its value. */
constexpr uint64_t Poisoned = ~uint64_t(0) / 2;

uint64_t
bucketOf(uint64_t address)
{
    return address / AliasBytes * 0x9e3779b97f4a7c15 >> 40;
}

size_t
ringFor(size_t count)
{
    size_t size = 1;
    while (size < count)
        size *= 2;
    return size;
}

uint64_t &
inRing(std::vector<uint64_t> &ring, uint64_t count)
{
    return ring[count & (ring.size() - 1)];
}

} // anonymous namespace

OutOfOrderCpu::OutOfOrderCpu(const CpuShape &shape, InstructionSource &source,
                             Port &port, uint64_t start)
    : Cpu(shape, source, port, start),
      loadQueue(shape.loadQueue ? shape.loadQueue
                                : std::max(1u, shape.window / 6)),
      storeQueue(shape.storeQueue ? shape.storeQueue
                                  : std::max(1u, shape.window / 6)),
      slots(ringFor(2 * shape.window + FetchQueue + LaterStages * shape.width),
            Slot{}),
      slotMask(slots.size() - 1), head(slots.size()), tail(head),
      fetchCycle(start), dispatchCycle(start), units(shape.width),
      issueQueue(std::max(1u, shape.window / 3)),
      // A wrong path must not overwrite what the right one will look at.
      loadNumbers(ringFor(2 * loadQueue)), storesDone(ringFor(2 * storeQueue))
{}

void
OutOfOrderCpu::run()
{
    for (;;) {
        retire();
        if (speculation.cause) {
            if (!followWrongPath())
                return;
            continue;
        }
        if (awaited)
            return;
        if (rest.empty() &&
            (isFarAhead(fetchCycle) || (rest = source.next()).empty()))
            return;
        do {
            if (!take(*rest.first))
                return retire();
            const Instruction &taken = *rest.first++;
            if (taken.flags & I::Mispredicted || taken.kind == I::Fault)
                speculate(taken);
        } while (!rest.empty() && !awaited && !speculation.cause);
    }
}

inline bool
OutOfOrderCpu::hasRetired(uint64_t number)
{
    if (number >= head)
        retire();
    return number < head;
}

[[gnu::always_inline]] inline bool
OutOfOrderCpu::take(const Instruction &in)
{
    if (in.kind > I::Marker)
        return takeOther(in);

    const uint64_t oldest = tail - shape.window;
    if (!hasRetired(oldest) || issueQueue.empty())
        return false;
    uint64_t dispatch =
        std::max(dispatchCycle, at(oldest).retire + WindowReuse);
    if (in.kind == I::Load) {
        const uint64_t load = inRing(loadNumbers, loads - loadQueue);
        if (!hasRetired(load))
            return false;
        if (load > oldest)
            dispatch = std::max(dispatch, at(load).retire + LoadQueueReuse);
    } else if (in.kind == I::Store) {
        const uint64_t &done = inRing(storesDone, stores - storeQueue);
        if (done == Unknown)
            retire();
        if (done == Unknown)
            return false;
        dispatch = std::max(dispatch, done + StoreQueueReuse);
    }

    const uint64_t buffered = FetchQueue + LaterStages * shape.width;
    const uint64_t fetched =
        fetchRoom ? fetchCycle
                  : std::max(fetchCycle + 1, at(tail - buffered).dispatch);
    dispatch = std::max({dispatch, fetched + FetchToDispatch,
                         at(tail - shape.width).dispatch + 1});
    const uint64_t queued = issueQueue.firstFrom(dispatch);
    if (queued > dispatch && issueQueue.awaitsMemory() && !speculation.cause &&
        mayHitBy(queued - IssueQueueReuse))
        return false;

    if (!fetchRoom) {
        fetchCycle = fetched;
        fetchRoom = shape.width;
        justSquashed = false;
    }
    fetchRoom = in.flags & I::Taken ? 0 : fetchRoom - 1;
    issueQueue.take(dispatchCycle = queued);
    enter(in, dispatchCycle);
    return true;
}

bool
OutOfOrderCpu::takeOther(const Instruction &in)
{
    switch (in.kind) {
    case I::Fetch:
        return fetchLine(in);
    case I::Pause:
        dispatchCycle += in.address;
        fetchCycle += in.address;
        return true;
    case I::WriteBack:
        awaited = in.flags & I::Awaited ? ++serial : 0;
        plan({dispatchCycle, in.kind, in.flags, false, in.address, in.pc, 0,
              awaited});
        return true;
    default:
        retire();
        if (head != tail || missingStores)
            return false;
        dispatchCycle =
            std::max({dispatchCycle, at(head - 1).retire, lastStoreDone});
        if (in.flags & I::Awaited)
            dispatchCycle = hold(dispatchCycle, in.address);
        else
            dispatchCycle += in.flags & I::Part ? 1 : SerialCycles;
        return true;
    }
}

bool
OutOfOrderCpu::fetchLine(const Instruction &in)
{
    fetchRoom = 0;
    if (port.holds(lineOf(in.address), Need::Code)) {
        // A line is asked for in the cycle before, unless a squash came then.
        fetchCycle += std::exchange(justSquashed, false);
        return true;
    }
    awaited = ++serial;
    plan({fetchCycle, in.kind, in.flags, speculation.cause != 0, in.address,
          in.pc, 0, awaited});
    return true;
}

inline void
OutOfOrderCpu::enter(const Instruction &in, uint64_t dispatch)
{
    const uint64_t number = tail;
    Slot &slot = at(number);
    slot.number = number;
    slot.serial = ++serial;
    slot.dispatch = slot.ready = dispatch;
    slot.finish = Unknown;
    slot.pc = in.pc;
    slot.kind = in.kind;
    slot.flags = in.flags;
    slot.waits = 0;
    slot.firstWaiter = NoLink;
    const uint64_t inputs = std::max(
        {readyAt[in.inputs[0]], readyAt[in.inputs[1]], readyAt[in.inputs[2]]});
    if (inputs == Unknown)
        awaitInputs(in, slot);
    else
        slot.ready = std::max(dispatch, inputs);
    if (in.kind >= I::Load)
        orderAccess(in, slot);
    tail++;
    if (!slot.waits)
        execute(slot);

    for (uint8_t output : in.outputs) {
        if (output == I::Unused)
            continue;
        if (speculation.cause)
            speculation.producers.emplace_back(output, producers[output]);
        producers[output] = in.kind == I::Fault ? Poisoned : number;
        readyAt[output] = in.kind == I::Fault ? Unknown : slot.finish;
    }
}

inline void
OutOfOrderCpu::awaitInputs(const Instruction &in, Slot &slot)
{
    for (unsigned i = 0; i < in.inputs.size(); i++) {
        uint64_t &ready = readyAt[in.inputs[i]];
        if (ready == Unknown)
            ready = dependOn(producers[in.inputs[i]], slot, i);
        else
            slot.ready = std::max(slot.ready, ready);
    }
}

inline uint64_t
OutOfOrderCpu::dependOn(uint64_t producer, Slot &slot, unsigned dependence)
{
    Slot &from = at(producer);
    const uint64_t finish = !inWindow(producer)    ? 0
                            : producer == Poisoned ? Unknown
                                                   : from.finish;
    if (finish != Unknown) {
        if (dependence != OnAlias)
            slot.ready = std::max(slot.ready, finish);
        return finish;
    }
    slot.waits++;
    if (producer == Poisoned)
        return Unknown;
    const Link link = (slot.number & slotMask) * 8 + dependence;
    slot.nextWaiter[dependence] = std::exchange(from.firstWaiter, link);
    if (speculation.cause && producer <= speculation.cause)
        speculation.linked.push_back(&from);
    return Unknown;
}

inline void
OutOfOrderCpu::orderAccess(const Instruction &in, Slot &slot)
{
    slot.address = in.address;
    slot.store = 0;
    if (in.kind == I::Load) {
        inRing(loadNumbers, loads++) = slot.number;
    } else if (in.kind == I::Store) {
        slot.store = stores;
        inRing(storesDone, stores++) = Unknown;
    }
    if (!in.size)
        return;

    if (in.kind == I::Store)
        storeSets.countStore();
    slot.rarelyAliases = in.kind == I::Load && aliasRates.isRare(in.pc);
    if (uint64_t *last =
            slot.rarelyAliases ? nullptr : storeSets.lastStoreFor(in.pc)) {
        dependOn(*last, slot, OnStoreSet);
        if (in.kind == I::Store)
            replace(*last, slot.number);
    }

    slot.bytes = ((1u << in.size) - 1) << in.address % AliasBytes;
    uint64_t &last = lastStores[bucketOf(in.address) % lastStores.size()];
    if (in.kind == I::Store) {
        slot.earlier = replace(last, slot.number);
        return;
    }
    if (inWindow(last))
        findAlias(slot, last);
    if (shape.filtersAliases && !speculation.cause)
        aliasRates.count(in.pc, slot.store);
}

inline uint64_t
OutOfOrderCpu::replace(uint64_t &last, uint64_t number)
{
    if (speculation.cause)
        speculation.replaced.emplace_back(&last, last);
    return std::exchange(last, number);
}

void
OutOfOrderCpu::findAlias(Slot &load, uint64_t number)
{
    load.earlier = 0;
    bool overlapped = false;
    for (; inWindow(number); number = at(number).earlier) {
        const Slot &store = at(number);
        if (store.address / AliasBytes != load.address / AliasBytes)
            continue;
        if (!load.store || store.finish > at(load.store).finish)
            load.store = number;
        if (store.bytes & load.bytes && !std::exchange(overlapped, true))
            load.earlier = load.bytes & ~store.bytes ? 0 : number;
    }
    dependOn(load.store, load, OnAlias);
}

inline void
OutOfOrderCpu::execute(Slot &slot)
{
    if (slot.flags & I::Atomic)
        return;
    uint64_t ready = slot.ready;
    if (slot.kind == I::Load && slot.store) {
        const Slot &store = at(slot.store);
        if (ready + 1 < store.finish) {
            if (!slot.rarelyAliases &&
                (!isWrong(slot) || store.finish < squashCycle()))
                storeSets.join(slot.pc, store.pc);
            ready = store.finish + Refetch;
        }
    }
    const uint64_t issued = units.issue(slot.kind, ready);
    if (slot.kind == I::Load)
        return load(slot, issued);
    slot.finish = issued + Units::latencyOf(slot.kind);
    issueQueue.give(issued + (slot.kind == I::Store) + IssueQueueReuse);
}

inline void
OutOfOrderCpu::load(Slot &slot, uint64_t issued)
{
    const uint64_t access = issued + IssueToAccess;
    bool forwarded = slot.store && slot.earlier;
    if (forwarded) {
        retire();
        forwarded = slot.earlier >= head ||
                    at(slot.earlier).retire + RetireToStore > access;
    }
    if (forwarded || slot.flags & I::Hits ||
        port.holds(lineOf(slot.address), Need::Read)) {
        slot.finish = issued + LoadHit;
        issueQueue.give(slot.finish + IssueQueueReuse);
        return;
    }
    plan({access, I::Load, slot.flags, isWrong(slot), slot.address, slot.pc,
          slot.number, slot.serial});
}

/** The youngest waiter is linked first, so the oldest ends on top. */
inline void
OutOfOrderCpu::wake(Slot &slot)
{
    for (Link link = std::exchange(slot.firstWaiter, NoLink);
         link != NoLink;) {
        Slot &waiter = slots[link / 8];
        if (link % 8 != OnAlias)
            waiter.ready = std::max(waiter.ready, slot.finish);
        if (!--waiter.waits)
            woken.push_back(&waiter);
        link = waiter.nextWaiter[link % 8];
    }
}

void
OutOfOrderCpu::wakeAll(Slot &slot)
{
    wake(slot);
    while (!woken.empty()) {
        Slot &next = *woken.back();
        woken.pop_back();
        execute(next);
        if (next.finish != Unknown)
            wake(next);
    }
}

void
OutOfOrderCpu::completed(const Access &access, uint64_t cycle)
{
    if (access.flags & I::Atomic) {
        Slot &slot = at(access.number);
        inRing(storesDone, slot.store) = slot.finish = cycle;
        issueQueue.give(cycle + IssueQueueReuse);
        wakeAll(slot);
    } else if (access.kind == I::Store) {
        inRing(storesDone, access.number) = cycle;
        lastStoreDone = std::max(lastStoreDone, cycle);
        missingStores--;
    } else if (access.kind != I::Load) {
        if (access.serial == awaited) {
            awaited = 0;
            restartFetch(cycle);
        }
    } else if (wants(access)) {
        Slot &slot = at(access.number);
        slot.finish = cycle + LoadHit - IssueToAccess - 1;
        issueQueue.give(slot.finish + IssueQueueReuse);
        wakeAll(slot);
    }
}

void
OutOfOrderCpu::retire()
{
    const uint64_t end = speculation.cause ? speculation.cause + 1 : tail;
    const uint64_t first = head;
    uint64_t cycle = at(head - 1).retire;
    for (; head < end && at(head).finish != Unknown; head++) {
        Slot &slot = at(head);
        slot.retire = cycle = std::max({cycle, slot.finish + FinishToRetire,
                                        at(head - shape.width).retire + 1});
        if (slot.kind == I::Store)
            commitStore(slot);
        else if (slot.kind == I::Marker)
            plan({cycle, slot.kind, 0, false, slot.address, 0, 0, 0});
    }
    if (at(head).flags & I::Atomic && head < end)
        startAtomic(at(head));
    for (uint64_t number = first; observer && number < head; number++) {
        const Slot &slot = at(number);
        observer->retired(slot.kind, slot.pc, slot.address,
                          slot.retire - at(number - 1).retire);
    }
}

void
OutOfOrderCpu::startAtomic(const Slot &slot)
{
    if (missingStores || std::exchange(lastAtomic, slot.serial) == slot.serial)
        return;
    const uint64_t oldest =
        std::max({slot.dispatch + 1, at(head - 1).retire, lastStoreDone});
    plan({oldest + OldestToAtomic, I::Store, slot.flags, false, slot.address,
          slot.pc, slot.number, slot.serial});
}

inline void
OutOfOrderCpu::commitStore(const Slot &slot)
{
    if (slot.flags & I::Atomic)
        return;
    const uint64_t access = slot.retire + RetireToStore;
    if (slot.flags & I::Hits ||
        port.holds(lineOf(slot.address), Need::Write)) {
        inRing(storesDone, slot.store) = access + 1;
        lastStoreDone = std::max(lastStoreDone, access + 1);
        return;
    }
    missingStores++;
    plan({access, I::Store, slot.flags, false, slot.address, slot.pc,
          slot.store, slot.serial});
}

void
OutOfOrderCpu::speculate(const Instruction &cause)
{
    Speculation &s = speculation;
    s.cause = tail - 1;
    s.output = cause.outputs[0];
    s.loads = loads;
    s.stores = stores;
    s.corrected = false;
    s.exhausted = !rest.empty();
    s.rest = std::exchange(rest, {});
}

/** Returns false if the squash has to wait for memory. */
bool
OutOfOrderCpu::followWrongPath()
{
    Speculation &s = speculation;
    const uint64_t end = squashCycle();
    while (!s.exhausted && !awaited && dispatchCycle < end) {
        if (rest.empty())
            rest = source.wrongPath(std::exchange(s.corrected, false));
        s.exhausted = rest.empty();
        if (s.exhausted || !take(*rest.first))
            break;
        const bool wrong_again = rest.first++->flags & I::Mispredicted;
        if (wrong_again && at(tail - 1).finish != Unknown) {
            s.corrected = true;
            restartFetch(at(tail - 1).finish + BranchToSquash + SquashToFetch);
        }
    }
    if (end != Unknown)
        squash(end);
    return end != Unknown;
}

uint64_t
OutOfOrderCpu::squashCycle() const
{
    const Slot &cause = at(speculation.cause);
    if (cause.kind != I::Fault)
        return cause.finish == Unknown ? Unknown
                                       : cause.finish + BranchToSquash;
    // A trap is taken once all older stores have reached the cache.
    return head <= speculation.cause || missingStores
               ? Unknown
               : std::max(cause.retire, lastStoreDone) + TrapLatency;
}

void
OutOfOrderCpu::squash(uint64_t cycle)
{
    Speculation &s = speculation;
    for (; tail > s.cause + 1; tail--) {
        Slot &slot = at(tail - 1);
        slot.serial = 0;
        if (slot.finish == Unknown)
            issueQueue.give(cycle);
    }
    // The wrong path's links are the newest of each list that is still there.
    for (; !s.linked.empty(); s.linked.pop_back()) {
        Link &first = s.linked.back()->firstWaiter;
        if (first != NoLink)
            first = slots[first / 8].nextWaiter[first % 8];
    }
    for (; !s.replaced.empty(); s.replaced.pop_back())
        *s.replaced.back().first = s.replaced.back().second;
    loads = s.loads;
    stores = s.stores;
    for (; !s.producers.empty(); s.producers.pop_back()) {
        const auto [output, producer] = s.producers.back();
        producers[output] = producer;
        readyAt[output] = Unknown;
    }
    // A fault's instruction comes again, and must not wait for itself.
    if (at(s.cause).kind == I::Fault)
        producers[s.output] = 0;
    s.cause = awaited = 0;
    rest = s.rest;
    cancelWrongPath(cycle);
    dispatchCycle = cycle;
    fetchCycle = 0;
    restartFetch(cycle + SquashToFetch);
    justSquashed = true;
}

/** The next group is fetched in that cycle, or later. */
void
OutOfOrderCpu::restartFetch(uint64_t cycle)
{
    fetchCycle = std::max(fetchCycle + 1, cycle) - 1;
    fetchRoom = 0;
}

} // namespace cryptoguard
