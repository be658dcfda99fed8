#include "mem/crypto_guard/guest/fuller_linux.hh"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "arch/riscv/regs/int.hh"
#include "cpu/thread_context.hh"
#include "mem/crypto_guard/guest/call_numbers.hh"
#include "mem/crypto_guard/guest/placement.hh"
#include "mem/se_translating_port_proxy.hh"
#include "sim/core.hh"
#include "sim/fd_entry.hh"
#include "sim/mem_state.hh"
#include "sim/process.hh"
#include "sim/system.hh"

namespace gem5
{

namespace
{

namespace calls = cryptoguard::calls;
using Arguments = cryptoguard::CommonCalls::Arguments;

class ThreadCaller final : public cryptoguard::Caller
{
  public:
    ThreadCaller(ThreadContext *tc, std::set<std::string> &noticed)
        : process(*tc->getProcessPtr()), guest(tc), noticed(noticed)
    {}

    uint64_t id() const override { return process.tgid(); }
    uint64_t nanoseconds() const override
    {
        return curTick() / sim_clock::as_int::ns;
    }

    std::string read(uint64_t address, uint64_t size) override
    {
        std::string bytes(size, 0);
        guest.readBlob(address, bytes.data(), size);
        return bytes;
    }
    void write(uint64_t address, const std::string &bytes) override
    {
        guest.writeBlob(address, bytes.data(), bytes.size());
    }

    int hostDescriptor(int fd) const override
    {
        return entry(fd) ? entry(fd)->getSimFD() : -1;
    }
    bool closesOnExec(int fd) const override
    {
        return fcntl(hostDescriptor(fd), F_GETFD) & FD_CLOEXEC;
    }
    void setClosesOnExec(int fd, bool closes) override
    {
        entry(fd)->setCOE(closes);
        fcntl(hostDescriptor(fd), F_SETFD, closes ? FD_CLOEXEC : 0);
    }

    int duplicate(int fd, int lowest, bool exactly) override
    {
        FDArray &fds = *process.fds;
        while (!exactly && lowest < fds.getSize() && fds[lowest])
            lowest++;
        const int host = lowest < fds.getSize() ? dup(hostDescriptor(fd)) : -1;
        if (host < 0)
            return -EMFILE;
        const auto copy =
            std::static_pointer_cast<HBFDEntry>(entry(fd)->clone());
        copy->setSimFD(host);
        if (fds[lowest])
            fds.closeFDEntry(lowest);
        fds.setFDEntry(lowest, copy);
        return lowest;
    }

    std::string hostPath(int directory_fd, uint64_t address) override
    {
        std::string path;
        if (!guest.tryReadString(path, address) || path.empty())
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

    /** gem5's openat joins a directory's name to a path with no slash. */
    void nameAsDirectory(int fd)
    {
        const auto file = std::dynamic_pointer_cast<FileFDEntry>(entry(fd));
        struct stat found;
        if (file && !fstat(file->getSimFD(), &found) && S_ISDIR(found.st_mode))
            file->setFileName(file->getFileName() + "/");
    }

    void notice(const std::string &text) override
    {
        warn_if(noticed.insert(text).second, "unlike on Linux, %s", text);
    }

  private:
    std::shared_ptr<HBFDEntry> entry(int fd) const
    {
        if (fd < 0 || fd >= process.fds->getSize())
            return nullptr;
        return std::dynamic_pointer_cast<HBFDEntry>((*process.fds)[fd]);
    }

    Process &process;
    const SETranslatingPortProxy guest;
    std::set<std::string> &noticed;
};

int64_t
readVectors(ThreadCaller &caller, const Arguments &a)
{
    const int fd = caller.hostDescriptor(a[0]);
    if (a[2] > 1024)
        return -EINVAL;
    int64_t total = 0;
    for (uint64_t i = 0; i < a[2]; i++) {
        const std::string vector = caller.read(a[1] + 16 * i, 16);
        const uint64_t buffer = cryptoguard::wordAt(vector, 0),
                       size = cryptoguard::wordAt(vector, 1);
        for (uint64_t done = 0; done < size;) {
            char bytes[4096];
            const int64_t got = ::read(
                fd, bytes, std::min<uint64_t>(size - done, sizeof bytes));
            if (got <= 0)
                return got < 0 && !total ? -errno : total;
            caller.write(buffer + done, std::string(bytes, got));
            done += got;
            total += got;
        }
    }
    return total;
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
    Arguments a;
    for (size_t i = 0; i < a.size(); i++)
        a[i] = tc->getReg(RiscvISA::ArgumentRegs[i]);
    ThreadCaller caller(tc, noticed);
    const std::optional<int64_t> result = number == calls::Readv
                                              ? readVectors(caller, a)
                                              : common.call(caller, number, a);
    if (result)
        return tc->setReg(RiscvISA::ReturnValueReg, RegVal(*result));
    tc->setReg(RiscvISA::ArgumentRegs[0], a[0]);
    // That call only adds flags to the older one.
    if (number == calls::Faccessat2)
        syscallDescs64.get(calls::Faccessat)->doSyscall(tc);
    else
        EmuLinux::syscall(tc);
    if (number == calls::Openat)
        caller.nameAsDirectory(tc->getReg(RiscvISA::ReturnValueReg));
}

void
RiscvFullerLinux::serialize(CheckpointOut &cp) const
{
    std::vector<uint64_t> process_settings;
    for (const auto &[key, value] : common.kept)
        process_settings.insert(process_settings.end(), {key, value});
    if (!process_settings.empty())
        SERIALIZE_CONTAINER(process_settings);
    EmuLinux::serialize(cp);
}

void
RiscvFullerLinux::unserialize(CheckpointIn &cp)
{
    std::vector<uint64_t> process_settings;
    if (cp.entryExists(Serializable::currentSection(), "process_settings"))
        UNSERIALIZE_CONTAINER(process_settings);
    for (size_t i = 0; i + 1 < process_settings.size(); i += 2)
        common.kept[process_settings[i]] = process_settings[i + 1];
    EmuLinux::unserialize(cp);
}

} // namespace gem5
