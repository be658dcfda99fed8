// The common calls that tell the time, and those that wait.

#include <algorithm>
#include <cerrno>

#include "machine/failure.hh"
#include "machine/linux/call_numbers.hh"
#include "machine/linux/common_calls.hh"

namespace cryptoguard
{

namespace
{

constexpr uint64_t OneSecond = 1000000000;

/** A timespec; or with a unit of 1,000, a timeval. */
std::string
timeOf(uint64_t nanoseconds, uint64_t unit = 1)
{
    return words({nanoseconds / OneSecond, nanoseconds % OneSecond / unit});
}

/** Whether it is the clock of a process or of a thread. */
bool
countsWork(int32_t clock)
{
    constexpr int32_t OfProcess = 2, OfThread = 3, Removed = 10, Last = 11;
    if (clock == Removed || clock > Last)
        throw Errno{EINVAL};
    return clock < 0 || clock == OfProcess || clock == OfThread;
}

/** Only files are open, and a file is always ready. */
int64_t
pollFiles(Caller &caller, const Caller::Arguments &a)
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

/** So the sets to read and to write stay, and that of exceptions is empty. */
int64_t
selectFiles(Caller &caller, const Caller::Arguments &a)
{
    const uint32_t count = a[0];
    if (count > 1024)
        return -EINVAL;
    const uint64_t size = (count + 63) / 64 * 8;
    int64_t ready = 0;
    for (unsigned i : {1, 2, 3}) {
        const std::string set = caller.read(a[i], a[i] ? size : 0);
        for (uint32_t fd = 0; a[i] && fd < count; fd++) {
            const bool named = set[fd / 8] >> fd % 8 & 1;
            if (named && caller.hostDescriptor(fd) < 0)
                return -EBADF;
            ready += named && i != 3;
        }
    }
    caller.write(a[3], std::string(a[3] ? size : 0, 0));
    return ready;
}

/** Whether the instruction before that address is a call. */
bool
followsACall(Caller &caller, uint64_t address)
{
    if (address % 2 || address < 4096 || address >> 32 ||
        caller.isFree((address - 4) & -4096, 4096) ||
        caller.isFree(address & -4096, 4096))
        return false;
    const uint32_t word = wordAt(caller.read(address - 4, 4) + words({0}), 0);
    return (word & 0xff7) == 0x0e7 || (word >> 16 & 0xf07f) == 0x9002;
}

} // anonymous namespace

std::string
placeOfWait(Caller &caller, const std::optional<Wait> &wait)
{
    constexpr unsigned MostCalls = 6, StackBytes = 512;
    using R = Caller::Registers;
    const auto x = caller.registers().integers;
    std::string text = "thread " + std::to_string(caller.threadId());
    text += !wait         ? " spins"
            : wait->futex ? " waits for the futex at " + hex(wait->futex)
                          : " waits for a signal or an event";
    text += ", at " + hex(x[R::Pc]) + " < " + hex(x[R::Ra]);
    // With no unwinder, a word on the stack is taken for a return address.
    for (uint64_t at = x[R::Sp] & -8, calls = 0;
         calls < MostCalls && at - x[R::Sp] + 8 < StackBytes && !(at >> 63) &&
         !caller.isFree(at & -4096, 4096);
         at += 8) {
        const uint64_t word = wordAt(caller.read(at, 8), 0);
        if (word != x[R::Ra] && followsACall(caller, word)) {
            text += " < " + hex(word);
            calls++;
        }
    }
    return text;
}

uint64_t
CommonCalls::clock(const Caller &caller) const
{
    return caller.nanoseconds() +
           kept.get(caller.processId(), KeptWords::Slept);
}

void
CommonCalls::sleepUntil(const Caller &caller, uint64_t time)
{
    const uint64_t now = clock(caller);
    kept.at(caller.processId(), KeptWords::Slept) += std::max(time, now) - now;
}

uint64_t
CommonCalls::deadline(Caller &caller, uint64_t address, bool absolute) const
{
    constexpr uint64_t Farthest = uint64_t(1) << 33;
    if (!address)
        return Wait::Never;
    const std::string given = caller.read(address, 16);
    const uint64_t seconds = wordAt(given, 0), fraction = wordAt(given, 1);
    if (int64_t(seconds) < 0 || fraction >= OneSecond)
        throw Errno{EINVAL};
    if (seconds + clock(caller) / OneSecond >= Farthest)
        return Wait::Never;
    const uint64_t time = seconds * OneSecond + fraction;
    return absolute ? time - std::min(time, Epoch * OneSecond)
                    : time + clock(caller);
}

std::optional<int64_t>
CommonCalls::endOf(Caller &caller, const Wait &wait)
{
    const uint64_t now = clock(caller);
    try {
        if (const auto result = signals.endOf(caller, wait)) {
            if (wait.leftAt)
                caller.write(wait.leftAt,
                             timeOf(std::max(wait.until, now) - now));
            return result;
        }
    } catch (const Errno &error) {
        return -error.number;
    }
    if (now < wait.until)
        return std::nullopt;
    signals.unblockAfterWait(caller);
    return wait.expired;
}

int64_t
CommonCalls::await(Caller &caller, const Wait &wait)
{
    std::optional<int64_t> result = endOf(caller, wait);
    if (!result && wait.until != Wait::Never && !caller.hasOtherThreads()) {
        sleepUntil(caller, wait.until);
        result = endOf(caller, wait);
    }
    if (!result)
        caller.suspend(wait);
    return result.value_or(0);
}

std::optional<int64_t>
CommonCalls::waitingCall(Caller &caller, uint64_t number, const Arguments &a)
{
    auto word_at = [&caller](uint64_t address) {
        return wordAt(caller.read(address, 8), 0);
    };
    Wait wait;
    switch (number) {
    case calls::Nanosleep:
    case calls::ClockNanosleep: {
        const bool has_clock = number == calls::ClockNanosleep,
                   absolute = has_clock && a[1] & 1;
        const uint64_t *times = &a[has_clock ? 2 : 0];
        if (has_clock && countsWork(a[0]))
            return -EINVAL;
        if (!times[0])
            return -EFAULT;
        wait.until = deadline(caller, times[0], absolute);
        wait.leftAt = absolute ? 0 : times[1];
        break;
    }
    case calls::Futex: {
        constexpr uint64_t Waits = 0, WaitsForBits = 9;
        const uint64_t operation = a[1] % 128;
        if (operation != Waits && operation != WaitsForBits)
            return std::nullopt;
        wait.until = deadline(caller, a[3], operation == WaitsForBits);
        if (caller.read(a[0], 4) != words({a[2]}).substr(0, 4))
            return -EAGAIN;
        wait.expired = -ETIMEDOUT;
        wait.futex = a[0];
        wait.bits = operation == Waits ? ~uint32_t(0) : uint32_t(a[5]);
        break;
    }
    case calls::Ppoll:
    case calls::Pselect: {
        const bool polls = number == calls::Ppoll;
        wait.until = deadline(caller, a[polls ? 2 : 4], false);
        if (const int64_t ready = (polls ? pollFiles : selectFiles)(caller, a))
            return ready;
        if (const uint64_t set = polls ? a[3] : a[5] ? word_at(a[5]) : 0)
            signals.blockForWait(caller, word_at(set));
        break;
    }
    case calls::Sigsuspend:
        signals.blockForWait(caller, word_at(a[0]));
        break;
    case calls::Sigtimedwait:
        wait.until = deadline(caller, a[2], false);
        wait.expired = -EAGAIN;
        wait.accepted = word_at(a[0]);
        wait.infoAt = a[1];
        break;
    default:
        return std::nullopt;
    }
    return await(caller, wait);
}

std::optional<int64_t>
CommonCalls::clockCall(Caller &caller, uint64_t number, const Arguments &a)
{
    constexpr uint64_t OneTick = OneSecond / 100;
    const uint64_t worked = caller.nanoseconds(),
                   now = Epoch * OneSecond + clock(caller);
    auto give = [&caller](uint64_t address, const std::string &bytes) {
        if (address)
            caller.write(address, bytes);
        return 0;
    };
    switch (number) {
    case calls::ClockGettime:
        return give(a[1], timeOf(countsWork(a[0]) ? worked : now));
    case calls::ClockGetres:
        countsWork(a[0]);
        return give(a[1], timeOf(1));
    case calls::Gettimeofday:
        return give(a[0], timeOf(now, 1000));
    case calls::Times:
        give(a[0], words({worked / OneTick, 0, 0, 0}));
        return clock(caller) / OneTick;
    case calls::Getrusage: {
        constexpr int32_t OfChildren = -1;
        return give(a[1],
                    timeOf(int32_t(a[0]) == OfChildren ? 0 : worked, 1000) +
                        std::string(128, 0));
    }
    case calls::Time:
        give(a[0], words({now / OneSecond}));
        return now / OneSecond;
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard
