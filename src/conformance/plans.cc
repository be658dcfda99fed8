// That a scheme's plans tell the truth, since every figure comes from them.

#include <algorithm>
#include <array>
#include <map>

#include "conformance/checks.hh"
#include "mem/crypto_guard/core/timing/scheduler.hh"

namespace cryptoguard::conformance
{

namespace
{

/** Whether a step is another, or has to wait for it. */
bool
follows(const Plan &plan, StepId later, StepId earlier)
{
    std::vector<bool> reached(plan.steps().size());
    std::vector<StepId> next{earlier};
    while (!next.empty() && next.back() != later) {
        const StepId step = next.back();
        next.pop_back();
        plan.forEachWaiter(step, [&](StepId waiter) {
            if (!reached[waiter])
                next.push_back(waiter);
            reached[waiter] = true;
        });
    }
    return !next.empty();
}

void
checkOrder(const Access &access)
{
    const Plan &plan = access.plan;
    const std::vector<Step> &steps = plan.steps();
    auto follows_work = [&](StepId later) {
        for (StepId id = 0; id < steps.size(); id++) {
            if (usesEngine(steps[id].op) && follows(plan, later, id))
                return true;
        }
        return false;
    };
    for (StepId id = 0; id < steps.size(); id++) {
        const Step &step = steps[id];
        if (access.isRead && step.op == Op::Read) {
            expect(step.traffic != Traffic::Data ||
                       follows(plan, plan.goOn(), id),
                   "a read is answered before its data has arrived");
            expect(step.traffic != Traffic::Tag ||
                       follows(plan, plan.verified(), id),
                   "a read is verified before its tag has arrived");
        }
        if (step.op == Op::Write && step.traffic == Traffic::Data)
            expect(follows_work(id), "a write does not wait for the engine");
    }
    expect(!access.isRead || follows_work(plan.goOn()),
           "a read does not wait for the engine");
}

/** That of the last access. */
void
checkPlan(Subject &subject)
{
    const Plan &plan = subject.access.plan;
    for (const Step &step : plan.steps())
        subject.memory.at(step.extent);
    // Checking each transfer of a re-encryption would take too long.
    if (plan.steps().size() > 300)
        return;
    subject.expectCharged(plan);
    checkOrder(subject.access);
}

/** A memory that answers after a random time, and so out of order. */
class ErraticHost : public Host
{
  public:
    explicit ErraticHost(const Config &config, uint64_t seed)
        : cycle(config.cycle_ticks), random(seed)
    {}

    Ticks issue(Transaction &t, StepId id, Ticks now) override
    {
        const Step &step = t.plan().steps()[id];
        if (step.traffic == Traffic::Data) {
            Last &last = latest[t.access.span.address];
            expect(last.write <= t.serial() &&
                       (step.op == Op::Read || last.read <= t.serial()),
                   "accesses to one group reached memory out of order");
            uint64_t &own = step.op == Op::Read ? last.read : last.write;
            own = std::max(own, t.serial());
        }
        return now + cycle * (1 + random() % 100);
    }

    void respond(Transaction &, Ticks) override { answers++; }
    Ticks turnOf(Extent) const override { return {}; }

    uint64_t answers = 0;

  private:
    struct Last
    {
        uint64_t read = 0, write = 0;
    };

    const Ticks cycle;
    Random random;
    std::map<Address, Last> latest;
};

} // anonymous namespace

void
chargesItsTraffic(const Config &given, uint64_t seed)
{
    Config config = given;
    config.accounting = "full";
    Subject subject(config, seed);
    for (int i = 0; i < 1200; i++) {
        const Request request = subject.draw();
        subject.perform(request);
        const Plan &plan = subject.access.plan;
        if (!request.isTimed ||
            !subject.guard.protection().layout.find(request.extent.address))
            continue;
        checkPlan(subject);

        if (i % 16 == 0) {
            subject.memory.reads.clear();
            subject.memory.writes.clear();
            subject.guard.flushLine(subject.line(HotLine, true).extent,
                                    *subject.alone());
            subject.expectCharged(plan);
        }
    }
}

void
chargesItsTrafficUnderLoad(const Config &given, uint64_t seed)
{
    Config config = given;
    config.accounting = "full";
    Subject subject(config, seed);
    subject.checksEpochs = true;
    for (const Surge &surge :
         surgesOver(subject.guard.protection().layout, subject.random)) {
        for (const Move &move : surge) {
            subject.perform(move);
            checkPlan(subject);
        }
    }
}

void
keepsFunctionalAccessesFree(const Config &config, uint64_t seed)
{
    Subject quiet(config, seed), disturbed(config, seed);
    std::vector<Extent> written;
    for (int i = 0; i < 1200; i++) {
        Request request = quiet.draw();
        quiet.perform(request);
        disturbed.perform(request);
        expect(quiet.access.plan.hasShapeOf(disturbed.access.plan),
               "an access with no plan changed what a later one costs");

        if (request.isWrite)
            written.push_back(request.extent);
        disturbed.perform({disturbed.draw().extent, false, false});
        if (!written.empty())
            disturbed.perform(
                {written[disturbed.random() % written.size()], true, false});
    }
}

void
keepsOrderUnderLoad(const Config &given, uint64_t seed)
{
    for (bool eager : {false, true}) {
        Config config = given;
        config.overlap = config.reorder = eager;
        Subject subject(config, seed);
        ErraticHost host(config, seed);
        Scheduler scheduler(subject.guard.config, subject.guard.counters,
                            host);
        Ticks now;
        uint64_t reads = 0;
        for (int i = 0; i < 800; i++) {
            while (scheduler.size() == 64) {
                now = scheduler.next();
                expect(scheduler.step(Never), "an access never ends");
            }
            const Request request = subject.draw();
            subject.perform(request,
                            request.isTimed ? &scheduler.open(now) : nullptr);
            if (request.isTimed)
                scheduler.submit();
            reads += request.isTimed && !request.isWrite;
        }
        while (scheduler.step(Never)) {
        }
        expect(!scheduler.size() && host.answers == reads,
               "an access never ends");
    }
}

void
ignoresLoad(const Config &config, uint64_t seed)
{
    auto work = [](const Subject &subject) {
        std::array<int, OpCount> counts{};
        for (const Step &step : subject.access.plan.steps())
            counts[size_t(step.op)] += !isFree(step.op);
        return counts;
    };
    const char *const otherwise = "it acts on its conditions or on what is in "
                                  "flight, so do not set ignoresTiming";
    Subject busy(config, seed), idle(config, seed);
    Random random(seed);
    for (const Surge &surge :
         surgesOver(busy.guard.protection().layout, random)) {
        for (const Move &move : surge) {
            busy.perform(move);
            idle.perform({move.group, move.isWrite, 0});
            expect(work(busy) == work(idle), otherwise);
        }
        expect(busy.memory.bytes == idle.memory.bytes, otherwise);
    }
}

} // namespace cryptoguard::conformance
