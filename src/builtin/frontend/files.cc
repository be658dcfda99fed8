#include "builtin/frontend/files.hh"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace cryptoguard::builtin
{

namespace
{

constexpr int MaxDescriptors = 256;
const std::string NullDevice = "/dev/null";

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

std::string
guestStatus(const struct stat &host)
{
    const uint64_t mode = S_ISDIR(host.st_mode)   ? 040755
                          : S_ISREG(host.st_mode) ? 0100644
                                                  : 020666;
    const uint64_t size = S_ISREG(host.st_mode) ? host.st_size : 0;
    // gem5 reports blocks of 8 KiB, and the C library sizes its buffers by
    // them.
    return words({1, 1, mode | uint64_t(1) << 32, 100 | uint64_t(100) << 32, 0,
                  0, size, 8192, divideUp(size, 512), 0, 0, 0, 0, 0, 0, 0});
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

Files::Files(const Guest &guest) : guest(guest)
{
    for (const std::string *path :
         {&guest.stdin_path, &guest.stdout_path, &guest.stderr_path}) {
        const uint64_t flags = entries.empty() ? 0 : 01101;
        const int fd = ::open(path->c_str(), hostFlags(flags), 0644);
        if (fd < 0)
            throw Failure("error", "cannot open " + *path + ": " +
                                       std::strerror(errno));
        add({fd, flags & 3, ""}, 0);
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
Files::relative(int directory_fd, const std::string &path) const
{
    if (path.empty())
        throw Errno{ENOENT};
    std::filesystem::path whole = guest.shown_directory;
    if (directory_fd != CurrentDirectory && path[0] != '/')
        whole /= entry(directory_fd).path;
    const auto inside = (whole / path)
                            .lexically_normal()
                            .lexically_relative(guest.shown_directory);
    if (inside.empty() || *inside.begin() == "..")
        throw Errno{EACCES};
    return inside;
}

std::string
Files::resolve(int directory_fd, const std::string &path) const
{
    return guest.directory + "/" + relative(directory_fd, path);
}

int
Files::add(Entry added, int lowest)
{
    while (entries.count(lowest))
        lowest++;
    if (lowest < 0 || lowest >= MaxDescriptors) {
        ::close(added.host);
        throw Errno{EMFILE};
    }
    entries[lowest] = std::move(added);
    return lowest;
}

int
Files::open(int directory_fd, const std::string &path, uint64_t guest_flags)
{
    const bool is_null = path == NullDevice;
    const std::string inside = is_null ? "" : relative(directory_fd, path);
    const std::string whole =
        is_null ? NullDevice : guest.directory + "/" + inside;
    return add(
        {int(succeeded(::open(whole.c_str(), hostFlags(guest_flags), 0644))),
         guest_flags, inside},
        0);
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
    if (exactly && entries.count(lowest))
        close(lowest);
    return add(copy, lowest);
}

std::string
Files::read(int fd, uint64_t size, int64_t offset)
{
    const uint64_t file_size = wordAt(status(fd), 6);
    std::string bytes(std::min(size, file_size), 0);
    bytes.resize(succeeded(
        offset < 0 ? ::read(host(fd), bytes.data(), bytes.size())
                   : pread(host(fd), bytes.data(), bytes.size(), offset)));
    return bytes;
}

uint64_t
Files::write(int fd, const std::string &bytes, int64_t offset)
{
    for (size_t done = 0; done < bytes.size();) {
        const size_t left = bytes.size() - done;
        done += succeeded(
            offset < 0 ? ::write(host(fd), &bytes[done], left)
                       : pwrite(host(fd), &bytes[done], left, offset + done));
    }
    return bytes.size();
}

std::string
Files::status(int fd) const
{
    struct stat found;
    succeeded(fstat(host(fd), &found));
    return guestStatus(found);
}

std::string
Files::status(int directory_fd, const std::string &path) const
{
    if (path.empty() && directory_fd != CurrentDirectory)
        return status(directory_fd);
    struct stat found;
    succeeded(lstat(resolve(directory_fd, path).c_str(), &found));
    return guestStatus(found);
}

} // namespace cryptoguard::builtin
