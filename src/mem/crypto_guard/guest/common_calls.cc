#include "mem/crypto_guard/guest/common_calls.hh"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "mem/crypto_guard/guest/call_numbers.hh"

namespace cryptoguard
{

namespace
{

using Arguments = CommonCalls::Arguments;

constexpr uint64_t CloseOnExec = 02000000, Unlimited = ~uint64_t(0);

struct FixedAnswer
{
    int64_t result;
    /** Null if a program with one thread could not tell it from Linux's. */
    const char *notice = nullptr;
};

constexpr char Slept[] = "a sleep took no time",
               NoMode[] = "a file's mode or owner was not changed";

/** For a call that fails here, the C libraries have another way. */
const std::map<uint64_t, FixedAnswer> FixedAnswers = {
    {52, {0, NoMode}},
    {53, {0, NoMode}},
    {54, {0, NoMode}},
    {55, {0, NoMode}},
    {81, {0}}, // sync
    {82, {0}}, // fsync
    {83, {0}}, // fdatasync
    {88, {0, "a file's times were not changed"}},
    {101, {0, Slept}},
    {115, {0, Slept}},
    {122, {0, "sched_setaffinity moved no thread"}},
    {132, {0}}, // sigaltstack
    {140, {0, "setpriority changed no priority"}},
    {141, {20}}, // getpriority
    {167, {-EINVAL, "prctl was refused"}},
    {223, {0}}, // fadvise64
    {259, {0}}, // riscv_flush_icache
    {283, {-ENOSYS, "membarrier was refused"}},
    {285, {-ENOSYS, "copy_file_range was refused"}},
    {291, {-ENOSYS, "statx was refused"}},
};

int64_t
orError(int64_t result)
{
    return result < 0 ? -errno : result;
}

/** Only files are open, and a file is always ready. */
int64_t
pollFiles(Caller &caller, const Arguments &a)
{
    constexpr uint16_t InOrOut = 0x145, NotOpen = 0x20;
    if (a[1] > 1024)
        return -EINVAL;
    int64_t ready = 0;
    for (uint64_t at = a[0]; at != a[0] + 8 * a[1]; at += 8) {
        const uint64_t entry = wordAt(caller.read(at, 8), 0);
        const int32_t fd = entry;
        const uint16_t events = fd < 0 ? 0
                                : caller.hostDescriptor(fd) < 0
                                    ? NotOpen
                                    : entry >> 32 & InOrOut;
        caller.write(at + 6, words({events}).substr(0, 2));
        ready += events != 0;
    }
    return ready;
}

int64_t
duplicateFile(Caller &caller, int fd, int lowest, bool exactly, bool closes)
{
    if (lowest < 0 || lowest >= CommonCalls::MostDescriptors)
        return exactly ? -EBADF : -EINVAL;
    const int copy = caller.duplicate(fd, lowest, exactly);
    if (copy >= 0)
        caller.setClosesOnExec(copy, closes);
    return copy;
}

int64_t
controlFile(Caller &caller, int host, const Arguments &a)
{
    enum
    {
        DupFd,
        GetFd,
        SetFd,
        GetFl,
        SetFl,
        GetLock,
        SetLock,
        AwaitLock,
        DupFdCloexec = 1030
    };
    constexpr uint64_t Append = 02000, NonBlocking = 04000, Unlocked = 2;
    switch (int(a[1])) {
    case DupFd:
    case DupFdCloexec:
        return duplicateFile(caller, a[0], a[2], false, a[1] != DupFd);
    case GetFd:
        return caller.closesOnExec(a[0]);
    case SetFd:
        caller.setClosesOnExec(a[0], a[2] & 1);
        return 0;
    case GetFl: {
        const int flags = fcntl(host, F_GETFL);
        return (flags & O_ACCMODE) | (flags & O_APPEND ? Append : 0) |
               (flags & O_NONBLOCK ? NonBlocking : 0);
    }
    case SetFl:
        return orError(fcntl(host, F_SETFL,
                             (a[2] & Append ? O_APPEND : 0) |
                                 (a[2] & NonBlocking ? O_NONBLOCK : 0)));
    // A process's own locks are never in its way.
    case GetLock:
        caller.write(a[2], words({Unlocked}).substr(0, 2));
        return 0;
    case SetLock:
    case AwaitLock:
        return 0;
    default:
        caller.notice("fcntl's command " + std::to_string(int(a[1])) +
                      " was refused");
        return -EINVAL;
    }
}

/** Nothing could release a lock while the host waits, so it never does. */
int64_t
lockFile(Caller &caller, int host, uint64_t operation)
{
    const int64_t result = orError(flock(host, operation | LOCK_NB));
    if (result == -EWOULDBLOCK && !(operation & LOCK_NB))
        caller.notice("flock failed where it would have waited");
    return result;
}

int64_t
renameFile(Caller &caller, const Arguments &a)
{
    constexpr uint32_t NoReplace = 1;
    if (uint32_t(a[4]) > NoReplace) {
        caller.notice("renameat2 was refused, for its flags");
        return -EINVAL;
    }
    const std::string from = caller.hostPath(a[0], a[1]),
                      to = caller.hostPath(a[2], a[3]);
    if (a[4] & NoReplace && !access(from.c_str(), F_OK) &&
        !access(to.c_str(), F_OK))
        return -EEXIST;
    return orError(std::rename(from.c_str(), to.c_str()));
}

std::optional<int64_t>
descriptorCall(Caller &caller, uint64_t number, const Arguments &a)
{
    const int host = caller.hostDescriptor(a[0]);
    if (host < 0)
        return -EBADF;
    if (number == calls::Fcntl)
        return controlFile(caller, host, a);
    if (number == calls::Flock)
        return lockFile(caller, host, a[1]);
    if (int(a[0]) == int(a[1]) || uint32_t(a[2]) & ~CloseOnExec)
        return -EINVAL;
    return duplicateFile(caller, a[0], a[1], true, a[2] & CloseOnExec);
}

void
prepareMapping(Caller &caller, Arguments &a)
{
    constexpr uint64_t Writable = 2, Shared = 1, Fixed = 0x10,
                       Anonymous = 0x20;
    // A place that is not fixed is only a hint.
    if (!(a[3] & Fixed))
        a[0] -= a[0] % 4096;
    if (a[2] & Writable && a[3] & Shared && !(a[3] & Anonymous))
        caller.notice("stores to a shared mapping did not reach its file");
}

} // anonymous namespace

std::string
words(const std::vector<uint64_t> &values)
{
    std::string bytes;
    for (uint64_t value : values) {
        for (unsigned i = 0; i < 8; i++)
            bytes += char(value >> 8 * i);
    }
    return bytes;
}

uint64_t
wordAt(const std::string &bytes, size_t index)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < 8; i++)
        value |= uint64_t(uint8_t(bytes[8 * index + i])) << 8 * i;
    return value;
}

