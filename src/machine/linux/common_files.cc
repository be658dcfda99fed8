// The common calls on files.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <tuple>

#include "machine/linux/call_numbers.hh"
#include "machine/linux/common_calls.hh"

namespace cryptoguard
{

namespace
{

using Arguments = CommonCalls::Arguments;

constexpr uint64_t CloseOnExec = 02000000;

int64_t
orError(int64_t result)
{
    return result < 0 ? -errno : result;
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

/** Its owner keeps the rights to compare a run's files and remove them. */
mode_t
readable(uint64_t mode, bool is_directory)
{
    return (mode & 0777) | (is_directory ? 0700 : 0400);
}

/** Takes stat and chmod with a path, or their kin with a descriptor. */
template <typename File>
int64_t
changeMode(int (*status)(File, struct stat *), int (*change)(File, mode_t),
           File file, uint64_t mode)
{
    struct stat found;
    if (status(file, &found))
        return -errno;
    // The devices are the host's own.
    if (!S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode))
        return -EPERM;
    return orError(change(file, readable(mode, S_ISDIR(found.st_mode))));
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
    if (number == calls::Fchmod)
        return changeMode(fstat, fchmod, host, a[1]);
    if (int(a[0]) == int(a[1]) || uint32_t(a[2]) & ~CloseOnExec)
        return -EINVAL;
    return duplicateFile(caller, a[0], a[1], true, a[2] & CloseOnExec);
}

/** The descriptor that a path such as /dev/stdout stands for. */
std::optional<int>
descriptorNamed(const std::string &path)
{
    for (int fd : {0, 1, 2}) {
        if (path == std::array{"/dev/stdin", "/dev/stdout", "/dev/stderr"}[fd])
            return fd;
    }
    for (const std::string folder : {"/dev/fd/", "/proc/self/fd/"}) {
        if (!path.rfind(folder, 0) && path.size() > folder.size() &&
            path.size() < folder.size() + 5 &&
            path.find_first_not_of("0123456789", folder.size()) == path.npos)
            return std::stoi(path.substr(folder.size()));
    }
    return std::nullopt;
}

/** Linux's flags of open, for newlib's. */
uint64_t
fromNewlib(uint64_t given)
{
    // O_APPEND, O_CREAT, O_TRUNC, O_EXCL, O_NONBLOCK, O_CLOEXEC, O_DIRECTORY.
    constexpr std::pair<uint64_t, uint64_t> Bits[] = {
        {8, 02000},         {0x200, 0100},   {0x400, 01000},
        {0x800, 0200},      {0x4000, 04000}, {0x40000, CloseOnExec},
        {0x200000, 0200000}};
    uint64_t flags = given & 3;
    for (auto [theirs, ours] : Bits)
        flags |= given & theirs ? ours : 0;
    return flags;
}

/** The call that has replaced one that only newlib still makes. */
std::pair<uint64_t, Arguments>
modernised(uint64_t number, const Arguments &a)
{
    constexpr uint64_t Here = CommonCalls::CurrentDirectory;
    switch (number) {
    case calls::Open:
        return {calls::Openat, {Here, a[0], fromNewlib(a[1]), a[2]}};
    case calls::Unlink:
        return {calls::Unlinkat, {Here, a[0]}};
    case calls::Mkdir:
        return {calls::Mkdirat, {Here, a[0], a[1]}};
    case calls::Access:
        return {calls::Faccessat, {Here, a[0], a[1]}};
    case calls::Stat:
    case calls::Lstat:
        return {calls::Fstatat, {Here, a[0], a[1]}};
    // This one only adds flags.
    case calls::Faccessat2:
        return {calls::Faccessat, a};
    default:
        return {number, a};
    }
}

int64_t
readLink(Caller &caller, const Arguments &a)
{
    if (int(a[3]) <= 0)
        return -EINVAL;
    std::string target(4096, 0);
    if (caller.readString(a[1]) == "/proc/self/exe") {
        target = caller.programPath();
    } else {
        const int64_t size = orError(readlink(
            caller.hostPath(a[0], a[1]).c_str(), &target[0], target.size()));
        if (size < 0)
            return size;
        target.resize(size);
    }
    target = target.substr(0, int(a[3]));
    caller.write(a[2], target);
    return target.size();
}

} // anonymous namespace

bool
CommonCalls::isDevice(int host, const char *name)
{
    struct stat open, named;
    return !fstat(host, &open) && S_ISCHR(open.st_mode) &&
           !stat(name, &named) && open.st_rdev == named.st_rdev;
}

int64_t
CommonCalls::readFile(Caller &caller, uint64_t number, const Arguments &a)
{
    constexpr uint64_t Piece = 1 << 16, Most = 0x7ffff000;
    const bool placed = number == calls::Pread || number == calls::Preadv;
    const int host = caller.hostDescriptor(a[0]);
    struct stat found;
    if (fstat(host, &found))
        return -EBADF;
    // The address and the size of each buffer.
    std::string buffers = words({a[1], a[2]});
    if (number == calls::Readv || number == calls::Preadv) {
        if (a[2] > 1024)
            return -EINVAL;
        buffers = caller.read(a[1], 16 * a[2]);
    }
    uint64_t size = 0;
    for (size_t i = 1; i < buffers.size() / 8; i += 2)
        size += std::min(wordAt(buffers, i), Most);
    const uint64_t there =
        S_ISCHR(found.st_mode) ? caller.memoryBytes() : found.st_size;

    std::string bytes(std::min({size, std::max(there, Piece), Most}), 0);
    const int64_t got =
        orError(placed ? pread(host, &bytes[0], bytes.size(), a[3])
                       : ::read(host, &bytes[0], bytes.size()));
    if (got <= 0)
        return got;
    bytes.resize(got);
    if (S_ISCHR(found.st_mode) &&
        (isDevice(host, "/dev/urandom") || isDevice(host, "/dev/random")))
        bytes = randomBytes(caller, got);
    for (size_t i = 0, done = 0; done < bytes.size(); i += 2) {
        const std::string part = bytes.substr(done, wordAt(buffers, i + 1));
        caller.write(wordAt(buffers, i), part);
        done += part.size();
    }
    return got;
}

std::optional<int64_t>
CommonCalls::fileCall(Caller &caller, uint64_t &number, Arguments &a)
{
    std::tie(number, a) = modernised(number, a);
    const uint64_t mask =
        kept.get(caller.processId(), KeptWords::CreationMask, 0, 022);
    switch (number) {
    case calls::Fcntl:
    case calls::Flock:
    case calls::Fchmod:
    case calls::Dup3:
        return descriptorCall(caller, number, a);
    case calls::Read:
    case calls::Readv:
    case calls::Pread:
    case calls::Preadv:
        return readFile(caller, number, a);
    case calls::Openat:
    case calls::Fstatat:
    case calls::Faccessat: {
        const auto fd = descriptorNamed(caller.readString(a[1]));
        if (fd && caller.hostDescriptor(*fd) < 0)
            return -ENOENT;
        if (fd && number == calls::Openat)
            return duplicateFile(caller, *fd, 0, false, a[2] & CloseOnExec);
        if (fd && number == calls::Faccessat)
            return 0;
        if (fd) {
            number = calls::Fstat;
            a = {uint64_t(*fd), a[2]};
        } else if (number == calls::Openat) {
            a[3] = readable(a[3] & ~mask, false);
        }
        return std::nullopt;
    }
    case calls::Mkdirat:
        a[2] = readable(a[2] & ~mask, true);
        return std::nullopt;
    case calls::Fchmodat:
        return changeMode(stat, chmod, caller.hostPath(a[0], a[1]).c_str(),
                          a[2]);
    case calls::Umask:
        kept.at(caller.processId(), KeptWords::CreationMask) = a[0] & 0777;
        return mask;
    case calls::Renameat2:
        return renameFile(caller, a);
    case calls::Readlinkat:
        return readLink(caller, a);
    case calls::Getcwd: {
        const std::string name = caller.workingDirectory() + '\0';
        if (name.size() > a[1])
            return -ERANGE;
        caller.write(a[0], name);
        return name.size();
    }
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard
