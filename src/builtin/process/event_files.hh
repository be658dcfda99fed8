#ifndef __BUILTIN_PROCESS_EVENT_FILES_HH__
#define __BUILTIN_PROCESS_EVENT_FILES_HH__

#include <map>
#include <optional>

#include "builtin/process/files.hh"

namespace cryptoguard::builtin
{

/**
 * Eventfds and epolls, with which runtimes such as Go's wake their threads. An
 * epoll takes nothing else, since a file is always ready.
 */
class EventFiles
{
  public:
    EventFiles(Files &files, AddressSpace &space) : files(files), space(space)
    {}

    /** Nothing for any other call. It is -EAGAIN for one that would wait. */
    std::optional<int64_t> call(uint64_t number, const Caller::Arguments &a);
    /** Whether a read of it, or a wait for it, would end at once. */
    bool isReady(int fd) const;
    bool blocks(int fd) const
    {
        return !counters.count(fd) || counters.at(fd).blocks;
    }

  private:
    struct Counter
    {
        uint64_t value;
        bool blocks, isSemaphore;
    };

    struct Interest
    {
        uint64_t events, data;
        /** Whether its counter has risen since it was last reported. */
        bool isNews = true;
    };

    bool isDue(int fd, const Interest &interest) const;
    int64_t read(Counter &counter, const Caller::Arguments &a);
    int64_t write(Counter &counter, const Caller::Arguments &a);
    int64_t control(const Caller::Arguments &a);
    int64_t report(const Caller::Arguments &a);

    Files &files;
    AddressSpace &space;
    std::map<int, Counter> counters;
    std::map<int, std::map<int, Interest>> epolls;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_EVENT_FILES_HH__
