#include "machine/linux/signals.hh"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "machine/linux/call_numbers.hh"

namespace cryptoguard
{

namespace
{

constexpr uint64_t
setOf(uint64_t signal)
{
    return uint64_t(1) << (signal - 1);
}

constexpr uint64_t FirstRealTime = 32, LastSignal = 64;
/** SIGKILL and SIGSTOP; and SIGCHLD, SIGCONT, SIGURG and SIGWINCH. */
constexpr uint64_t Uncatchable = setOf(9) | setOf(19),
                   Harmless = setOf(17) | setOf(18) | setOf(23) | setOf(28);

constexpr uint64_t DefaultHandler = 0, IgnoringHandler = 1;
/** The flags of an action, and those of a stack_t. */
constexpr uint64_t UsesStack = 0x08000000, Restarts = 0x10000000,
                   MayNest = 0x40000000, OneShot = 0x80000000;
constexpr uint32_t StackInUse = 1, NoStack = 2;

/** A frame is a siginfo_t and a ucontext_t. These are offsets in it. */
constexpr uint64_t ContextAt = 128, BlockedAt = ContextAt + 40,
                   RegistersAt = ContextAt + 176, FrameBytes = 1088;
/**
 * Handlers return to a page that stands for the vDSO, just below all other
 * mappings. Unwinders know it by its code: li a7, 139; ecall.
 */
constexpr uint64_t ReturnPage = 0x3ffffffffffff000,
                   ReturnCode = 0x00000073'08b00893;

std::string
infoOf(const Signals::Sent &sent)
{
    std::string info =
        words({sent.signal, uint32_t(sent.code), sent.sender, sent.value});
    info.resize(ContextAt);
    return info;
}

bool
isFor(const Signals::Sent &sent, const Caller &caller)
{
    return sent.process == caller.processId() &&
           (!sent.thread || sent.thread == caller.threadId());
}

} // anonymous namespace

Signals::Action
Signals::actionOf(Caller &caller, uint64_t signal) const
{
    auto word = [&](unsigned i) {
        return kept.get(caller.processId(), KeptWords::Actions + signal, i);
    };
    return {word(0), word(1), word(2)};
}

bool
Signals::ignores(Caller &caller, uint64_t signal) const
{
    const uint64_t handler = actionOf(caller, signal).handler;
    return handler == IgnoringHandler ||
           (handler == DefaultHandler && setOf(signal) & Harmless);
}

uint64_t
Signals::blocked(Caller &caller) const
{
    return kept.get(caller.threadId(), KeptWords::Blocked);
}

void
Signals::block(Caller &caller, uint64_t set)
{
    kept.at(caller.threadId(), KeptWords::Blocked) = set & ~Uncatchable;
}

// The earlier set is kept as its complement, which is never 0.
void
Signals::blockForWait(Caller &caller, uint64_t set)
{
    kept.at(caller.threadId(), KeptWords::BlockedBeforeWait) =
        ~blocked(caller);
    block(caller, set);
}

void
Signals::unblockAfterWait(Caller &caller)
{
    if (const uint64_t before = std::exchange(
            kept.at(caller.threadId(), KeptWords::BlockedBeforeWait), 0))
        block(caller, ~before);
}

void
Signals::forgetHandlers(Caller &caller)
{
    for (uint64_t signal = 1; signal <= LastSignal; signal++) {
        if (actionOf(caller, signal).handler > IgnoringHandler)
            kept.at(caller.processId(), KeptWords::Actions + signal) =
                DefaultHandler;
    }
    kept.at(caller.threadId(), KeptWords::SignalStack, 1) = 0;
}

const Signals::Sent *
Signals::firstOf(Caller &caller, uint64_t set) const
{
    const Sent *first = nullptr;
    for (const Sent &sent : pending) {
        if (isFor(sent, caller) && set & setOf(sent.signal) &&
            (!first || sent.signal < first->signal))
            first = &sent;
    }
    return first;
}

const Signals::Sent *
Signals::due(Caller &caller)
{
    const Sent *sent;
    while ((sent = firstOf(caller, ~blocked(caller))) &&
           ignores(caller, sent->signal))
        take(sent);
    return sent;
}

Signals::Sent
Signals::take(const Sent *sent)
{
    const Sent taken = *sent;
    pending.erase(pending.begin() + (sent - pending.data()));
    return taken;
}

int64_t
Signals::send(Caller &caller, Sent sent)
{
    constexpr size_t MostPending = 4096;
    if (sent.signal > LastSignal)
        return -EINVAL;
    if (!caller.reaches(sent.process, sent.thread))
        return -ESRCH;
    // Only real-time signals queue.
    auto is_same = [&sent](const Sent &other) {
        return other.process == sent.process && other.thread == sent.thread &&
               other.signal == sent.signal && sent.signal < FirstRealTime;
    };
    if (!sent.signal || std::any_of(pending.begin(), pending.end(), is_same))
        return 0;
    if (sent.signal >= FirstRealTime && pending.size() >= MostPending)
        return -EAGAIN;
    pending.push_back(sent);
    return 0;
}

int64_t
Signals::exchangeAction(Caller &caller, const Caller::Arguments &a)
{
    const uint32_t signal = a[0];
    if (signal - 1 >= LastSignal || (a[1] && setOf(signal) & Uncatchable))
        return -EINVAL;
    const Action old = actionOf(caller, signal);
    if (a[1]) {
        const std::string given = caller.read(a[1], 24);
        for (unsigned i = 0; i < 3; i++)
            kept.at(caller.processId(), KeptWords::Actions + signal, i) =
                wordAt(given, i);
        while (const Sent *sent = ignores(caller, signal)
                                      ? firstOf(caller, setOf(signal))
                                      : nullptr)
            take(sent);
    }
    if (a[2])
        caller.write(a[2], words({old.handler, old.flags, old.blocks}));
    return 0;
}

int64_t
Signals::exchangeBlocked(Caller &caller, const Caller::Arguments &a)
{
    const uint64_t old = blocked(caller);
    if (a[1]) {
        const uint64_t set = wordAt(caller.read(a[1], 8), 0);
        // SIG_BLOCK, SIG_UNBLOCK and SIG_SETMASK.
        const uint64_t results[] = {old | set, old & ~set, set};
        if (uint32_t(a[0]) >= std::size(results))
            return -EINVAL;
        block(caller, results[uint32_t(a[0])]);
    }
    if (a[2])
        caller.write(a[2], words({old}));
    return 0;
}

std::string
Signals::stackOf(Caller &caller) const
{
    const uint64_t base = kept.get(caller.threadId(), KeptWords::SignalStack),
                   size =
                       kept.get(caller.threadId(), KeptWords::SignalStack, 1),
                   sp = caller.registers().integers[Caller::Registers::Sp];
    return size ? words({base, sp - base - 1 < size ? StackInUse : 0, size})
                : words({0, NoStack, 0});
}

int64_t
Signals::exchangeStack(Caller &caller, const Caller::Arguments &a)
{
    constexpr uint64_t Smallest = 2048;
    const std::string old = stackOf(caller);
    if (a[0]) {
        const std::string given = caller.read(a[0], 24);
        const bool disables = wordAt(given, 1) & NoStack;
        if (wordAt(old, 1) == StackInUse)
            return -EPERM;
        if (!disables && wordAt(given, 2) < Smallest)
            return -ENOMEM;
        kept.at(caller.threadId(), KeptWords::SignalStack) = wordAt(given, 0);
        kept.at(caller.threadId(), KeptWords::SignalStack, 1) =
            disables ? 0 : wordAt(given, 2);
    }
    if (a[1])
        caller.write(a[1], old);
    return 0;
}

void
Signals::enterHandler(Caller &caller, const Sent &sent)
{
    using R = Caller::Registers;
    const Action action = actionOf(caller, sent.signal);
    const uint64_t while_handled =
        blocked(caller) | action.blocks |
        (action.flags & MayNest ? 0 : setOf(sent.signal));
    unblockAfterWait(caller);

    R registers = caller.registers();
    auto &x = registers.integers;
    const std::string stack = stackOf(caller);
    std::string frame =
        infoOf(sent) + words({0, 0}) + stack + words({blocked(caller)});
    frame.resize(RegistersAt);
    frame += words({x.begin(), x.end()}) +
             words({registers.floats.begin(), registers.floats.end()}) +
             words({registers.fcsr});
    frame.resize(FrameBytes);
    const uint64_t top = action.flags & UsesStack && !wordAt(stack, 1)
                             ? wordAt(stack, 0) + wordAt(stack, 2)
                             : x[R::Sp];
    x[R::Sp] = (top - FrameBytes) & ~uint64_t(15);
    caller.write(x[R::Sp], frame);
    if (caller.isFree(ReturnPage, 4096)) {
        caller.map(ReturnPage, 4096);
        caller.write(ReturnPage, words({ReturnCode}));
    }

    x[R::Pc] = action.handler;
    x[R::Ra] = ReturnPage;
    x[R::A0] = sent.signal;
    x[R::A0 + 1] = x[R::Sp];
    x[R::A0 + 2] = x[R::Sp] + ContextAt;
    caller.setRegisters(registers);
    block(caller, while_handled);
    if (action.flags & OneShot)
        kept.at(caller.processId(), KeptWords::Actions + sent.signal) =
            DefaultHandler;
}

int64_t
Signals::leaveHandler(Caller &caller)
{
    Caller::Registers registers = caller.registers();
    const std::string frame =
        caller.read(registers.integers[Caller::Registers::Sp], FrameBytes);
    size_t next = RegistersAt / 8;
    for (auto *file : {&registers.integers, &registers.floats}) {
        for (uint64_t &value : *file)
            value = wordAt(frame, next++);
    }
    registers.fcsr = wordAt(frame, next) & 0xff;
    caller.setRegisters(registers);
    block(caller, wordAt(frame, BlockedAt / 8));
    return registers.integers[Caller::Registers::A0];
}

void
Signals::deliver(Caller &caller)
{
    constexpr unsigned Segfault = 11;
    while (const Sent *next = due(caller)) {
        const Sent sent = take(next);
        if (actionOf(caller, sent.signal).handler == DefaultHandler)
            return caller.die(sent.signal);
        try {
            enterHandler(caller, sent);
        } catch (const Errno &) {
            return caller.die(Segfault);
        }
    }
}

std::optional<int64_t>
Signals::endOf(Caller &caller, const Wait &wait)
{
    if (const Sent *next = firstOf(caller, wait.accepted & ~Uncatchable)) {
        const Sent sent = take(next);
        if (wait.infoAt)
            caller.write(wait.infoAt, infoOf(sent));
        return sent.signal;
    }
    const Sent *next = due(caller);
    if (!next)
        return std::nullopt;
    // A futex may wake for no reason, and its caller then waits again.
    return wait.futex && wait.until == Wait::Never &&
                   actionOf(caller, next->signal).flags & Restarts
               ? 0
               : -EINTR;
}

std::optional<int64_t>
Signals::call(Caller &caller, uint64_t number, const Caller::Arguments &a)
{
    constexpr int64_t ByKill = 0, ByTkill = -6;
    const uint64_t own = caller.processId(), first = uint32_t(a[0]),
                   second = uint32_t(a[1]), third = uint32_t(a[2]);
    switch (number) {
    case calls::Kill:
        // Each process is a group of its own.
        return send(caller,
                    {first ? std::min(first, uint64_t(uint32_t(-first))) : own,
                     0, second, ByKill, own, 0});
    case calls::Tkill:
        return first ? send(caller, {own, first, second, ByTkill, own, 0})
                     : -EINVAL;
    case calls::Tgkill:
        return first && second
                   ? send(caller, {first, second, third, ByTkill, own, 0})
                   : -EINVAL;
    case calls::Sigqueueinfo: {
        const std::string info = caller.read(a[2], 32);
        return send(caller, {first, 0, second, int32_t(wordAt(info, 1)),
                             wordAt(info, 2), wordAt(info, 3)});
    }
    case calls::Sigaltstack:
        return exchangeStack(caller, a);
    case calls::Sigaction:
        return exchangeAction(caller, a);
    case calls::Sigprocmask:
        return exchangeBlocked(caller, a);
    case calls::Sigpending: {
        uint64_t set = 0;
        for (const Sent &sent : pending)
            set |= isFor(sent, caller) ? setOf(sent.signal) : 0;
        caller.write(a[0], words({set & blocked(caller)}));
        return 0;
    }
    case calls::Sigreturn:
        return leaveHandler(caller);
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard
