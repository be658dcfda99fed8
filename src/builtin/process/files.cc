#include "builtin/process/files.hh"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

namespace cryptoguard::builtin
{

namespace
{

const std::set<std::string> Devices = {"/dev/null", "/dev/random",
                                       "/dev/urandom", "/dev/zero"};

int
hostFlags(uint64_t guest_flags)
{
    const std::pair<uint64_t, int> known[] = {
        {01, O_WRONLY},        {02, O_RDWR},     {0100, O_CREAT},
        {0200, O_EXCL},        {01000, O_TRUNC}, {02000, O_APPEND},
        {0200000, O_DIRECTORY}};
    int flags = O_CLOEXEC | O_NOFOLLOW;
    for (auto [bit, flag] : known)
        flags |= guest_flags & bit ? flag : 0;
    return flags;
}

} // anonymous namespace

int64_t
succeeded(int64_t result)
{
    // A full disk is the host's trouble. The guest must not run on without its
    // output.
    if (result < 0 && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG ||
                       errno == EMFILE))
        throw Failure("error", std::string("the host refused a file: ") +
                                   std::strerror(errno));
    if (result < 0)
        throw Errno{errno};
    return result;
}

Files::Files(const LinuxGuest &guest)
    : guest(guest), working(guest.shown_directory + "/")
{
    for (const std::string *path :
         {&guest.stdin_path, &guest.stdout_path, &guest.stderr_path}) {
        const uint64_t flags = entries.empty() ? 0 : 01101;
        const int fd = ::open(path->c_str(), hostFlags(flags), 0644);
        if (fd < 0)
            throw Failure("error", "cannot open " + *path + ": " +
                                       std::strerror(errno));
        add({fd}, 0);
    }
}

Files::~Files()
{
    for (const auto &each : entries)
        ::close(each.second.host);
}

const Files::Entry &
Files::entry(int fd) const
{
    const auto found = entries.find(fd);
    if (found == entries.end())
        throw Errno{EBADF};
    return found->second;
}

int
Files::host(int fd) const
{
    return entry(fd).host;
}

std::string
Files::absolute(int directory_fd, const std::string &path) const
{
    if (path.empty())
        throw Errno{ENOENT};
    std::filesystem::path from = working;
    if (directory_fd != CurrentDirectory && path[0] != '/') {
        if (!entry(directory_fd).listing)
            throw Errno{ENOTDIR};
        from = entry(directory_fd).path;
    }
    return (from / path).lexically_normal();
}

std::string
Files::resolve(int directory_fd, const std::string &path) const
{
    const std::string whole = absolute(directory_fd, path);
    for (const auto &[shown, real] :
         {std::pair(guest.shown_directory, guest.directory),
          std::pair(std::string("/tmp"), guest.temporary_directory)}) {
        if (!real.empty() && (whole + "/").rfind(shown + "/", 0) == 0)
            return real + whole.substr(shown.size());
    }
    // Runtimes look there for the cores, the limits and the stack, and do
    // without.
    for (const char *known :
         {"/sys/devices/system/cpu/", "/proc/stat", "/sys/kernel/mm/",
          "/proc/self/cgroup", "/proc/self/maps"}) {
        if (whole.rfind(known, 0) == 0)
            throw Errno{ENOENT};
    }
    throw Denied{path};
}

std::string
Files::resolveOrDevice(int directory_fd, const std::string &path) const
{
    return Devices.count(path) ? path : resolve(directory_fd, path);
}

void
Files::enter(const std::string &path)
{
    struct stat found;
    succeeded(lstat(resolve(CurrentDirectory, path).c_str(), &found));
    if (!S_ISDIR(found.st_mode))
        throw Errno{ENOTDIR};
    working = absolute(CurrentDirectory, path);
    if (working.back() == '/')
        working.pop_back();
}

void
Files::makeDirectory(int directory_fd, const std::string &path, mode_t mode)
{
    const std::string whole = resolve(directory_fd, path);
    struct stat made;
    succeeded(mkdir(whole.c_str(), mode));
    // The host's umask is not the guest's.
    succeeded(chmod(whole.c_str(), mode));
    succeeded(lstat(whole.c_str(), &made));
    inodeOf(made, true);
}