void
CommonCalls::exchange(Caller &caller, uint64_t structure,
                      std::vector<uint64_t> old, uint64_t from, uint64_t into)
{
    const std::string given = from ? caller.read(from, 8 * old.size()) : "";
    for (size_t i = 0; i < old.size(); i++) {
        const uint64_t key = caller.id() << 16 | structure << 4 | i;
        if (const auto found = kept.find(key); found != kept.end())
            old[i] = found->second;
        if (from)
            kept[key] = wordAt(given, i);
    }
    if (into)
        caller.write(into, words(old));
}

int64_t
CommonCalls::limit(Caller &caller, uint64_t resource, uint64_t from,
                   uint64_t into)
{
    constexpr uint64_t Stack = 3, Files = 7, Resources = 16;
    if (resource >= Resources)
        return -EINVAL;
    if (from)
        caller.notice("a limit that it set was not enforced");
    const uint64_t hard = resource == Files ? MostDescriptors : Unlimited;
    exchange(caller, resource, {resource == Stack ? 8 << 20 : hard, hard},
             from, into);
    return 0;
}

std::optional<int64_t>
CommonCalls::call(Caller &caller, uint64_t number, Arguments &a)
{
    if (const auto fixed = FixedAnswers.find(number);
        fixed != FixedAnswers.end()) {
        if (fixed->second.notice)
            caller.notice(fixed->second.notice);
        return fixed->second.result;
    }
    switch (number) {
    case calls::Fcntl:
    case calls::Flock:
    case calls::Dup3:
        return descriptorCall(caller, number, a);
    case calls::Renameat2:
        return renameFile(caller, a);
    case calls::Ppoll:
        return pollFiles(caller, a);
    case calls::Getrlimit:
        return limit(caller, uint32_t(a[0]), 0, a[1]);
    case calls::Setrlimit:
        return limit(caller, uint32_t(a[0]), a[1], 0);
    case calls::Prlimit:
        return limit(caller, uint32_t(a[1]), a[2], a[3]);
    case calls::Sigaction: {
        constexpr uint32_t Kill = 9, Stop = 19, Signals = 64;
        const uint32_t signal = a[0];
        if (signal - 1 >= Signals ||
            (a[1] && (signal == Kill || signal == Stop)))
            return -EINVAL;
        exchange(caller, 0x100 | signal, {0, 0, 0}, a[1], a[2]);
        return 0;
    }
    case calls::ClockGettime: {
        // The clocks of a process and of a thread start with them.
        constexpr uint64_t OfProcess = 2, OfThread = 3, Second = 1000000000;
        if (a[0] != OfProcess && a[0] != OfThread)
            return std::nullopt;
        const uint64_t time = caller.nanoseconds();
        caller.write(a[1], words({time / Second, time % Second}));
        return 0;
    }
    case calls::Mmap:
        prepareMapping(caller, a);
        return std::nullopt;
    case calls::Madvise: {
        constexpr uint32_t DontNeed = 4;
        if (uint32_t(a[2]) == DontNeed)
            caller.notice("MADV_DONTNEED left its pages as they were");
        return 0;
    }
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard
