#include "mem/crypto_guard/guest/fuller_linux.hh"

#include <unistd.h>

#include <optional>
#include <set>

#include "arch/riscv/regs/int.hh"
#include "cpu/thread_context.hh"
#include "mem/crypto_guard/guest/fixed_answers.hh"
#include "mem/crypto_guard/guest/placement.hh"
#include "mem/se_translating_port_proxy.hh"
#include "sim/fd_entry.hh"
#include "sim/mem_state.hh"
#include "sim/process.hh"
#include "sim/system.hh"

namespace gem5
{

namespace
{

constexpr uint64_t Readv = 65, Ppoll = 73, MostEntries = 1024;

/** Calls that only add flags to an older one, and that one. */
const std::map<uint64_t, int> Forerunners = {
    {24, 1041}, // dup3
    {276, 38},  // renameat2
    {439, 48},  // faccessat2
};

uint64_t
argument(ThreadContext *tc, unsigned index)
{
    return tc->getReg(RiscvISA::ArgumentRegs[index]);
}

int
hostDescriptor(ThreadContext *tc, int fd)
{
    FDArray &fds = *tc->getProcessPtr()->fds;
    if (fd < 0 || fd >= int(MostEntries))
        return -1;
    const auto entry = std::dynamic_pointer_cast<HBFDEntry>(fds[fd]);
    return entry ? entry->getSimFD() : -1;
}

int64_t
readVectors(ThreadContext *tc)
{
    const SETranslatingPortProxy guest(tc);
    const int fd = hostDescriptor(tc, argument(tc, 0));
    if (argument(tc, 2) > MostEntries)
        return cryptoguard::Invalid;
    int64_t total = 0;
    for (uint64_t i = 0; i < argument(tc, 2); i++) {
        const Addr at = argument(tc, 1) + 16 * i;
        const Addr buffer = guest.read<uint64_t>(at, ByteOrder::little);
        const auto size = guest.read<uint64_t>(at + 8, ByteOrder::little);
        for (uint64_t done = 0; done < size;) {
            uint8_t bytes[4096];
            const int64_t got = ::read(
                fd, bytes, std::min<uint64_t>(size - done, sizeof bytes));
            if (got <= 0)
                return got < 0 && !total ? -errno : total;
            guest.writeBlob(buffer + done, bytes, got);
            done += got;
            total += got;
        }
    }
    return total;
}

int64_t
pollFiles(ThreadContext *tc)
{
    const SETranslatingPortProxy guest(tc);
    if (argument(tc, 1) > MostEntries)
        return cryptoguard::Invalid;
    int64_t ready = 0;
    for (uint64_t i = 0; i < argument(tc, 1); i++) {
        const Addr at = argument(tc, 0) + 8 * i;
        const auto entry = guest.read<uint64_t>(at, ByteOrder::little);
        const uint16_t events = cryptoguard::readyEvents(
            entry, hostDescriptor(tc, entry) >= 0, entry >> 32);
        guest.write(at + 6, events, ByteOrder::little);
        ready += events != 0;
    }
    return ready;
}

std::optional<int64_t>
answer(ThreadContext *tc, uint64_t number)
{
    if (number == Readv)
        return readVectors(tc);
    if (number == Ppoll)
        return pollFiles(tc);
    const auto fixed = cryptoguard::FixedAnswers.find(number);
    if (fixed == cryptoguard::FixedAnswers.end())
        return std::nullopt;
    return fixed->second;
}

} // anonymous namespace

void
RiscvFullerLinux::regProbePoints()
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

void
RiscvFullerLinux::syscall(ThreadContext *tc)
{
    const uint64_t number = tc->getReg(RiscvISA::SyscallNumReg);
    if (const auto older = Forerunners.find(number);
        older != Forerunners.end())
        syscallDescs64.get(older->second)->doSyscall(tc);
    else if (const std::optional<int64_t> result = answer(tc, number))
        tc->setReg(RiscvISA::ReturnValueReg, RegVal(*result));
    else
        EmuLinux::syscall(tc);
}

} // namespace gem5