std::string
Files::list(int fd, uint64_t size)
{
    if (!entry(fd).listing)
        throw Errno{ENOTDIR};
    auto &[names, next] = *entry(fd).listing;
    if (!next) {
        DIR *directory = fdopendir(succeeded(
            openat(host(fd), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
        for (names.clear(); const dirent *each = readdir(directory);)
            names.push_back(each->d_name);
        closedir(directory);
        std::sort(names.begin(), names.end());
    }
    std::string bytes;
    for (struct stat found; next < names.size(); next++) {
        if (fstatat(host(fd), names[next].c_str(), &found, 0))
            continue;
        const uint64_t length = 8 * divideUp(20 + names[next].size(), 8);
        const uint64_t type = S_ISDIR(found.st_mode) ? 4 : 8;
        if (bytes.size() + length > size && bytes.empty())
            throw Errno{EINVAL};
        if (bytes.size() + length > size)
            break;
        std::string record =
            words({inodeOf(found), next + 1, length | type << 16});
        record.replace(19, record.npos, names[next]).resize(length);
        bytes += record;
    }
    return bytes;
}

int64_t
Files::seek(int fd, int64_t offset, int whence)
{
    Listing *listing = entry(fd).listing.get();
    if (!listing)
        return succeeded(lseek(host(fd), offset, whence));
    if (offset < 0 || whence > SEEK_CUR)
        throw Errno{EINVAL};
    return listing->next = offset + (whence == SEEK_CUR ? listing->next : 0);
}

uint64_t
Files::inodeOf(const struct stat &host, bool is_new)
{
    uint64_t &number = inodes[{host.st_dev, host.st_ino}];
    if (is_new || !number)
        number = ++lastInode;
    return number;
}

std::string
Files::guestStatus(const struct stat &host)
{
    const uint64_t permissions = host.st_mode & 0777;
    const uint64_t mode = S_ISDIR(host.st_mode)   ? 040000 | permissions
                          : S_ISREG(host.st_mode) ? 0100000 | permissions
                                                  : 020666;
    const uint64_t size = S_ISREG(host.st_mode) ? host.st_size : 0;
    const uint64_t links = host.st_nlink != 0;
    // gem5 reports blocks of 8 KiB, and the C library sizes its buffers by
    // them.
    return words({1, inodeOf(host), mode | links << 32,
                  100 | uint64_t(100) << 32, 0, 0, size, 8192,
                  divideUp(size, 512), 0, 0, 0, 0, 0, 0, 0});
}

int
Files::add(Entry added, int lowest)
{
    while (entries.count(lowest))
        lowest++;
    if (lowest < 0 || lowest >= CommonCalls::MostDescriptors) {
        ::close(added.host);
        throw Errno{EMFILE};
    }
    entries[lowest] = std::move(added);
    return lowest;
}

int
Files::open(int directory_fd, const std::string &path, uint64_t guest_flags,
            mode_t mode)
{
    constexpr uint64_t ClosesOnExec = 02000000;
    const std::string whole = resolveOrDevice(directory_fd, path);
    const bool is_new = access(whole.c_str(), F_OK);
    Entry opened{
        int(succeeded(::open(whole.c_str(), hostFlags(guest_flags), mode))),
        bool(guest_flags & ClosesOnExec), absolute(directory_fd, path)};
    if (is_new)
        fchmod(opened.host, mode);
    struct stat found;
    fstat(opened.host, &found);
    inodeOf(found, is_new);
    if (S_ISDIR(found.st_mode))
        opened.listing = std::make_shared<Listing>();
    return add(opened, 0);
}

void
Files::checkAccess(int directory_fd, const std::string &path, int mode) const
{
    succeeded(access(resolveOrDevice(directory_fd, path).c_str(), mode));
}

void
Files::close(int fd)
{
    ::close(host(fd));
    entries.erase(fd);
}

int
Files::duplicate(int fd, int lowest, bool exactly)
{
    Entry copy = entry(fd);
    copy.host = succeeded(fcntl(copy.host, F_DUPFD_CLOEXEC, 0));
    copy.closesOnExec = false;
    if (exactly && entries.count(lowest))
        close(lowest);
    return add(copy, lowest);
}

std::string
Files::contents(int fd, uint64_t size, int64_t offset)
{
    struct stat found;
    succeeded(fstat(host(fd), &found));
    std::string bytes(std::min<uint64_t>(size, found.st_size), 0);
    bytes.resize(
        succeeded(pread(host(fd), bytes.data(), bytes.size(), offset)));
    return bytes;
}

uint64_t
Files::write(int fd, const std::string &bytes, int64_t offset)
{
    // Even a write of nothing fails on the wrong descriptor.
    size_t done = 0;
    do {
        const size_t left = bytes.size() - done;
        done += succeeded(
            offset < 0 ? ::write(host(fd), &bytes[done], left)
                       : pwrite(host(fd), &bytes[done], left, offset + done));
    } while (done < bytes.size());
    return bytes.size();
}

std::string
Files::status(int fd)
{
    struct stat found;
    succeeded(fstat(host(fd), &found));
    return guestStatus(found);
}

std::string
Files::status(int directory_fd, const std::string &path)
{
    if (path.empty() && directory_fd != CurrentDirectory)
        return status(directory_fd);
    struct stat found;
    succeeded(lstat(resolveOrDevice(directory_fd, path).c_str(), &found));
    return guestStatus(found);
}

} // namespace cryptoguard::builtin
