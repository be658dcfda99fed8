#ifndef __BUILTIN_COMMON_METRONOME_HH__
#define __BUILTIN_COMMON_METRONOME_HH__

#include <chrono>
#include <functional>
#include <future>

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

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_METRONOME_HH__
