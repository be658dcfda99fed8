#include "builtin/process/process.hh"

#include <utility>

namespace cryptoguard::builtin
{

namespace
{

/** The time of threads that share one core, as their clock has it. */
constexpr uint64_t NanosecondsEach = 10;

} // anonymous namespace

Process::Process(const LinuxGuest &guest, Interpreter &cpu, Counting &counting)
    : Program(guest, cpu, counting), system(guest, space),
      entered(system.threads.on(0))
{
    try {
        cpu.registers[Caller::Registers::Sp] = startProcess(guest, space);
    } catch (const BadAddress &bad) {
        fault(bad);
    }
    cpu.pc = guest.entry & ~uint64_t(1);
}

void
Process::leave()
{
    if (entered)
        std::exchange(entered, nullptr)->context = cpu;
}

Thread *
Process::enter(unsigned core, uint64_t nanoseconds)
{
    Threads &threads = system.threads;
    threads.now = std::max(threads.now, nanoseconds);
    if (threads.nextDue() <= threads.now) {
        leave();
        system.keepTime();
    }
    Thread *const thread = threads.on(core);
    if (thread && thread != entered) {
        leave();
        // The count is that of all threads.
        thread->context.instructions = cpu.instructions;
        static_cast<Context &>(cpu) = thread->context;
        entered = thread;
    }
    return thread;
}

void
Process::setLimit()
{
    uint64_t due = Wait::Never;
    if (guest.cores == 1) {
        enter(0, NanosecondsEach * cpu.instructions);
        due = system.threads.nextDue() / NanosecondsEach + 1;
    }
    cpu.limit = std::min(nextStop(), due);
}

void
Process::trap(uint32_t word)
{
    if (word != Ecall) {
        if (!executePseudoInstruction(word, system.exitStatus))
            throw illegalInstruction(word);
        return;
    }
    // gem5 does not count it.
    cpu.instructions--;
    if (guest.cores == 1)
        system.threads.now = NanosecondsEach * cpu.instructions;
    Thread &thread = *entered;
    leave();
    system.call(thread, cpu.instructions);
    if (std::exchange(space.shrank, false))
        cpu.forgetTranslations();
}

void
Process::fault(const BadAddress &bad)
{
    throw Failure{"segfault",
                  "segmentation fault: nothing is mapped in the page at " +
                      hex(bad.address) + " (pc " + hex(cpu.lastPc) + ")"};
}

Failure
Process::illegalInstruction(uint32_t word) const
{
    const std::string extension = extensionOf(word);
    return Failure(
        "illegal-instruction",
        "illegal instruction " + hex(word) + " at pc " + hex(cpu.lastPc) +
            (extension.empty() ? "" : ", of " + extension) +
            "; the built-in back end runs rv64gc_zba_zbb_zbs_zicond_zcb "
            "in user mode");
}

std::unique_ptr<Program>
LinuxGuest::load(Interpreter &cpu, Counting &counting, Timekeeper *) const
{
    return std::make_unique<Process>(*this, cpu, counting);
}

} // namespace cryptoguard::builtin
