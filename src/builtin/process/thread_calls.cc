// The system calls that start, end, stop and wake threads.

#include <cerrno>

#include "builtin/process/system_calls.hh"
#include "machine/linux/call_numbers.hh"

namespace cryptoguard::builtin
{

namespace
{

std::string
asInt(uint64_t value)
{
    return words({value}).substr(0, 4);
}

} // anonymous namespace

bool
SystemCalls::reaches(uint64_t process, uint64_t task)
{
    return process == Id && std::any_of(threads.all.begin(), threads.all.end(),
                                        [task](const Thread &each) {
                                            return !task || each.id == task;
                                        });
}

int64_t
SystemCalls::clone(const Arguments &a)
{
    constexpr uint64_t SetsTls = 0x80000, TellsParent = 0x100000,
                       ClearsId = 0x200000, TellsChild = 0x1000000, Tp = 4;
    const auto [flags, stack, parent_id, tls, child_id, unused] = a;
    if (guest.is_copy_by_default)
        throw Failure("threaded", "the program is no copy");
    if (threads.all.size() == Threads::Most)
        return -EAGAIN;
    Context context = self->context;
    context.registers[Registers::A0] = 0;
    if (stack)
        context.registers[Registers::Sp] = stack;
    if (flags & SetsTls)
        context.registers[Tp] = tls;
    Thread &child = threads.start(context);
    child.clearAt = flags & ClearsId ? child_id : 0;
    common.kept.copy(self->id, child.id, KeptWords::Blocked,
                     KeptWords::SignalStack);
    if (flags & TellsParent)
        space.write(parent_id, asInt(child.id));
    if (flags & TellsChild)
        space.write(child_id, asInt(child.id));
    return child.id;
}

void
SystemCalls::exitThread(int status)
{
    if (!hasOtherThreads()) {
        exitStatus = status;
        return;
    }
    const uint64_t word = self->clearAt;
    threads.end(*std::exchange(self, nullptr));
    // A detached thread may have unmapped it.
    if (word % 4 == 0 && space.peek(word)) {
        space.write(word, asInt(0));
        wakeFutex(word, 1);
    }
}

void
SystemCalls::suspend(const Wait &wait)
{
    threads.block(*self, wait,
                  wait.until == Wait::Never
                      ? Wait::Never
                      : threads.now + (wait.until - common.clock(*this)));
}

void
SystemCalls::endWait(Thread &thread, int64_t result)
{
    thread.context.registers[Registers::A0] = result;
    threads.wake(thread);
}

std::vector<Thread *>
SystemCalls::waitersAt(uint64_t address, uint32_t bits)
{
    std::vector<Thread *> found;
    for (Thread *each : threads.waiting) {
        if (each->wait->futex == address && each->wait->bits & bits)
            found.push_back(each);
    }
    return found;
}

int64_t
SystemCalls::wakeFutex(uint64_t address, uint32_t most, uint32_t bits)
{
    std::vector<Thread *> woken = waitersAt(address, bits);
    woken.resize(std::min<size_t>(woken.size(), most));
    for (Thread *each : woken)
        endWait(*each, 0);
    return woken.size();
}

/** Waits are among the common calls. No C library uses those that it refuses.
 */
int64_t
SystemCalls::futex(const Arguments &a)
{
    constexpr uint64_t Wake = 1, Move = 3, CompareAndMove = 4, WakeBits = 10;
    const uint64_t operation = a[1] % 128;
    if (operation == Wake || operation == WakeBits)
        return wakeFutex(a[0], std::max<int32_t>(a[2], 1),
                         operation == Wake ? ~0u : a[5]);
    if (operation != Move && operation != CompareAndMove)
        return -ENOSYS;
    if (operation == CompareAndMove && space.read(a[0], 4) != asInt(a[5]))
        return -EAGAIN;
    const int64_t woken = wakeFutex(a[0], a[2]);
    std::vector<Thread *> moved = waitersAt(a[0]);
    moved.resize(std::min<size_t>(moved.size(), uint32_t(a[3])));
    for (Thread *each : moved)
        each->wait->futex = a[4];
    return woken + moved.size();
}

std::optional<int64_t>
SystemCalls::threadCall(uint64_t number, const Arguments &a)
{
    constexpr uint64_t AsThread = 0x10000;
    switch (number) {
    case calls::Clone:
        return a[0] & AsThread ? std::optional(clone(a)) : std::nullopt;
    case calls::Futex:
        return futex(a);
    case calls::SetTidAddress:
        self->clearAt = a[0];
        return self->id;
    case calls::Gettid:
        return self->id;
    case calls::SchedYield:
        threads.yield(*self);
        return 0;
    case calls::SchedGetaffinity:
        return a[1] < 8
                   ? -EINVAL
                   : give(a[2],
                          words({~uint64_t(0) >> (64 - threads.cores())}), 8);
    case calls::Getcpu:
        space.write(a[0], a[0] ? asInt(self->core) : "");
        return give(a[1], a[1] ? asInt(0) : "");
    default:
        return std::nullopt;
    }
}

std::optional<int64_t>
SystemCalls::eventCall(uint64_t number, const Arguments &a)
{
    const std::optional<int64_t> result = events.call(number, a);
    if (result != -EAGAIN || !events.blocks(a[0]))
        return result;
    Wait wait;
    if (number == calls::EpollWait && int32_t(a[3]) > 0)
        wait.until = common.clock(*this) + uint64_t(int32_t(a[3])) * 1000000;
    const int64_t ending = common.await(*this, wait);
    if (self->wait)
        self->awaitedFile = a[0];
    return ending;
}

void
SystemCalls::timeOut(Thread &thread)
{
    self = &thread;
    common.sleepUntil(*this, thread.wait->until);
    endWait(thread, *common.endOf(*this, *thread.wait));
}

void
SystemCalls::keepTime()
{
    while (Thread *due = threads.takeDue())
        timeOut(*due);
}

void
SystemCalls::review()
{
    const bool has_signals = !common.signals.pending.empty();
    Thread *first = nullptr;
    for (Thread &each : threads.all) {
        self = &each;
        if (each.awaitedFile && events.isReady(*each.awaitedFile)) {
            // It makes its call again.
            each.context.pc -= 4;
            threads.wake(each);
        } else if (each.wait && (has_signals || each.due != Wait::Never)) {
            if (const auto result = common.endOf(*this, *each.wait))
                endWait(each, *result);
            else if (each.due < (first ? first->due : Wait::Never))
                first = &each;
        }
        if (has_signals && !each.wait)
            common.signals.deliver(*this);
    }
    if (!threads.isIdle())
        return;
    if (!first)
        throw deadlock();
    // No cycles pass until then, so the other waits have that much less to go.
    const uint64_t passed = first->due - std::min(first->due, threads.now);
    threads.shortenWaits(passed);
    keepTime();
}

Failure
SystemCalls::deadlock()
{
    constexpr size_t MostShown = 64;
    std::string text = EndlessWait;
    size_t shown = 0;
    for (Thread &each : threads.all) {
        self = &each;
        if (shown++ < MostShown)
            text += (shown > 1 ? "; " : "") + placeOfWait(*this, each.wait);
    }
    return {"deadlock", text};
}

} // namespace cryptoguard::builtin
