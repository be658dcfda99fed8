#include "builtin/process/threads.hh"

#include <algorithm>

namespace cryptoguard::builtin
{

namespace
{

/** Assumed. Linux's is 0.75 to 3 ms. */
constexpr uint64_t TimeSlice = 1000000;

} // anonymous namespace

Threads::Threads(unsigned cores, uint64_t first_id)
    : running(cores), nextId(first_id)
{
    start({});
}

Thread &
Threads::start(const Context &context)
{
    std::vector<unsigned> residents(cores());
    for (const Thread &each : all)
        residents[each.core]++;
    Thread &thread = all.emplace_back(Thread{nextId++, context});
    thread.core = std::min_element(residents.begin(), residents.end()) -
                  residents.begin();
    place(thread);
    return thread;
}

void
Threads::place(Thread &thread)
{
    if (!running[thread.core])
        return run(thread, thread.core);
    const auto idle = std::find(running.begin(), running.end(), nullptr);
    if (idle != running.end())
        return run(thread, idle - running.begin());
    ready.push_back(&thread);
    for (const Thread *each : running)
        earliest = std::min(earliest, each->due);
}

void
Threads::run(Thread &thread, unsigned core)
{
    running[thread.core = core] = &thread;
    thread.due = now + TimeSlice;
    if (!ready.empty())
        earliest = std::min(earliest, thread.due);
    onBusy(core);
}

void
Threads::vacate(unsigned core)
{
    running[core] = nullptr;
    if (ready.empty())
        return;
    Thread &next = *ready.front();
    ready.pop_front();
    run(next, core);
}

void
Threads::end(Thread &thread)
{
    vacate(thread.core);
    all.remove_if([&](const Thread &each) { return &each == &thread; });
}

void
Threads::block(Thread &thread, const Wait &wait, uint64_t due)
{
    thread.wait = wait;
    thread.due = due;
    earliest = std::min(earliest, due);
    waiting.push_back(&thread);
    vacate(thread.core);
}

void
Threads::yield(Thread &thread)
{
    if (ready.empty())
        return;
    ready.push_back(&thread);
    vacate(thread.core);
}

void
Threads::wake(Thread &thread)
{
    thread.wait.reset();
    thread.awaitedFile.reset();
    waiting.erase(std::find(waiting.begin(), waiting.end(), &thread));
    place(thread);
}

Thread *
Threads::takeDue()
{
    Thread *first = nullptr;
    for (Thread *each : waiting)
        first = !first || each->due < first->due ? each : first;
    if (first && first->due <= now)
        return first;
    earliest = first ? first->due : Wait::Never;
    for (unsigned core = 0; core < cores() && !ready.empty(); core++) {
        if (running[core]->due <= now)
            yield(*running[core]);
        earliest = std::min(earliest, running[core]->due);
    }
    return nullptr;
}

} // namespace cryptoguard::builtin
