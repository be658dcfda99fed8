#ifndef __BUILTIN_PROCESS_THREADS_HH__
#define __BUILTIN_PROCESS_THREADS_HH__

#include <deque>
#include <list>

#include "builtin/riscv/interpreter.hh"
#include "machine/linux/caller.hh"

namespace cryptoguard::builtin
{

struct Thread
{
    uint64_t id;
    Context context;
    /** The core that it runs on, or last ran on. */
    unsigned core = 0;
    std::optional<Wait> wait{};
    /** If it waits for an eventfd or an epoll: that descriptor. */
    std::optional<int> awaitedFile{};
    /** When its wait ends; or while it runs, when its turn does. */
    uint64_t due = Wait::Never;
    /** The word that is cleared and woken at its end. */
    uint64_t clearAt = 0;
};

/**
 * Decides which thread of a process runs on which core. Each keeps to its own
 * while there are enough, and otherwise they take turns. Times are in
 * nanoseconds.
 */
class Threads
{
  public:
    static constexpr size_t Most = 4096;

    /** @param first_id That of the first thread, which it starts. */
    Threads(unsigned cores, uint64_t first_id);

    unsigned cores() const { return running.size(); }
    /** Null if the core is idle. */
    Thread *on(unsigned core) const { return running[core]; }
    bool isIdle() const { return waiting.size() == all.size(); }
    bool awaitsATime() const
    {
        return std::any_of(waiting.begin(), waiting.end(), [](Thread *each) {
            return each->due != Wait::Never;
        });
    }

    Thread &start(const Context &context);
    /** These three are of one that runs. */
    void end(Thread &thread);
    void block(Thread &thread, const Wait &wait, uint64_t due);
    /** It gives way, if another is ready. */
    void yield(Thread &thread);
    void wake(Thread &thread);

    /** Every wait that has an end comes so much nearer to it. */
    void shortenWaits(uint64_t by)
    {
        for (Thread *each : waiting)
            each->due -=
                each->due == Wait::Never ? 0 : std::min(by, each->due);
    }

    /** No turn and no wait ends before this. */
    uint64_t nextDue() const { return earliest; }
    /** End the turns that are over. Returns a thread whose wait is, if any. */
    Thread *takeDue();

    uint64_t now = 0;
    /** The oldest first. */
    std::list<Thread> all;
    /** In the order in which they began to. */
    std::vector<Thread *> waiting;
    /** Told of each core that gets a thread. */
    std::function<void(unsigned core)> onBusy = [](unsigned) {};

  private:
    void place(Thread &thread);
    void run(Thread &thread, unsigned core);
    void vacate(unsigned core);

    std::vector<Thread *> running;
    std::deque<Thread *> ready;
    uint64_t nextId, earliest = Wait::Never;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_THREADS_HH__
