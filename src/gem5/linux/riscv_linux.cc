#include "gem5/linux/riscv_linux.hh"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <set>

#include "arch/riscv/regs/int.hh"
#include "cpu/thread_context.hh"
#include "gem5/linux/thread_caller.hh"
#include "machine/linux/call_numbers.hh"
#include "machine/linux/placement.hh"
#include "sim/mem_state.hh"
#include "sim/process.hh"
#include "sim/system.hh"

namespace gem5
{

namespace
{

namespace calls = cryptoguard::calls;
using Arguments = cryptoguard::CommonCalls::Arguments;

/** The number of the call that a thread makes, and its arguments. */
std::pair<uint64_t, Arguments>
callOf(ThreadContext *tc)
{
    Arguments a;
    for (size_t i = 0; i < a.size(); i++)
        a[i] = tc->getReg(RiscvISA::ArgumentRegs[i]);
    return {tc->getReg(RiscvISA::SyscallNumReg), a};
}

/** Whether it is a read that would stop gem5 itself. */
bool
wouldBlock(ThreadCaller &caller, uint64_t number, const Arguments &a)
{
    if (number != calls::Read && number != calls::Readv)
        return false;
    pollfd file{caller.hostDescriptor(a[0]), POLLIN, 0};
    return file.fd >= 0 && a[2] && !poll(&file, 1, 0) &&
           !(fcntl(file.fd, F_GETFL) & O_NONBLOCK);
}

/**
 * gem5 zeroes a page that it frees at that address in the first core's
 * process, whichever process it belonged to. So it is done here.
 */
void
wipeWhatGoes(ThreadCaller &caller, Process &process, uint64_t number,
             const Arguments &a)
{
    constexpr Addr Page = RiscvISA::PageBytes;
    constexpr uint64_t Fixed = 0x10, Anonymous = 0x20;
    const bool replaces =
        number == calls::Mmap && a[3] & Fixed &&
        (a[3] & Anonymous || caller.hostDescriptor(a[4]) >= 0);
    if (number == calls::Brk && a[0])
        caller.wipe(roundUp(a[0], Page), process.memState->getBrkPoint());
    else if (number == calls::Mremap && a[0] % Page == 0)
        caller.wipe(a[0] + roundUp(a[2], Page), a[0] + a[1]);
    else if ((number == calls::Munmap || replaces) && a[0] % Page == 0)
        caller.wipe(a[0], a[0] + a[1]);
}

} // anonymous namespace

RiscvLinuxCalls::RiscvLinuxCalls(const RiscvFullerLinuxParams &p)
    : EmuLinux(p),
      blockedRead(calls::Read, "read",
                  std::function<SyscallReturn(SyscallDesc *, ThreadContext *)>(
                      [this](SyscallDesc *, ThreadContext *tc) {
                          return retryRead(tc);
                      }))
{}

void
RiscvLinuxCalls::regProbePoints()
{
    EmuLinux::regProbePoints();
    if (!params().layout)
        return;
    constexpr Addr Page = RiscvISA::PageBytes;
    const cryptoguard::Placement placement(
        params().layout, system->params().mem_ranges.at(0).size() / Page);
    const Addr first = allocPhysPages(placement.scattered);
    for (uint64_t frame : placement.usable)
        deallocPhysPage(first + frame * Page);
    std::set<Process *> processes;
    for (ThreadContext *tc : system->threads)
        processes.insert(tc->getProcessPtr());
    for (Process *process : processes) {
        MemState &memory = *process->memState;
        memory.setStackBase(memory.getStackBase() - placement.stackDrop);
        const Addr heap = memory.getBrkPoint();
        memory.updateBrkRegion(heap, heap + placement.heapSkip);
    }
}

SyscallReturn
RiscvLinuxCalls::retryRead(ThreadContext *tc)
{
    auto [number, a] = callOf(tc);
    ThreadCaller caller(tc);
    return wouldBlock(caller, number, a)
               ? SyscallReturn::retry()
               : SyscallReturn(*common.call(caller, number, a));
}

void
RiscvLinuxCalls::passOn(ThreadContext *tc, uint64_t number, const Arguments &a)
{
    const Arguments given = callOf(tc).second;
    for (size_t i = 0; i < a.size(); i++) {
        if (a[i] != given[i])
            tc->setReg(RiscvISA::ArgumentRegs[i], a[i]);
    }
    // The mode of a new file has been through the guest's own mask.
    const mode_t mask = umask(0);
    syscallDescs64.get(number)->doSyscall(tc);
    umask(mask);
    for (size_t i = 1; i < a.size(); i++) {
        if (a[i] != given[i])
            tc->setReg(RiscvISA::ArgumentRegs[i], given[i]);
    }
}

void
RiscvLinuxCalls::syscall(ThreadContext *tc)
{
    Process &process = *tc->getProcessPtr();
    process.Process::syscall(tc);
    process.zeroPages = false;
    ThreadCaller caller(tc);
    auto [number, a] = callOf(tc);
    if (wouldBlock(caller, number, a)) {
        blockedRead.doSyscall(tc);
    } else if (const auto result = common.call(caller, number, a)) {
        tc->setReg(RiscvISA::ReturnValueReg, RegVal(*result));
    } else {
        // glibc's fstat. gem5 would go by the file's name, which may be gone.
        if (number == calls::Fstatat && int(a[0]) > 2 &&
            caller.readString(a[1]).empty()) {
            number = calls::Fstat;
            a[1] = a[2];
        }
        wipeWhatGoes(caller, process, number, a);
        passOn(tc, number, a);
    }

    const uint64_t result = tc->getReg(RiscvISA::ReturnValueReg);
    if (number == calls::Openat)
        caller.opened(result);
    if (number == calls::Clone || number == calls::Clone3) {
        for (ThreadContext *other : system->threads) {
            if (other->getProcessPtr()->pid() == result)
                common.bequeath(caller, ThreadCaller(other));
        }
    }
    waiting.called(tc, caller.wait);
    if (tc->getProcessPtr() != &process)
        common.signals.forgetHandlers(caller);
    else if (tc->status() == ThreadContext::Active)
        common.signals.deliver(caller);
}

void
RiscvLinuxCalls::serialize(CheckpointOut &cp) const
{
    std::vector<uint64_t> process_settings;
    for (const auto &[key, value] : common.kept.all)
        process_settings.insert(process_settings.end(), {key, value});
    if (!process_settings.empty())
        SERIALIZE_CONTAINER(process_settings);
    std::vector<uint64_t> pending_signals;
    for (const cryptoguard::Signals::Sent &each : common.signals.pending) {
        pending_signals.insert(pending_signals.end(),
                               {each.process, each.thread, each.signal,
                                uint64_t(each.code), each.sender, each.value});
    }
    if (!pending_signals.empty())
        SERIALIZE_CONTAINER(pending_signals);
    EmuLinux::serialize(cp);
}

void
RiscvLinuxCalls::unserialize(CheckpointIn &cp)
{
    std::vector<uint64_t> process_settings;
    if (cp.entryExists(Serializable::currentSection(), "process_settings"))
        UNSERIALIZE_CONTAINER(process_settings);
    for (size_t i = 0; i + 1 < process_settings.size(); i += 2)
        common.kept.all[process_settings[i]] = process_settings[i + 1];
    std::vector<uint64_t> pending_signals;
    if (cp.entryExists(Serializable::currentSection(), "pending_signals"))
        UNSERIALIZE_CONTAINER(pending_signals);
    for (size_t i = 0; i + 5 < pending_signals.size(); i += 6) {
        const uint64_t *each = &pending_signals[i];
        common.signals.pending.push_back(
            {each[0], each[1], each[2], int64_t(each[3]), each[4], each[5]});
    }
    EmuLinux::unserialize(cp);
}

} // namespace gem5
