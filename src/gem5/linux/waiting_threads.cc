#include "gem5/linux/waiting_threads.hh"

#include <algorithm>

#include "arch/riscv/regs/int.hh"
#include "cpu/base.hh"
#include "cpu/thread_context.hh"
#include "gem5/linux/thread_caller.hh"
#include "sim/core.hh"
#include "sim/process.hh"
#include "sim/system.hh"

namespace gem5
{

using cryptoguard::Wait;

WaitingThreads::WaitingThreads(cryptoguard::CommonCalls &common)
    : common(common), reviewEvent([this] { review(); }, "waiting_threads")
{}

void
WaitingThreads::called(ThreadContext *tc, std::optional<Wait> wait)
{
    system = tc->getSystemPtr();
    waits.erase(tc->contextId());
    if (wait) {
        waits[tc->contextId()] = *wait;
        system->futexMap.suspend_bitset(
            wait->futex, tc->getProcessPtr()->tgid(), tc, wait->bits);
    }
    // A CPU needs time to stop. gem5's own retries leave it as much.
    if (!waits.empty())
        reviewBy(curTick() + tc->getCpuPtr()->cyclesToTicks(Cycles(100)));
}

void
WaitingThreads::reviewBy(Tick when)
{
    if (!reviewEvent.scheduled() || when < reviewEvent.when())
        system->reschedule(reviewEvent, when, true);
}

void
WaitingThreads::skipIdleTime()
{
    for (const auto &[id, wait] : waits) {
        const ThreadCaller caller(system->threads[id]);
        uint64_t first = Wait::Never;
        bool idle = true;
        for (ThreadContext *other : system->threads) {
            if (other->getProcessPtr()->tgid() != caller.processId())
                continue;
            idle &= other->status() != ThreadContext::Active;
            if (waits.count(other->contextId()))
                first = std::min(first, waits[other->contextId()].until);
        }
        if (idle && first != Wait::Never)
            common.sleepUntil(caller, first);
    }
}

void
WaitingThreads::wake(ThreadContext *tc, int64_t result)
{
    // gem5 wakes only the first of a futex's threads, and may have moved this
    // one to another futex.
    for (auto &[key, waiters] : system->futexMap) {
        const auto own = std::find_if(
            waiters.begin(), waiters.end(), [tc](const WaiterState &each) {
                return each.tc->contextId() == tc->contextId();
            });
        if (own == waiters.end())
            continue;
        own->tc = tc;
        waiters.splice(waiters.begin(), waiters, own);
        system->futexMap.wakeup(key.addr, key.tgid, 1);
        break;
    }
    tc->setReg(RiscvISA::ReturnValueReg, RegVal(result));
}

void
WaitingThreads::review()
{
    for (auto each = waits.begin(); each != waits.end();) {
        const bool waiting =
            system->threads[each->first]->status() == ThreadContext::Suspended;
        each = waiting ? std::next(each) : waits.erase(each);
    }
    skipIdleTime();

    bool hopeless = !waits.empty();
    for (ThreadContext *tc : system->threads) {
        if (!ThreadCaller::isAlive(tc))
            continue;
        const auto found = waits.find(tc->contextId());
        if (found == waits.end()) {
            hopeless = false;
            continue;
        }
        const Wait wait = found->second;
        ThreadCaller caller(tc);
        const std::optional<int64_t> result = common.endOf(caller, wait);
        hopeless &= !result && wait.until == Wait::Never;
        if (result) {
            waits.erase(found);
            wake(tc, *result);
            common.signals.deliver(caller);
        } else if (wait.until != Wait::Never) {
            // In steps, since ticks cannot hold the farthest times.
            const uint64_t left = std::min<uint64_t>(
                wait.until - common.clock(caller), 1000000000);
            reviewBy(curTick() + left * sim_clock::as_int::ns);
        }
    }
    if (!hopeless)
        return;
    std::string places;
    for (const auto &[id, wait] : waits) {
        ThreadCaller caller(system->threads[id]);
        places += (places.empty() ? "" : "; ") + placeOfWait(caller, wait);
    }
    fatal("%s%s", cryptoguard::EndlessWait, places);
}

} // namespace gem5
