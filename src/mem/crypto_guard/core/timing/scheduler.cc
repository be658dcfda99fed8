#include "mem/crypto_guard/core/timing/scheduler.hh"

#include <algorithm>

#include "mem/crypto_guard/core/timing/causes.hh"

namespace cryptoguard
{

Scheduler::Scheduler(const Config &config, Counters &counters, Host &host)
    : config(config), counters(counters), host(host), engine(config),
      clock(config), engines(config.engineCount()),
      perChannel(config.enginesFollowChannels())
{
    host.isLink = config.link_rate;
    lines.fill(std::vector<Line>(perChannel ? engines : 1));
    rewind();
}

void
Scheduler::rewind()
{
    for (std::vector<Instant> &units : freeAt)
        units.assign(engines, {});
    baselineFreeAt.assign(config.channels, {});
    busyUntil = {};
}

void
Scheduler::runAlone(const Access &access)
{
    rewind();
    Access &copy = open({}) = access;
    copy.arrival = {};
    copy.acknowledged = !copy.isRead;
    copy.tamperedAt = Never;
    submit();
    while (step(Never)) {
    }
}

inline const Scheduler::Charge &
Scheduler::chargeFor(const Step &step)
{
    Charge &charge = charges[size_t(step.op)];
    if (charge.message.blocks != step.message.blocks ||
        charge.message.masked != step.message.masked ||
        charge.count != step.count) {
        const Cost cost = engine.costOf(step);
        charge = {step.message,
                  step.count,
                  cost,
                  clock.span(cost.latency),
                  clock.span(cost.interval),
                  engine.effortOf(step)};
    }
    return charge;
}

void
Scheduler::submit()
{
    Transaction &t = *pool[active++];
    const std::vector<Step> &steps = t.plan().steps();
    if (t.steps.size() < steps.size())
        t.steps.resize(steps.size());
    uint32_t reads = 0, writes = 0, jobs = 0;
    Transaction::Progress *progress = t.steps.data();
    for (const Step &step : steps) {
        *progress++ = {{}, {Never}, step.waits, 0};
        if (usesEngine(step.op)) {
            const Charge &charge = chargeFor(step);
            counters.engineBusyCycles += charge.cost.busy.count;
            counters.cipherSteps += charge.effort.cipherSteps;
            counters.hashProducts += charge.effort.hashProducts;
            jobs++;
        } else {
            reads += step.op == Op::Read;
            writes += step.op == Op::Write;
        }
    }
    t.watchers.clear();
    t.unended = steps.size();
    t.unissuedReads = reads;
    t.unissuedWrites = writes;
    t.writes = writes > 0;
    t.hasFreeSteps = reads + writes + jobs < steps.size();
    t.held = t.answered = false;
    t.started = Never;
    t.rmwWait = t.rekeyWait = {};

    t.channel =
        config.channels > 1 ? host.channelOf(t.access.extent.address) : 0;
    if (config.reorder) {
        Ticks &baseline = baselineFreeAt[t.channel];
        t.turn = std::max(t.access.arrival, baseline);
        baseline =
            t.turn + (t.access.isRead ? host.turnOf(t.access.extent)
                                      : host.turnOfWrite(t.access.extent));
    }
    agenda.add(t.access.arrival, t, Start);
}

bool
Scheduler::step(Ticks limit)
{
    const Ticks now = agenda.first().due;
    if (now > limit || now == Never)
        return false;
    Transaction *const t = agenda.first().transaction;
    const uint32_t action = agenda.first().action;
    agenda.removeFirst();
    if (action == Start)
        start(*t, now);
    else if (action < Verify)
        run(*t, action - FirstStep, now);
    else if (action == Verify)
        verify(*t, now);
    else if (action == Respond)
        respond(*t, now);
    else
        retire(*t, now);
    return true;
}

void
Scheduler::start(Transaction &t, Ticks now)
{
    t.held = isHeldBack(t);
    held += t.held;
    if (t.held)
        return;
    // Passing a write must not win a read an earlier turn than the baseline's.
    if (config.reorder && t.access.isRead && t.turn > now &&
        followsAWrite(t)) {
        agenda.add(t.turn, t, Start);
        return;
    }

    t.started = t.end = now;
    starting = &t;
    const std::vector<Step> &steps = t.plan().steps();
    const StepId count = steps.size();
    Transaction::Progress *const progress = t.steps.data();
    cursor = 0;
    for (StepId id = 0; t.hasFreeSteps && id < count; id++) {
        if (!isFree(steps[id].op) || steps[id].waits)
            continue;
        progress[id].begin = {now};
        if (steps[id].op == Op::Wait)
            watch(t, id);
        if (!progress[id].waits)
            ready(t, id);
    }
    // What can run now does so at once, which saves an entry for each.
    for (StepId id = 0; id < count; id++) {
        if (progress[id].waits || isFree(steps[id].op))
            continue;
        cursor = id;
        if (progress[id].begin.tick > now) {
            ready(t, id);
        } else {
            progress[id].begin = {now};
            run(t, id, now);
        }
    }
    starting = nullptr;
}

void
Scheduler::watch(Transaction &t, StepId step)
{
    const StepRef ref = t.plan().steps()[step].older;
    for (size_t place = 0; pool[place].get() != &t; place++) {
        Transaction &older = *pool[place];
        if (older.serial() != ref.serial)
            continue;
        const StepId watched =
            ref.step == StepRef::Verified ? older.plan().verified() : ref.step;
        if (watched >= older.plan().steps().size())
            return;
        const Instant end = older.steps[watched].end;
        if (end.tick == Never) {
            older.watchers.push_back({watched, &t, step});
            t.steps[step].waits++;
        } else {
            t.steps[step].begin = std::max(t.steps[step].begin, end);
        }
    }
}

inline void
Scheduler::run(Transaction &t, StepId step, Ticks now)
{
    if (usesEngine(t.plan().steps()[step].op))
        occupy(t, step, now);
    else
        transfer(t, step, now);
}

inline void
Scheduler::transfer(Transaction &t, StepId step, Ticks now)
{
    const bool is_write = t.plan().steps()[step].op == Op::Write;
    if (is_write && !config.reorder && followsAWrite(t)) {
        parked += t.parked.empty();
        t.parked.push_back(step);
        return;
    }
    t.steps[step].begin = {now};
    const Ticks end = host.issue(t, step, now);
    if (is_write && t.unissuedWrites == 1 && held)
        blameUpdate(t, now);
    if (!--(is_write ? t.unissuedWrites : t.unissuedReads) && active > 1)
        release(now);
    if (end != Never)
        ended(t, step, {end});
}

void
Scheduler::completed(Transaction &t, StepId step, Ticks when)
{
    ended(t, step, {when});
}

inline void
Scheduler::occupy(Transaction &t, StepId step, Ticks now)
{
    const Charge &charge = chargeFor(t.plan().steps()[step]);
    Transaction::Progress &progress = t.steps[step];
    if (charge.cost.interval.count) {
        Instant *units = freeAt[size_t(charge.cost.unit)].data();
        progress.engine =
            perChannel ? t.channel
                       : std::min_element(units, units + engines) - units;
        Instant &free = units[progress.engine];
        Line &line =
            lines[size_t(charge.cost.unit)][perChannel ? t.channel : 0];
        if (free.tick > now)
            return wait(line, {&t, step}, free.tick);
        if (progress.begin < free)
            progress.begin = free;
        free = clock.after(progress.begin, charge.interval);
        busyUntil = std::max(busyUntil, free.tick);
        if (line.first == Line::Waiter{&t, step}) {
            line.first = {};
            if (!line.rest.empty()) {
                const Line::Waiter next = line.rest.back();
                line.rest.pop_back();
                // Another engine may be free at once.
                wait(line, next,
                     perChannel || engines == 1 ? std::max(free.tick, now)
                                                : now);
            }
        }
    }
    ended(t, step, clock.after(progress.begin, charge.latency));
}

void
Scheduler::wait(Line &line, Line::Waiter waiter, Ticks free)
{
    if (!line.first.transaction || !line.first.isOlderThan(waiter)) {
        line.first = waiter;
        return agenda.add(free, *waiter.transaction, FirstStep + waiter.step);
    }
    line.rest.insert(std::partition_point(line.rest.begin(), line.rest.end(),
                                          [&](const Line::Waiter &other) {
                                              return waiter.isOlderThan(other);
                                          }),
                     waiter);
}

/** The end may lie ahead, so this only ever queues work. */
void
Scheduler::ended(Transaction &t, StepId step, Instant end)
{
    t.steps[step].end = end;
    t.end = std::max(t.end, end.tick);
    if (!--t.unended)
        agenda.add(t.end, t, Retire);
    const Plan &plan = t.plan();
    if (step == plan.goOn() || step == plan.verified() || !t.watchers.empty())
        announce(t, step);
    plan.forEachWaiter(step, [&](StepId waiter) { satisfy(t, waiter, end); });
}

/** Tell those outside a plan who wait for one of its steps. */
void
Scheduler::announce(Transaction &t, StepId step)
{
    const Plan &plan = t.plan();
    const Instant &end = t.steps[step].end;
    // Retiring answers too, which saves the usual read an entry.
    if (step == plan.goOn() && t.access.isRead &&
        (t.unended || end.tick < t.end))
        agenda.add(end.tick, t, Respond);
    if (step == plan.verified() &&
        (t.access.tamperedAt != Never || step != plan.goOn()))
        agenda.add(end.tick, t, Verify);
    for (const Transaction::Watcher &watcher : t.watchers) {
        if (watcher.watched == step)
            satisfy(*watcher.transaction, watcher.step, end);
    }
}

inline void
Scheduler::satisfy(Transaction &t, StepId step, Instant when)
{
    Transaction::Progress &progress = t.steps[step];
    if (progress.begin < when)
        progress.begin = when;
    if (--progress.waits)
        return;
    // A step that start() has yet to reach is left to it.
    if (&t != starting || step < cursor || isFree(t.plan().steps()[step].op))
        ready(t, step);
}

inline void
Scheduler::ready(Transaction &t, StepId step)
{
    Transaction::Progress &progress = t.steps[step];
    if (isFree(t.plan().steps()[step].op))
        ended(t, step, progress.begin);
    else
        agenda.add(progress.begin.tick, t, FirstStep + step);
}

void
Scheduler::verify(const Transaction &t, Ticks now)
{
    if (t.access.isRead) {
        const Ticks used = t.steps[t.plan().goOn()].end.tick;
        counters.unverifiedCycles += now - std::min(now, used);
    }
    if (t.access.tamperedAt != Never) {
        const Ticks delay = now - t.access.tamperedAt;
        counters.detectionCycles += delay;
        counters.maxDetectionCycles =
            std::max(counters.maxDetectionCycles, delay);
    }
}

void
Scheduler::respond(Transaction &t, Ticks now)
{
    t.answered = true;
    if (t.access.isRead)
        bookCauses(t, now, config, host, counters);
    else
        counters.writeCycles += now - t.access.arrival;
    host.respond(t, now);
}

void
Scheduler::retire(Transaction &t, Ticks now)
{
    if (!t.answered && (t.access.isRead || t.access.acknowledged))
        respond(t, now);
    host.retire(t);
    busyUntil = std::max(busyUntil, now);
    if (t.access.powerCut != NoStep) {
        const Ticks taken = now - t.steps[t.access.powerCut].end.tick;
        counters.crashRecoveryCycles += taken;
        counters.maxCrashRecoveryCycles =
            std::max(counters.maxCrashRecoveryCycles, taken);
    }
    if (t.plan().reencrypts())
        blame(t, now, &Transaction::rekeyWait);

    size_t place = 0;
    while (pool[place].get() != &t)
        place++;
    for (active--; place < active; place++)
        std::swap(pool[place], pool[place + 1]);
    if (t.plan().reencrypts())
        release(now);
}

/** Whether an access may not even start. */
inline bool
Scheduler::holdsBack(const Transaction &older, const Transaction &t) const
{
    if (older.plan().reencrypts() &&
        (older.plan().stallsReads() || !t.access.isRead))
        return true;
    if (!config.reorder && older.unissuedWrites && t.unissuedReads &&
        shareAQueue(older, t))
        return true;
    return (older.unissuedWrites || (older.unissuedReads && t.writes)) &&
           older.access.span.overlaps(t.access.span);
}

inline bool
Scheduler::isHeldBack(const Transaction &t) const
{
    for (size_t place = 0; pool[place].get() != &t; place++) {
        if (holdsBack(*pool[place], t))
            return true;
    }
    return false;
}

inline bool
Scheduler::followsAWrite(const Transaction &t) const
{
    for (size_t place = 0; pool[place].get() != &t; place++) {
        if (pool[place]->unissuedWrites && shareAQueue(*pool[place], t))
            return true;
    }
    return false;
}

/** Let go on those that waited for an older access. */
void
Scheduler::release(Ticks now)
{
    for (size_t place = 0; place < active && (held || parked); place++) {
        Transaction &t = *pool[place];
        if (t.held && !isHeldBack(t)) {
            t.held = false;
            held--;
            agenda.add(now, t, Start);
        } else if (!t.parked.empty() && !followsAWrite(t)) {
            parked--;
            for (; !t.parked.empty(); t.parked.pop_back())
                agenda.add(now, t, FirstStep + t.parked.back());
        }
    }
}

/** Book, for those that an access holds back, their wait up to a time. */
void
Scheduler::blame(const Transaction &older, Ticks until,
                 Ticks Transaction::*cause)
{
    for (size_t place = 0; place < active && held; place++) {
        Transaction &t = *pool[place];
        const Ticks from = std::max(t.access.arrival, older.started);
        if (t.held && t.serial() > older.serial() && from < until &&
            holdsBack(older, t))
            t.*cause += until - from;
    }
}

/** Any write has to be sealed. What it did before that is its update. */
void
Scheduler::blameUpdate(const Transaction &t, Ticks now)
{
    Cycles sealing;
    bool updates = false;
    for (const Step &step : t.plan().steps()) {
        if (step.seals)
            sealing += chargeFor(step).cost.latency;
        else
            updates |= usesEngine(step.op);
    }
    if (updates && !t.access.isRead && !t.plan().reencrypts())
        blame(t, now - std::min(now, clock.span(sealing).tick),
              &Transaction::rmwWait);
}

} // namespace cryptoguard
