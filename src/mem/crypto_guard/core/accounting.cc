#include "mem/crypto_guard/core/accounting.hh"

#include <algorithm>

namespace cryptoguard
{

namespace
{

struct Level
{
    uint64_t CommonCounters::*reads, CommonCounters::*writes,
        CommonCounters::*bytes;
};

#define CRYPTOGUARD_LEVEL(n)                                                  \
    {&Counters::level##n##Reads, &Counters::level##n##Writes,                 \
     &Counters::level##n##Bytes}
constexpr Level Levels[] = {
    {&Counters::level0Reads, &Counters::level0Writes, nullptr},
    CRYPTOGUARD_LEVEL(1),
    CRYPTOGUARD_LEVEL(2),
    CRYPTOGUARD_LEVEL(3),
    CRYPTOGUARD_LEVEL(4),
    CRYPTOGUARD_LEVEL(5),
    CRYPTOGUARD_LEVEL(6),
    CRYPTOGUARD_LEVEL(7),
    CRYPTOGUARD_LEVEL(8)};

void
count(const Step &step, CommonCounters &c, uint64_t times)
{
    const uint64_t moved = times * step.extent.size.count;
    auto add = [&](uint64_t &reads, uint64_t &writes, uint64_t &bytes) {
        (step.op == Op::Read ? reads : writes) += times;
        bytes += moved;
    };
    // A node whose scheme names no level counts as one of level 1.
    const Level &level = Levels[std::clamp<size_t>(
        step.level, step.traffic == Traffic::Node, std::size(Levels) - 1)];
    if (step.ofTree || step.traffic == Traffic::Counter ||
        step.traffic == Traffic::Node)
        c.*(step.op == Op::Read ? level.reads : level.writes) += times;

    (step.traffic == Traffic::Reencryption ? c.reencryptionBytes
                                           : c.tagBytes) +=
        times * step.trailer;

    switch (step.traffic) {
    case Traffic::Data:
        return add(c.dataReads, c.dataWrites, c.dataBytes);
    case Traffic::Tag:
        return add(c.tagReads, c.tagWrites, c.tagBytes);
    case Traffic::Counter:
        return add(c.counterReads, c.counterWrites, c.counterBytes);
    case Traffic::Node:
        if (step.level)
            c.*level.bytes += moved;
        return add(c.nodeReads, c.nodeWrites, c.nodeBytes);
    case Traffic::Reencryption:
        return add(c.reencryptionReads, c.reencryptionWrites,
                   c.reencryptionBytes);
    case Traffic::Parity:
        return add(c.parityReads, c.parityWrites, c.parityBytes);
    }
    auto &own = c.ownTraffic.at(size_t(step.traffic) - FirstOwnTraffic);
    add(own[0], own[1], own[2]);
}

} // anonymous namespace

Accounting
accountingOf(const Config &config)
{
    return config.engine_mode == "none" || config.accounting == "engine-only"
               ? Accounting::BaselineTraffic
               : Accounting::Full;
}

void
account(Accounting accounting, Access &access)
{
    Plan &plan = access.plan;
    if (!access.charged || accounting == Accounting::BaselineTraffic)
        plan.keepOnly(access.isRead ? Op::Read : Op::Write, access.extent);
    if (plan.goOn() == NoStep &&
        (access.isRead || access.tamperedAt != Never || plan.steps().empty()))
        plan.deliver(plan.afterAll());
}

void
countTraffic(const Plan &plan, CommonCounters &counters, uint64_t times)
{
    for (const Step &step : plan.steps()) {
        if (isTransfer(step.op))
            count(step, counters, times);
    }
}

} // namespace cryptoguard
