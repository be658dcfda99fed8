#include "mem/crypto_guard/core/accounting.hh"

#include <algorithm>

namespace cryptoguard
{

namespace
{

constexpr uint64_t CommonCounters::*Levels[] = {
    &Counters::level1Bytes, &Counters::level2Bytes, &Counters::level3Bytes,
    &Counters::level4Bytes, &Counters::level5Bytes, &Counters::level6Bytes,
    &Counters::level7Bytes, &Counters::level8Bytes};

void
count(const Step &step, CommonCounters &c, uint64_t times)
{
    const uint64_t moved = times * step.extent.size.count;
    auto add = [&](uint64_t &reads, uint64_t &writes, uint64_t &bytes) {
        (step.op == Op::Read ? reads : writes) += times;
        bytes += moved;
    };
    switch (step.traffic) {
    case Traffic::Data:
        return add(c.dataReads, c.dataWrites, c.dataBytes);
    case Traffic::Tag:
        return add(c.tagReads, c.tagWrites, c.tagBytes);
    case Traffic::Counter:
        return add(c.counterReads, c.counterWrites, c.counterBytes);
    case Traffic::Node:
        if (step.level) {
            const size_t level =
                std::min<size_t>(step.level, std::size(Levels));
            c.*Levels[level - 1] += moved;
        }
        return add(c.nodeReads, c.nodeWrites, c.nodeBytes);
    case Traffic::Reencryption:
        return add(c.reencryptionReads, c.reencryptionWrites,
                   c.reencryptionBytes);
    case Traffic::Parity:
        return add(c.parityReads, c.parityWrites, c.parityBytes);
    }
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
