#ifndef __MEM_CRYPTO_GUARD_CORE_SEQUENCER_HH__
#define __MEM_CRYPTO_GUARD_CORE_SEQUENCER_HH__

#include <algorithm>
#include <memory>
#include <vector>

#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/counters.hh"
#include "mem/crypto_guard/core/plan.hh"

namespace cryptoguard
{

/** A plan on its way through the guard. Only a Sequencer changes it. */
struct Transaction
{
    enum class Stage
    {
        Start,
        Early,
        Late,
        Finish,
        Retire
    };

    Plan plan;

    Stage stage;
    /** When the stage can run, or Never while that is unknown. */
    Ticks due;
    /** Transfers whose end is not yet known; and those the early work needs.
     */
    size_t pending, pendingEarly;

    Ticks started, firstRead, earlyReady, transfersDone, earlyDone, finished;
    /** Parts of its time in the guard, by cause. */
    Ticks engineWait, rmwWait, rekeyWait;
};

/**
 * The time side of the guard, for both hosts. It orders the transfers, and
 * shares the engine first come, first served. The host provides:
 *
 *   issue(transaction, transfer, index, is_read, now): start a transfer, and
 *       call completed() once its end is known, at once or later.
 *   respond(transaction, now): the requester may go on.
 */
template <typename Host>
class Sequencer
{
  public:
    Sequencer(const Config &config, Counters &counters, Host &host)
        : config(config), counters(counters), host(host)
    {}

    /** A transaction with an empty plan, to fill in and submit. */
    Transaction &open(Ticks arrival)
    {
        if (active == pool.size())
            pool.push_back(std::make_unique<Transaction>());
        Transaction &t = *pool[active];
        t.plan.reset(++serial, arrival);
        return t;
    }

    /** Take the transaction that was opened last. */
    void submit()
    {
        Transaction &t = *pool[active];
        t.stage = Stage::Start;
        t.engineWait = t.rmwWait = t.rekeyWait = {};
        t.due = isHeldBack(active) ? Never : t.plan.arrival;
        active++;
    }

    void completed(Transaction &t, size_t index, Ticks when)
    {
        t.transfersDone = std::max(t.transfersDone, when);
        t.pending--;
        if (t.stage != Stage::Retire) {
            if (index == 0)
                t.firstRead = when;
            if (index < t.plan.readsBeforeEarly) {
                t.earlyReady = std::max(t.earlyReady, when);
                t.pendingEarly--;
            }
        }
        if (!issuing)
            schedule(t, when);
    }

    size_t size() const { return active; }

    /** When something is next due. */
    Ticks next() const { return active ? pool[earliest()]->due : Never; }

    /** Run the step that is next due, if that is by the limit. */
    bool step(Ticks limit)
    {
        if (!active)
            return false;
        const size_t place = earliest();
        Transaction &t = *pool[place];
        const Ticks now = t.due;
        if (now > limit || now == Never)
            return false;
        switch (t.stage) {
        case Stage::Start:
            start(t, now);
            break;
        case Stage::Early:
            t.engineWait = std::max(engineFree, now) - now;
            t.earlyDone = runEngine(t.plan.early, now);
            t.stage = Stage::Late;
            schedule(t, now);
            break;
        case Stage::Late:
            late(t, now);
            break;
        case Stage::Finish:
            finish(place, now);
            break;
        case Stage::Retire:
            retire(place, now);
            break;
        }
        return true;
    }

    /** Whole cycles of the guard's clock, however the engine is clocked. */
    Ticks duration(Cycles cycles) const
    {
        const Ticks exact = Ticks(config.engine_ticks) * cycles.count;
        if (config.engine_ticks == config.cycle_ticks)
            return exact;
        return Ticks(config.cycle_ticks) *
               divideUp(exact.count, config.cycle_ticks);
    }

  private:
    using Stage = Transaction::Stage;

    /** Of those that are due together, the oldest. */
    size_t earliest() const
    {
        size_t best = 0;
        for (size_t place = 1; place < active; place++) {
            if (pool[place]->due < pool[best]->due)
                best = place;
        }
        return best;
    }

    /**
     * Memory sees requests in the order that the baseline's would. With
     * reorder, only accesses to one group keep their order.
     */
    bool holdsBack(const Transaction &older, const Transaction &younger) const
    {
        if (older.plan.reencrypts)
            return true;
        return older.stage != Stage::Retire && !older.plan.writes.empty() &&
               (!config.reorder ||
                older.plan.span.overlaps(younger.plan.span));
    }

    bool isHeldBack(size_t place) const
    {
        for (size_t older = 0; older < place; older++) {
            if (holdsBack(*pool[older], *pool[place]))
                return true;
        }
        return false;
    }

    bool awaitsMetadata(const Transaction &t) const
    {
        for (size_t place = 0; t.plan.after && place < active; place++) {
            if (pool[place]->plan.serial == t.plan.after)
                return pool[place]->stage != Stage::Retire;
        }
        return false;
    }

    /** Work out when a started transaction can go on. */
    void schedule(Transaction &t, Ticks now)
    {
        if (t.stage == Stage::Early) {
            t.due = t.pendingEarly ? Never : t.earlyReady;
        } else if (t.stage == Stage::Late) {
            t.due = t.pending || awaitsMetadata(t)
                        ? Never
                        : std::max({now, t.transfersDone, t.earlyDone});
        } else {
            t.due = t.pending ? Never : t.transfersDone;
        }
    }

