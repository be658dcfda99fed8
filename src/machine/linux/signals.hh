#ifndef __MACHINE_LINUX_SIGNALS_HH__
#define __MACHINE_LINUX_SIGNALS_HH__

#include <optional>

#include "machine/linux/caller.hh"
#include "machine/linux/kept_words.hh"

namespace cryptoguard
{

/**
 * The signals that programs send, as RV64 Linux has them. A thread takes its
 * signals as it leaves a system call.
 */
class Signals
{
  public:
    struct Sent
    {
        /** With a thread of 0, it is for any of the process's. */
        uint64_t process, thread;
        uint64_t signal;
        int64_t code;
        uint64_t sender, value;
    };

    explicit Signals(KeptWords &kept) : kept(kept) {}

    /** Nothing, for a call that is not about signals or that waits. */
    std::optional<int64_t> call(Caller &caller, uint64_t number,
                                const Caller::Arguments &a);

    /** Start the handler of each signal that is due, or end the process. */
    void deliver(Caller &caller);
    /** The call's result, if a signal ends this wait. */
    std::optional<int64_t> endOf(Caller &caller, const Wait &wait);
    /** The set lasts until unblockAfterWait(), or until a handler starts. */
    void blockForWait(Caller &caller, uint64_t set);
    void unblockAfterWait(Caller &caller);
    /** The process has become another program. */
    void forgetHandlers(Caller &caller);

    /** The oldest first. */
    std::vector<Sent> pending;

  private:
    struct Action
    {
        uint64_t handler, flags, blocks;
    };

    Action actionOf(Caller &caller, uint64_t signal) const;
    bool ignores(Caller &caller, uint64_t signal) const;
    uint64_t blocked(Caller &caller) const;
    void block(Caller &caller, uint64_t set);
    /** The lowest of a set that is pending; null if none is. */
    const Sent *firstOf(Caller &caller, uint64_t set) const;
    /** The next that is neither blocked nor ignored. */
    const Sent *due(Caller &caller);
    Sent take(const Sent *sent);

    int64_t send(Caller &caller, Sent sent);
    int64_t exchangeAction(Caller &caller, const Caller::Arguments &a);
    int64_t exchangeBlocked(Caller &caller, const Caller::Arguments &a);
    int64_t exchangeStack(Caller &caller, const Caller::Arguments &a);
    /** The stack for handlers, as a stack_t. */
    std::string stackOf(Caller &caller) const;
    void enterHandler(Caller &caller, const Sent &sent);
    int64_t leaveHandler(Caller &caller);

    KeptWords &kept;
};

} // namespace cryptoguard

#endif // __MACHINE_LINUX_SIGNALS_HH__
