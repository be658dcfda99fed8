#ifndef __GEM5_LINUX_WAITING_THREADS_HH__
#define __GEM5_LINUX_WAITING_THREADS_HH__

#include <map>

#include "machine/linux/common_calls.hh"
#include "sim/eventq.hh"

namespace gem5
{

class System;
class ThreadContext;

/**
 * Ends waits by time and by signal, which gem5 does not. Each thread is also
 * in gem5's map of futexes, so that gem5 can wake it.
 */
class WaitingThreads
{
  public:
    explicit WaitingThreads(cryptoguard::CommonCalls &common);

    /** After each call, since any may end a wait or leave nothing to run. */
    void called(ThreadContext *tc, std::optional<cryptoguard::Wait> wait);

  private:
    void review();
    void reviewBy(Tick when);
    void skipIdleTime();
    void wake(ThreadContext *tc, int64_t result);

    cryptoguard::CommonCalls &common;
    System *system = nullptr;
    std::map<ContextID, cryptoguard::Wait> waits;
    EventFunctionWrapper reviewEvent;
};

} // namespace gem5

#endif // __GEM5_LINUX_WAITING_THREADS_HH__
