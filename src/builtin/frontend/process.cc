#include "builtin/frontend/process.hh"

#include <utility>

namespace cryptoguard::builtin
{

namespace
{

/** Registers, by their numbers. */
constexpr unsigned Sp = 2, A0 = Hart::A0, A7 = Hart::A7;

} // anonymous namespace

Process::Process(const Guest &guest, AddressSpace &space, Interpreter &cpu,
                 Counting &counting)
    : Program(guest, space, cpu, counting), system(guest, space)
{
    try {
        cpu.registers[Sp] = startProcess(guest, space);
    } catch (const BadAddress &bad) {
        throw segfault(bad);
    }
    cpu.pc = guest.entry & ~uint64_t(1);
}

void
Process::trap(uint32_t word)
{
    constexpr uint32_t Ecall = 0x73;
    if (word == Ecall) {
        // gem5 does not count it.
        cpu.instructions--;
        systemCall();
    } else if (!executePseudoInstruction(word, system.exitStatus)) {
        throw illegalInstruction(word);
    }
}

Failure
Process::segfault(const BadAddress &bad) const
{
    return {"segfault",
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

void
Process::systemCall()
{
    SystemCalls::Arguments arguments;
    std::copy_n(&cpu.registers[A0], arguments.size(), arguments.begin());
    cpu.registers[A0] =
        system.call(cpu.registers[A7], arguments, cpu.instructions);
    if (std::exchange(space.shrank, false))
        cpu.forgetTranslations();
}

} // namespace cryptoguard::builtin
