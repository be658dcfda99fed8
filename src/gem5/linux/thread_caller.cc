#include "gem5/linux/thread_caller.hh"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "arch/riscv/linux/linux.hh"
#include "arch/riscv/page_size.hh"
#include "arch/riscv/pcstate.hh"
#include "arch/riscv/regs/float.hh"
#include "arch/riscv/regs/int.hh"
#include "arch/riscv/regs/misc.hh"
#include "cpu/thread_context.hh"
#include "mem/page_table.hh"
#include "sim/core.hh"
#include "sim/fd_entry.hh"
#include "sim/mem_state.hh"
#include "sim/process.hh"
#include "sim/syscall_debug_macros.hh"
#include "sim/syscall_emul.hh"
#include "sim/system.hh"

namespace gem5
{

ThreadCaller::ThreadCaller(ThreadContext *tc)
    : tc(tc), process(*tc->getProcessPtr()), guest(tc)
{}

bool
ThreadCaller::isAlive(const ThreadContext *tc)
{
    return tc->status() == ThreadContext::Active ||
           tc->status() == ThreadContext::Suspended;
}

uint64_t
ThreadCaller::processId() const
{
    return process.tgid();
}

uint64_t
ThreadCaller::threadId() const
{
    return process.pid();
}

bool
ThreadCaller::hasOtherThreads() const
{
    for (ThreadContext *other : process.system->threads) {
        if (other != tc && isAlive(other) &&
            other->getProcessPtr()->tgid() == processId())
            return true;
    }
    return false;
}

bool
ThreadCaller::reaches(uint64_t process_id, uint64_t thread_id)
{
    if (process_id == processId() && (!thread_id || thread_id == threadId()))
        return true;
    for (ThreadContext *other : process.system->threads) {
        Process &its = *other->getProcessPtr();
        if (!isAlive(other) || its.tgid() != process_id ||
            (thread_id && its.pid() != thread_id))
            continue;
        if (other->status() == ThreadContext::Active)
            notice("a signal had to wait for its thread's next system call");
        return true;
    }
    return false;
}

uint64_t
ThreadCaller::nanoseconds() const
{
    return curTick() / sim_clock::as_int::ns;
}

ThreadCaller::Registers
ThreadCaller::registers() const
{
    Registers registers;
    for (unsigned i = 0; i < 32; i++) {
        registers.integers[i] = i == Registers::Pc
                                    ? tc->pcState().instAddr()
                                    : tc->getReg(RiscvISA::intRegClass[i]);
        registers.floats[i] = tc->getReg(RiscvISA::floatRegClass[i]);
    }
    registers.fcsr = tc->readMiscRegNoEffect(RiscvISA::MISCREG_FRM) << 5 |
                     tc->readMiscRegNoEffect(RiscvISA::MISCREG_FFLAGS);
    return registers;
}

void
ThreadCaller::setRegisters(const Registers &registers)
{
    for (unsigned i = 0; i < 32; i++) {
        if (i != Registers::Pc)
            tc->setReg(RiscvISA::intRegClass[i], registers.integers[i]);
        tc->setReg(RiscvISA::floatRegClass[i], registers.floats[i]);
    }
    tc->setMiscRegNoEffect(RiscvISA::MISCREG_FRM, registers.fcsr >> 5);
    tc->setMiscRegNoEffect(RiscvISA::MISCREG_FFLAGS, registers.fcsr & 0x1f);
    auto pc = tc->pcState().as<RiscvISA::PCState>();
    pc.set(registers.integers[Registers::Pc] & ~Addr(1));
    tc->pcState(pc);
}

void
ThreadCaller::die(unsigned signal)
{
    // Our scripts learn from gem5's trace how each core's program ended.
    DPRINTF_SYSCALL(Base, "Calling tgkill(%d, %d, %d)...\n", processId(),
                    threadId(), signal);
    exitGroupFunc(nullptr, tc, 128 + signal);
}

uint64_t
ThreadCaller::memoryBytes() const
{
    return process.system->memSize();
}

std::string
ThreadCaller::read(uint64_t address, uint64_t size)
{
    std::string bytes(size, 0);
    if (size && !guest.tryReadBlob(address, bytes.data(), size))
        throw cryptoguard::Errno{EFAULT};
    return bytes;
}

std::string
ThreadCaller::readString(uint64_t address)
{
    std::string text;
    if (!guest.tryReadString(text, address))
        throw cryptoguard::Errno{EFAULT};
    return text;
}

void
ThreadCaller::write(uint64_t address, const std::string &bytes)
{
    if (!bytes.empty() &&
        !guest.tryWriteBlob(address, bytes.data(), bytes.size()))
        throw cryptoguard::Errno{EFAULT};
}

bool
ThreadCaller::isFree(uint64_t start, uint64_t length) const
{
    // The second panics at a page that is in no region.
    return process.pTable->isUnmapped(start, length) &&
           process.memState->isUnmapped(start, length);
}

void
ThreadCaller::map(uint64_t start, uint64_t length)
{
    process.memState->mapRegion(start, length);
}

bool
ThreadCaller::renew(uint64_t start, uint64_t length)
{
    constexpr Addr Page = RiscvISA::PageBytes;
    for (Addr page = start; page < start + length; page += Page) {
        if (!process.pTable->lookup(page))
            continue;
        if (page < process.image.maxAddr())
            return false;
        wipe(page, page + Page);
        process.deallocateMem(page, Page);
        // What mremap has added is in no region.
        if (!process.memState->fixupFault(page))
            process.allocateMem(page, Page);
    }
    for (ThreadContext *each : process.system->threads)
        each->getMMUPtr()->flushAll();
    return true;
}

void
ThreadCaller::wipe(uint64_t start, uint64_t end)
{
    const std::string zeros(RiscvISA::PageBytes, 0);
    for (Addr page = start; page < end; page += zeros.size()) {
        if (process.pTable->lookup(page))
            write(page, zeros);
    }
}

std::shared_ptr<HBFDEntry>
ThreadCaller::entry(int fd) const
{
    if (fd < 0 || fd >= process.fds->getSize())
        return nullptr;
    return std::dynamic_pointer_cast<HBFDEntry>((*process.fds)[fd]);
}

int
ThreadCaller::hostDescriptor(int fd) const
{
    return entry(fd) ? entry(fd)->getSimFD() : -1;
}

bool
ThreadCaller::closesOnExec(int fd) const
{
    return fcntl(hostDescriptor(fd), F_GETFD) & FD_CLOEXEC;
}

void
ThreadCaller::setClosesOnExec(int fd, bool closes)
{
    entry(fd)->setCOE(closes);
    fcntl(hostDescriptor(fd), F_SETFD, closes ? FD_CLOEXEC : 0);
}

int
ThreadCaller::duplicate(int fd, int lowest, bool exactly)
{
    FDArray &fds = *process.fds;
    while (!exactly && lowest < fds.getSize() && fds[lowest])
        lowest++;
    const int host = lowest < fds.getSize() ? dup(hostDescriptor(fd)) : -1;
    if (host < 0)
        return -EMFILE;
    const auto copy = std::static_pointer_cast<HBFDEntry>(entry(fd)->clone());
    copy->setSimFD(host);
    if (fds[lowest])
        fds.closeFDEntry(lowest);
    fds.setFDEntry(lowest, copy);
    return lowest;
}

std::string
ThreadCaller::hostPath(int directory_fd, uint64_t address)
{
    std::string path = readString(address);
    if (path.empty())
        return "";
    if (path[0] != '/' && directory_fd != RiscvLinux64::TGT_AT_FDCWD) {
        const auto directory =
            std::dynamic_pointer_cast<FileFDEntry>(entry(directory_fd));
        if (!directory)
            return "";
        path = directory->getFileName() + "/" + path;
    }
    return process.checkPathRedirect(path);
}

std::string
ThreadCaller::workingDirectory() const
{
    return process.tgtCwd;
}

std::string
ThreadCaller::programPath() const
{
    return std::filesystem::weakly_canonical(process.progName());
}

void
ThreadCaller::opened(int fd)
{
    const auto file = std::dynamic_pointer_cast<FileFDEntry>(entry(fd));
    struct stat found;
    if (!file || fstat(file->getSimFD(), &found))
        return;
    // It joins a directory's name to a path with no slash.
    if (S_ISDIR(found.st_mode))
        file->setFileName(file->getFileName() + "/");
    // It gives a file of 100,000 bytes in this one's place.
    if (file->getFileName() == "/dev/urandom") {
        const int device = open("/dev/urandom", file->getFlags() & O_ACCMODE);
        dup2(device, file->getSimFD());
        close(device);
    }
}

void
ThreadCaller::notice(const std::string &text)
{
    static std::set<std::string> noticed;
    warn_if(noticed.insert(text).second, "unlike on Linux, %s", text);
}

} // namespace gem5
