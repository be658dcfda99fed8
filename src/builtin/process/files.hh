#ifndef __BUILTIN_PROCESS_FILES_HH__
#define __BUILTIN_PROCESS_FILES_HH__

#include <sys/stat.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "builtin/process/guest.hh"

namespace cryptoguard::builtin
{

/** A path leads out of all that the guest may reach. */
struct Denied
{
    std::string path;
};

/**
 * The guest's file descriptors, confined to its directory and its /tmp. It
 * cannot make a link there, so checking the spelling of each path is enough.
 * Every method may throw Errno, and one that takes a path may throw Denied.
 */
class Files
{
  public:
    static constexpr int CurrentDirectory = CommonCalls::CurrentDirectory;

    explicit Files(const LinuxGuest &guest);
    Files(const Files &) = delete;
    Files &operator=(const Files &) = delete;
    ~Files();

    bool isOpen(int fd) const { return entries.count(fd); }
    /** The host's descriptor for one of the guest's. */
    int host(int fd) const;
    /** The host's path for one of the guest's. */
    std::string resolve(int directory_fd, const std::string &path) const;

    /** The working directory, as the guest is told it. */
    const std::string &current() const { return working; }
    void enter(const std::string &path);
    void makeDirectory(int directory_fd, const std::string &path, mode_t mode);
    /** The next entries of a directory, by name, as getdents64 gives them. */
    std::string list(int fd, uint64_t size);

    int open(int directory_fd, const std::string &path, uint64_t guest_flags,
             mode_t mode);
    void checkAccess(int directory_fd, const std::string &path,
                     int mode) const;
    void close(int fd);
    /** @param exactly Take the lowest descriptor even if it is open. */
    int duplicate(int fd, int lowest, bool exactly);
    bool closesOnExec(int fd) const { return entry(fd).closesOnExec; }
    void setClosesOnExec(int fd, bool closes)
    {
        entries.at(fd).closesOnExec = closes;
    }
    int64_t seek(int fd, int64_t offset, int whence);

    /** What a mapping of it holds. */
    std::string contents(int fd, uint64_t size, int64_t offset);
    /** @param offset Negative for the file's own position. */
    uint64_t write(int fd, const std::string &bytes, int64_t offset = -1);

    /** A struct stat with nothing in it that depends on the host. */
    std::string status(int fd);
    std::string status(int directory_fd, const std::string &path);

  private:
    struct Listing
    {
        std::vector<std::string> names;
        size_t next = 0;
    };

    struct Entry
    {
        int host;
        bool closesOnExec = false;
        /** As the guest knows it; empty for the standard streams. */
        std::string path = {};
        /** Only a directory has one. */
        std::shared_ptr<Listing> listing = {};
    };

    const Entry &entry(int fd) const;
    std::string absolute(int directory_fd, const std::string &path) const;
    /** A device may be opened and looked at, but not moved or removed. */
    std::string resolveOrDevice(int directory_fd,
                                const std::string &path) const;
    /** @param is_new The host may have reused the number of one that went. */
    uint64_t inodeOf(const struct stat &host, bool is_new = false);
    std::string guestStatus(const struct stat &host);
    int add(Entry added, int lowest);

    const LinuxGuest &guest;
    std::map<int, Entry> entries;
    std::string working;
    /** Numbered as they are met, since the host's differ from run to run. */
    std::map<std::pair<dev_t, ino_t>, uint64_t> inodes;
    uint64_t lastInode = 0;
};

/** Returns a host call's result, or throws its error. */
int64_t succeeded(int64_t result);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_FILES_HH__
