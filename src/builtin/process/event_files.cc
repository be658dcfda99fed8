#include "builtin/process/event_files.hh"

#include <cerrno>

#include "machine/linux/call_numbers.hh"

namespace cryptoguard::builtin
{

namespace
{

constexpr uint64_t Readable = 1, OnEdges = uint64_t(1) << 31;

} // anonymous namespace

bool
EventFiles::isDue(int fd, const Interest &interest) const
{
    return interest.events & Readable && counters.at(fd).value &&
           (interest.isNews || !(interest.events & OnEdges));
}

bool
EventFiles::isReady(int fd) const
{
    if (!epolls.count(fd))
        return !counters.count(fd) || counters.at(fd).value;
    const auto &all = epolls.at(fd);
    return std::any_of(all.begin(), all.end(), [this](const auto &each) {
        return isDue(each.first, each.second);
    });
}

int64_t
EventFiles::read(Counter &counter, const Caller::Arguments &a)
{
    if (!counter.value)
        return -EAGAIN;
    const uint64_t taken = counter.isSemaphore ? 1 : counter.value;
    space.write(a[1], words({taken}));
    counter.value -= taken;
    return 8;
}

int64_t
EventFiles::write(Counter &counter, const Caller::Arguments &a)
{
    counter.value += wordAt(space.read(a[1], 8), 0);
    for (auto &[epoll, interests] : epolls) {
        if (interests.count(a[0]))
            interests[a[0]].isNews = true;
    }
    return 8;
}

int64_t
EventFiles::control(const Caller::Arguments &a)
{
    constexpr uint32_t Add = 1, Remove = 2;
    if (!counters.count(a[2]))
        return files.isOpen(a[2]) ? -EPERM : -EBADF;
    std::map<int, Interest> &interests = epolls[a[0]];
    if (interests.count(a[2]) == (a[1] == Add))
        return a[1] == Add ? -EEXIST : -ENOENT;
    if (a[1] == Remove) {
        interests.erase(a[2]);
    } else {
        const std::string given = space.read(a[3], 16);
        interests[a[2]] = {uint32_t(wordAt(given, 0)), wordAt(given, 1)};
    }
    return 0;
}

int64_t
EventFiles::report(const Caller::Arguments &a)
{
    if (int32_t(a[2]) <= 0)
        return -EINVAL;
    int64_t count = 0;
    for (auto &[fd, interest] : epolls[a[0]]) {
        if (count == int32_t(a[2]) || !isDue(fd, interest))
            continue;
        interest.isNews = false;
        space.write(a[1] + 16 * count++, words({Readable, interest.data}));
    }
    return count || !int32_t(a[3]) ? count : -EAGAIN;
}

std::optional<int64_t>
EventFiles::call(uint64_t number, const Caller::Arguments &a)
{
    constexpr uint64_t Semaphore = 1, NonBlocking = 04000,
                       ClosesOnExec = 02000000;
    const auto open = [this](uint64_t flags) {
        return files.open(Files::CurrentDirectory, "/dev/null",
                          flags & ClosesOnExec, 0);
    };
    switch (number) {
    case calls::Eventfd: {
        const int fd = open(a[1]);
        counters[fd] = {uint32_t(a[0]), !(a[1] & NonBlocking),
                        bool(a[1] & Semaphore)};
        return fd;
    }
    case calls::EpollCreate:
        return epolls.try_emplace(open(a[0])).first->first;
    case calls::EpollControl:
    case calls::EpollWait:
        return !epolls.count(a[0])          ? -EINVAL
               : number == calls::EpollWait ? report(a)
                                            : control(a);
    case calls::Read:
    case calls::Write:
        if (!counters.count(a[0]))
            return std::nullopt;
        return a[2] < 8                ? -EINVAL
               : number == calls::Read ? read(counters[a[0]], a)
                                       : write(counters[a[0]], a);
    case calls::Close:
        counters.erase(a[0]);
        epolls.erase(a[0]);
        for (auto &[epoll, interests] : epolls)
            interests.erase(a[0]);
        return std::nullopt;
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard::builtin
