#ifndef __MACHINE_LINUX_COMMON_CALLS_HH__
#define __MACHINE_LINUX_COMMON_CALLS_HH__

#include "machine/linux/signals.hh"

namespace cryptoguard
{

/**
 * The system calls of RV64 Linux that stock gem5 lacks or gets wrong. Both
 * hosts ask here first, and have the signals delivered once a call has its
 * result.
 */
class CommonCalls
{
  public:
    using Arguments = Caller::Arguments;

    static constexpr int MostDescriptors = 256, CurrentDirectory = -100;

    CommonCalls() = default;
    CommonCalls(const CommonCalls &) = delete;
    CommonCalls &operator=(const CommonCalls &) = delete;

    /** Nothing, if the host is to answer. The call may then have changed. */
    std::optional<int64_t> call(Caller &caller, uint64_t &number,
                                Arguments &a);

    /** In nanoseconds. It is ahead of the host's by the time of sleeps. */
    uint64_t clock(const Caller &caller) const;
    /** While every thread of the process waits, no cycles need pass. */
    void sleepUntil(const Caller &caller, uint64_t time);
    /** Returns the call's result, unless it has suspended the caller. */
    int64_t await(Caller &caller, const Wait &wait);
    /** The call's result, if its wait is over. The host wakes futexes. */
    std::optional<int64_t> endOf(Caller &caller, const Wait &wait);
    /** The caller has made a thread or a process. */
    void bequeath(const Caller &caller, const Caller &heir);

    KeptWords kept;
    Signals signals{kept};

  private:
    /** gem5's start of time, in seconds. */
    static constexpr uint64_t Epoch = 1000000000;

    // Each answers the calls of its kind, and nothing for the others.
    std::optional<int64_t> fileCall(Caller &caller, uint64_t &number,
                                    Arguments &a);
    std::optional<int64_t> clockCall(Caller &caller, uint64_t number,
                                     const Arguments &a);
    std::optional<int64_t> waitingCall(Caller &caller, uint64_t number,
                                       const Arguments &a);
    std::optional<int64_t> memoryCall(Caller &caller, uint64_t number,
                                      Arguments &a);
    std::optional<int64_t> processCall(Caller &caller, uint64_t number,
                                       const Arguments &a);

    static bool isDevice(int host, const char *name);
    int64_t readFile(Caller &caller, uint64_t number, const Arguments &a);
    /** The same bytes in every run. */
    std::string randomBytes(Caller &caller, uint64_t size);
    int64_t limit(Caller &caller, uint64_t resource, uint64_t from,
                  uint64_t into);
    /** From the address of a timespec, or from null for never. */
    uint64_t deadline(Caller &caller, uint64_t address, bool absolute) const;
};

/** Where a thread is stuck, for EndlessWait. One with no wait spins. */
std::string placeOfWait(Caller &caller, const std::optional<Wait> &wait);

} // namespace cryptoguard

#endif // __MACHINE_LINUX_COMMON_CALLS_HH__
