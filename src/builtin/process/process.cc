#include "builtin/process/process.hh"

#include <utility>

namespace cryptoguard::builtin
{

Process::Process(const Guest &guest, AddressSpace &space, Interpreter &cpu,
                 Counting &counting)
    : Program(guest, space, cpu, counting), system(guest, space)
{
    try {
        cpu.registers[SystemCalls::Registers::Sp] = startProcess(guest, space);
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
    SystemCalls::Registers &thread = system.thread;
    std::copy_n(&cpu.registers[0], 32, thread.integers.begin());
    std::copy_n(&cpu.registers[Operation::F0], 32, thread.floats.begin());
    thread.integers[thread.Pc] = cpu.pc;
    thread.fcsr = cpu.floats.fcsr;
    system.call(cpu.instructions);
    std::copy_n(&thread.integers[1], 31, &cpu.registers[1]);
    std::copy_n(thread.floats.begin(), 32, &cpu.registers[Operation::F0]);
    cpu.pc = thread.integers[thread.Pc] & ~uint64_t(1);
    cpu.floats.fcsr = thread.fcsr;
    if (std::exchange(space.shrank, false))
        cpu.forgetTranslations();
}

} // namespace cryptoguard::builtin
