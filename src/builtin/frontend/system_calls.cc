#include "builtin/frontend/system_calls.hh"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace cryptoguard::builtin
{

namespace
{

// clang-format off
/** Linux's numbers for RISC-V. */
enum : uint64_t
{
    Getcwd = 17, Dup = 23, Dup3, Fcntl, Ioctl = 29, Mkdirat = 34, Unlinkat,
    Renameat = 38, Ftruncate = 46, Faccessat = 48, Openat = 56, Close,
    Lseek = 62, Read, Write, Readv, Writev, Pread, Pwrite, Readlinkat = 78,
    Fstatat, Fstat, Fsync = 82, Fdatasync, Exit = 93, ExitGroup,
    SetTidAddress = 96, Futex = 98, SetRobustList, Nanosleep = 101,
    ClockGettime = 113, ClockGetres, ClockNanosleep, SchedGetaffinity = 123,
    SchedYield, Kill = 129, Tkill, Tgkill, Sigaltstack, Sigaction = 134,
    Sigprocmask, Times = 153, Uname = 160, Getrlimit = 163, Setrlimit,
    Getrusage, Umask, Gettimeofday = 169, Getpid = 172, Getppid, Getuid,
    Geteuid, Getgid, Getegid, Gettid, Sysinfo, Brk = 214, Munmap, Mremap,
    Mmap = 222, Mprotect = 226, Madvise = 233, Hwprobe = 258, Prlimit = 261,
    Renameat2 = 276, Getrandom = 278, Statx = 291, Rseq = 293
};

/** Calls that programs make but that need more than one simple process. */
const std::map<uint64_t, const char *> Unsupported = {
    {19, "eventfd2"}, {20, "epoll_create1"}, {36, "symlinkat"}, {37, "linkat"},
    {43, "statfs"}, {49, "chdir"}, {52, "fchmod"}, {59, "pipe2"},
    {61, "getdents64"}, {72, "pselect6"}, {73, "ppoll"}, {88, "utimensat"},
    {103, "setitimer"}, {167, "prctl"}, {198, "socket"}, {220, "clone"},
    {221, "execve"}, {260, "wait4"}, {279, "memfd_create"}, {435, "clone3"}};
// clang-format on

/** gem5's process id, user id and group id; and its start of time. */
constexpr uint64_t Id = 100, Epoch = 1000000000;

} // anonymous namespace

int64_t
SystemCalls::call(uint64_t number, const Arguments &a, uint64_t instructions)
{
    try {
        std::optional<int64_t> result;
        if ((result = fileCall(number, a)) ||
            (result = memoryCall(number, a)) ||
            (result = clockCall(number, a, 10 * instructions)) ||
            (result = processCall(number, a)))
            return *result;
    } catch (const Errno &error) {
        return -error.number;
    } catch (const BadAddress &) {
        return -EFAULT;
    }
    const auto known = Unsupported.find(number);
    throw Failure("unknown-syscall",
                  "the program made system call " + std::to_string(number) +
                      (known == Unsupported.end()
                           ? ""
                           : " (" + std::string(known->second) + ")") +
                      ", which the built-in back end lacks; try --backend "
                      "gem5, or another C library");
}

int64_t
SystemCalls::give(uint64_t address, const std::string &bytes, int64_t result)
{
    space.write(address, bytes);
    return result;
}

/** gem5 writes the whole buffer, with zeros after the bytes that there are. */
int64_t
SystemCalls::fillBuffer(uint64_t address, uint64_t size,
                        const std::string &bytes)
{
    space.write(address, bytes);
    if (!bytes.empty() && size <= guest.memory_bytes)
        space.write(address + bytes.size(),
                    std::string(size - bytes.size(), 0));
    return bytes.size();
}

int64_t
SystemCalls::vectored(const Arguments &a, bool writing)
{
    if (a[2] > 1024)
        return -EINVAL;
    uint64_t total = 0;
    for (uint64_t i = 0; i < a[2]; i++) {
        const std::string vector = space.read(a[1] + 16 * i, 16);
        const uint64_t address = wordAt(vector, 0), size = wordAt(vector, 1);
        if (writing) {
            total += files.write(a[0], space.read(address, size));
        } else {
            const std::string bytes = files.read(a[0], size);
            total += give(address, bytes, bytes.size());
        }
    }
    return total;
}

int64_t
SystemCalls::fcntl(const Arguments &a)
{
    enum
    {
        DupFd,
        GetFd,
        SetFd,
        GetFl,
        SetFl,
        DupFdCloexec = 1030
    };
    const uint64_t flags = files.flags(a[0]);
    if (a[1] == DupFd || a[1] == DupFdCloexec)
        return files.duplicate(a[0], a[2], false);
    return a[1] == GetFl ? flags : a[1] <= SetFl ? 0 : -EINVAL;
}

int64_t
SystemCalls::readLink(const Arguments &a)
{
    const std::string path = space.readString(a[1]);
    if (path != "/proc/self/exe") {
        files.status(a[0], path);
        return -EINVAL;
    }
    const std::string program = guest.shown_directory + "/" + ProgramFile;
    return fillBuffer(a[2], a[3], program.substr(0, a[3]));
}

std::optional<int64_t>
SystemCalls::fileCall(uint64_t number, const Arguments &a)
{
    auto path = [&](unsigned i) {
        return files.resolve(a[i], space.readString(a[i + 1]));
    };
    switch (number) {
    case Getcwd: {
        const std::string name = guest.shown_directory + "/" + '\0';
        return name.size() > a[1] ? -ERANGE : fillBuffer(a[0], a[1], name);
    }
    case Dup:
        return files.duplicate(a[0], 0, false);
    case Dup3:
        return files.duplicate(a[0], a[1], true);
    case Fcntl:
        return fcntl(a);
    case Ioctl:
        return -ENOTTY;
    case Mkdirat:
        return succeeded(mkdir(path(0).c_str(), 0755));
    case Unlinkat:
        return succeeded(a[2] ? rmdir(path(0).c_str())
                              : unlink(path(0).c_str()));
    case Renameat:
    case Renameat2:
        return succeeded(std::rename(path(0).c_str(), path(2).c_str()));
    case Ftruncate:
        return succeeded(ftruncate(files.host(a[0]), a[1]));
    case Faccessat:
        return succeeded(access(path(0).c_str(), F_OK));
    case Openat:
        return files.open(a[0], space.readString(a[1]), a[2]);
    case Close:
        files.close(a[0]);
        return 0;
    case Lseek:
        return succeeded(lseek(files.host(a[0]), a[1], a[2]));
    case Read:
        return fillBuffer(a[1], a[2], files.read(a[0], a[2]));
    case Write:
        return files.write(a[0], space.read(a[1], a[2]));
    case Readv:
    case Writev:
        return vectored(a, number == Writev);
    case Pread:
        return int64_t(a[3]) < 0
                   ? -EINVAL
                   : fillBuffer(a[1], a[2], files.read(a[0], a[2], a[3]));
    case Pwrite:
        return int64_t(a[3]) < 0
                   ? -EINVAL
                   : int64_t(files.write(a[0], space.read(a[1], a[2]), a[3]));
    case Readlinkat:
        return readLink(a);
    case Fstatat:
        return give(a[2], files.status(a[0], space.readString(a[1])));
    case Fstat:
        return give(a[1], files.status(a[0]));
    case Fsync:
    case Fdatasync:
        return 0;
    default:
        return std::nullopt;
    }
}

std::optional<int64_t>
SystemCalls::memoryCall(uint64_t number, const Arguments &a)
{
    constexpr uint64_t Fixed = 0x10, Anonymous = 0x20, MayMove = 1;
    if ((number == Munmap || number == Mremap || number == Mmap) &&
        (a[0] % PageSize || !a[1]))
        return -EINVAL;
    switch (number) {
    case Brk:
        return space.brk(a[0]);
    case Munmap:
        space.unmap(a[0], wholePages(a[1]));
        return 0;
    case Mremap:
        return a[3] & ~MayMove ? -EINVAL
                               : space.mremap(a[0], a[1], a[2], a[3]);
    case Mmap:
        return space.mmap(
            a[0], a[1], a[3] & Fixed,
            a[3] & Anonymous ? "" : files.read(a[4], wholePages(a[1]), a[5]));
    case Mprotect:
    case Madvise:
        return 0;
    default:
        return std::nullopt;
    }
}

std::optional<int64_t>
SystemCalls::clockCall(uint64_t number, const Arguments &a,
                       uint64_t nanoseconds)
{
    const uint64_t seconds = nanoseconds / 1000000000,
                   fraction = nanoseconds % 1000000000;
    const uint64_t clock_ticks = nanoseconds / 10000000;
    switch (number) {
    case ClockGettime:
        return give(a[1], words({Epoch + seconds, fraction}));
    case ClockGetres:
        return a[1] ? give(a[1], words({0, 1})) : 0;
    case Gettimeofday:
        return a[0] ? give(a[0], words({Epoch + seconds, fraction / 1000}))
                    : 0;
    case Times:
        return a[0] ? give(a[0], words({clock_ticks, 0, 0, 0}), clock_ticks)
                    : clock_ticks;
    case Getrusage:
        return give(a[1],
                    words({seconds, fraction / 1000}) + std::string(128, 0));
    case Nanosleep:
    case ClockNanosleep:
        return 0;
    default:
        return std::nullopt;
    }
}

int64_t
SystemCalls::limits(uint64_t resource, uint64_t address)
{
    constexpr uint64_t Data = 2, Stack = 3;
    if (resource != Data && resource != Stack)
        return -EINVAL;
    const uint64_t limit = (resource == Stack ? 8 : 256) << 20;
    return address ? give(address, words({limit, limit})) : 0;
}

std::optional<int64_t>
SystemCalls::processCall(uint64_t number, const Arguments &a)
{
    switch (number) {
    case Exit:
    case ExitGroup:
        exitStatus = a[0] & 0xff;
        return 0;
    case Kill:
    case Tkill:
    case Tgkill: {
        const uint64_t signal = a[number == Tgkill ? 2 : 1];
        if (!signal)
            return 0;
        throw Failure("aborted", signal == 6 ? "the program aborted"
                                             : "the program raised signal " +
                                                   std::to_string(signal));
    }
    case Futex: // With one thread, there is nobody to wake or to wait for.
        return a[1] % 128 == 1 ? 0 : -EAGAIN;
    case SchedGetaffinity:
        return a[1] < 8 ? -EINVAL : give(a[2], words({1}), 8);
    case Uname: {
        std::string fields;
        for (std::string field :
             {"Linux", "sim.gem5.org", "5.1.0",
              "#1 Mon Aug 18 11:32:15 EDT 2003", "riscv64"})
            fields += field + std::string(65 - field.size(), 0);
        return give(a[0], fields);
    }
    case Getrlimit:
        return limits(a[0], a[1]);
    case Prlimit:
        return limits(a[1], a[3]);
    case Sysinfo:
        return give(a[0], words({Epoch, 0, 0, 0, guest.memory_bytes, 0, 0, 0,
                                 0, 0, 0, 0, 0, 1}));
    case Getrandom: {
        std::string bytes;
        while (bytes.size() < std::min<uint64_t>(a[1], 1 << 25))
            bytes += char(random() % 255);
        return give(a[0], bytes, bytes.size());
    }
    case Umask:
        return 022;
    case SetTidAddress:
    case Getpid:
    case Gettid:
    case Getuid:
    case Geteuid:
    case Getgid:
    case Getegid:
        return Id;
    case Getppid:
    case SetRobustList:
    case SchedYield:
    case Sigaltstack:
    case Sigaction:
    case Sigprocmask:
    case Setrlimit:
        return 0;
    case Hwprobe:
    case Statx:
    case Rseq:
        return -ENOSYS;
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard::builtin
