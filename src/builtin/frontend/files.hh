#ifndef __BUILTIN_FRONTEND_FILES_HH__
#define __BUILTIN_FRONTEND_FILES_HH__

#include <map>
#include <string>

#include "builtin/frontend/guest.hh"

namespace cryptoguard::builtin
{

/** A system call fails, with a Linux error number. */
struct Errno
{
    int number;
};

/**
 * The guest's file descriptors, confined to its directory. It cannot make a
 * link there, so checking the spelling of each path is enough. Every method
 * may throw Errno.
 */
class Files
{
  public:
    static constexpr int CurrentDirectory = -100;

    explicit Files(const Guest &guest);
    Files(const Files &) = delete;
    Files &operator=(const Files &) = delete;
    ~Files();

    bool isOpen(int fd) const { return entries.count(fd); }
    /** The host's descriptor for one of the guest's. */
    int host(int fd) const;
    /** The host's path for one of the guest's. */
    std::string resolve(int directory_fd, const std::string &path) const;

    int open(int directory_fd, const std::string &path, uint64_t guest_flags);
    void close(int fd);
    /** @param exactly Take the lowest descriptor even if it is open. */
    int duplicate(int fd, int lowest, bool exactly);
    uint64_t flags(int fd) const { return entry(fd).guestFlags; }

    /** @param offset Negative for the file's own position. */
    std::string read(int fd, uint64_t size, int64_t offset = -1);
    uint64_t write(int fd, const std::string &bytes, int64_t offset = -1);

    /** A struct stat with nothing in it that depends on the host. */
    std::string status(int fd) const;
    std::string status(int directory_fd, const std::string &path) const;

  private:
    struct Entry
    {
        int host;
        uint64_t guestFlags;
        /** Within the directory; empty for the standard streams. */
        std::string path;
    };

    const Entry &entry(int fd) const;
    std::string relative(int directory_fd, const std::string &path) const;
    int add(Entry added, int lowest);

    const Guest &guest;
    std::map<int, Entry> entries;
};

/** Returns a host call's result, or throws its error. */
int64_t succeeded(int64_t result);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FRONTEND_FILES_HH__
