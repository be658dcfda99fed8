#ifndef __BUILTIN_COMMON_METRONOME_HH__
#define __BUILTIN_COMMON_METRONOME_HH__

#include <atomic>
#include <chrono>
#include <functional>
#include <future>

#include "builtin/common/tally.hh"

namespace cryptoguard::builtin
{

/** Calls a function from another thread, ten times a second, while it lives.
 */
class Metronome
{
  public:
    explicit Metronome(std::function<void()> beat)
        : thread(
              std::async(std::launch::async, [beat, ended = end.get_future()] {
                  while (ended.wait_for(std::chrono::milliseconds(100)) ==
                         std::future_status::timeout)
                      beat();
              }))
    {}
    ~Metronome() { end.set_value(); }

  private:
    std::promise<void> end;
    /** Its destructor waits for the thread. */
    std::future<void> thread;
};

/** Asks whether to stop, but no more often than a metronome beats. */
class Poller
{
  public:
    Poller(const Poll &should_stop, std::function<double()> share_done)
        : shouldStop(should_stop), shareDone(std::move(share_done))
    {}

    /** @throws Failure */
    void operator()()
    {
        if (isDue.load(std::memory_order_relaxed) && isDue.exchange(false))
            stopIfAsked(shouldStop, shareDone());
    }

  private:
    const Poll &shouldStop;
    const std::function<double()> shareDone;
    std::atomic<bool> isDue = true;
    const Metronome beats{[this] { isDue = true; }};
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_METRONOME_HH__
