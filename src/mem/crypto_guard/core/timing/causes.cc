#include "mem/crypto_guard/core/timing/causes.hh"

namespace cryptoguard
{

namespace
{

/** The time in memory of the line that was asked for, and of nothing else. */
Ticks
lineTime(const Transaction &t, StepId line, const Config &config,
         const Host &host)
{
    const std::vector<Step> &steps = t.plan().steps();
    const Extent extent = host.placeOf(t, line);
    const Ticks issued = t.steps[line].begin.tick;
    Ticks added;
    for (StepId ahead = 0; ahead < line; ahead++) {
        if (steps[ahead].op == Op::Read && t.steps[ahead].end.tick != Never &&
            t.steps[ahead].begin.tick == issued &&
            host.channelOf(host.placeOf(t, ahead).address) ==
                host.channelOf(extent.address))
            added += host.turnOf(host.placeOf(t, ahead));
    }
    if (host.besideDataFrom && extent.size > t.access.extent.size) {
        added += host.turnOf(extent) - host.turnOf(t.access.extent);
    } else if (config.bus_bytes && extent.size > t.access.extent.size) {
        added += Ticks(config.cycle_ticks) *
                 (divideUp(extent.size.count, config.bus_bytes) -
                  divideUp(t.access.extent.size.count, config.bus_bytes));
    }
    const Ticks whole = t.steps[line].end.tick - issued;
    return whole - std::min(whole, added);
}

/** For how much of a period some step of the plan was in the engine. */
Ticks
engineTime(const Transaction &t, Ticks from, Ticks until)
{
    const std::vector<Step> &steps = t.plan().steps();
    Ticks total;
    while (from < until) {
        // Steps mostly run in the order of the plan, so one pass is the rule.
        Ticks resumes = until;
        for (StepId id = 0; id < steps.size(); id++) {
            if (!usesEngine(steps[id].op))
                continue;
            const Ticks begin = t.steps[id].begin.tick;
            const Ticks end = std::min(until, t.steps[id].end.tick);
            if (end <= from || t.steps[id].end.tick == Never)
                continue;
            if (begin <= from) {
                total += end - from;
                from = end;
            } else {
                resumes = std::min(resumes, begin);
            }
        }
        from = std::max(from, resumes);
    }
    return total;
}

} // anonymous namespace

void
bookCauses(const Transaction &t, Ticks now, const Config &config,
           const Host &host, Counters &counters)
{
    Ticks fetched = t.started;
    StepId data = NoStep;
    const std::vector<Step> &steps = t.plan().steps();
    for (StepId id = steps.size(); id--;) {
        if (steps[id].op != Op::Read || t.steps[id].end.tick > now)
            continue;
        fetched = std::max(fetched, t.steps[id].end.tick);
        if (steps[id].traffic == Traffic::Data)
            data = id;
    }
    const Ticks in_memory = fetched - t.started;
    const Ticks line =
        data == NoStep ? Ticks() : lineTime(t, data, config, host);
    const Ticks engine = engineTime(t, fetched, now);
    const Ticks held = t.started - t.access.arrival;
    const Ticks rekey = std::min(held, t.rekeyWait);
    const Ticks rmw = std::min(held - rekey, t.rmwWait);

    counters.lineCycles += line;
    counters.addedTransferCycles += in_memory - line;
    counters.addedEngineCycles += engine;
    counters.addedRekeyCycles += rekey;
    counters.addedRmwCycles += rmw;
    counters.addedWaitCycles += held - rekey - rmw + (now - fetched - engine);
}

} // namespace cryptoguard