    /** Let go on those that waited for an older transaction. */
    void release(size_t first, Ticks now)
    {
        for (size_t place = first; place < active; place++) {
            Transaction &t = *pool[place];
            if (t.due != Never)
                continue;
            if (t.stage == Stage::Late)
                schedule(t, now);
            else if (t.stage == Stage::Start && !isHeldBack(place))
                t.due = std::max(now, t.plan.arrival);
        }
    }

    void issue(Transaction &t, const std::vector<Transfer> &transfers,
               bool is_read, Ticks now)
    {
        t.pending = transfers.size();
        t.transfersDone = now;
        issuing = true;
        for (size_t index = 0; index < transfers.size(); index++)
            host.issue(t, transfers[index], index, is_read, now);
        issuing = false;
        schedule(t, now);
    }

    Ticks runEngine(Work work, Ticks now)
    {
        const Ticks begin = std::max(now, engineFree);
        engineFree = begin + duration(work.interval);
        return begin + duration(work.latency);
    }

    void start(Transaction &t, Ticks now)
    {
        t.started = t.firstRead = t.earlyReady = t.earlyDone = now;
        t.pendingEarly = t.plan.readsBeforeEarly;
        t.stage = t.plan.early.latency.count ? Stage::Early : Stage::Late;
        issue(t, t.plan.reads, true, now);
    }

    void late(Transaction &t, Ticks now)
    {
        // Of a wait for the early work, only what outlasted the reads counts.
        const Ticks ready = std::max(t.transfersDone, t.earlyDone);
        t.engineWait =
            std::min(t.engineWait, ready - t.transfersDone) + (now - ready);
        t.finished = now;
        if (t.plan.late.latency.count) {
            t.engineWait += std::max(engineFree, now) - now;
            t.finished = runEngine(t.plan.late, now);
        }
        t.stage = Stage::Finish;
        t.due = t.finished;
    }

    void finish(size_t place, Ticks now)
    {
        Transaction &t = *pool[place];
        if (t.plan.tamperedAt != Never) {
            const Ticks delay = now - t.plan.tamperedAt;
            counters.detectionCycles += delay;
            counters.maxDetectionCycles =
                std::max(counters.maxDetectionCycles, delay);
        }
        if (t.plan.isRead) {
            account(t, now);
            host.respond(t, now);
        } else if (!t.plan.reencrypts &&
                   t.plan.late.latency > t.plan.sealing) {
            blame(place, now - duration(t.plan.sealing),
                  &Transaction::rmwWait);
        }

        t.stage = Stage::Retire;
        issue(t, t.plan.writes, false, now);
        if (!t.pending && !t.plan.acknowledged && !t.plan.reencrypts)
            retire(place, now);
        else
            release(place + 1, now);
    }

    void retire(size_t place, Ticks now)
    {
        Transaction &t = *pool[place];
        if (t.plan.reencrypts)
            blame(place, now, &Transaction::rekeyWait);
        if (t.plan.acknowledged)
            host.respond(t, now);
        for (size_t i = place; i + 1 < active; i++)
            std::swap(pool[i], pool[i + 1]);
        active--;
        release(place, now);
    }

    /** Book, for those that a write holds back, their wait up to a time. */
    void blame(size_t place, Ticks until, Ticks Transaction::*cause)
    {
        const Transaction &older = *pool[place];
        for (size_t i = place + 1; i < active; i++) {
            Transaction &t = *pool[i];
            const Ticks from = std::max(t.plan.arrival, older.started);
            if (t.stage == Stage::Start && from < until && holdsBack(older, t))
                t.*cause += until - from;
        }
    }

    /** Split a read's time by cause. The parts add up to the whole. */
    void account(const Transaction &t, Ticks now)
    {
        // A first transfer that is a whole group carries more than the line.
        Ticks line = t.firstRead - t.started;
        const Bytes first = t.plan.reads.front().extent.size;
        if (first != t.plan.wanted && config.bus_bytes) {
            const Ticks cycle(config.cycle_ticks);
            const Ticks wanted =
                cycle * divideUp(t.plan.wanted.count, config.bus_bytes);
            const Ticks moved =
                cycle * divideUp(first.count, config.bus_bytes);
            line = std::min(line + wanted - std::min(moved, line),
                            t.transfersDone - t.started);
        }
        const Ticks held = t.started - t.plan.arrival;
        const Ticks rekey = std::min(held, t.rekeyWait);
        const Ticks rmw = std::min(held - rekey, t.rmwWait);

        counters.lineCycles += line;
        counters.addedTransferCycles += t.transfersDone - t.started - line;
        counters.addedEngineCycles += now - t.transfersDone - t.engineWait;
        counters.addedRekeyCycles += rekey;
        counters.addedRmwCycles += rmw;
        counters.addedWaitCycles += held - rekey - rmw + t.engineWait;
    }

    const Config &config;
    Counters &counters;
    Host &host;

    /** The first `active` are in flight, oldest first; the rest are spare. */
    std::vector<std::unique_ptr<Transaction>> pool;
    size_t active = 0;
    uint64_t serial = 0;
    Ticks engineFree;
    bool issuing = false;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_SEQUENCER_HH__
