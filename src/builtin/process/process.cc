#include <utility>

#include "builtin/process/system_calls.hh"

namespace cryptoguard::builtin
{

namespace
{

/** A guest as a process of Linux. */
class Process final : public Program
{
  public:
    Process(const LinuxGuest &guest, Interpreter &cpu, Counting &counting)
        : Program(guest, cpu, counting), system(guest, space)
    {
        try {
            cpu.registers[system.thread.Sp] = startProcess(guest, space);
        } catch (const BadAddress &bad) {
            fault(bad);
        }
        cpu.pc = guest.entry & ~uint64_t(1);
    }

    std::optional<int> exitStatus() const override
    {
        return system.exitStatus;
    }

    void trap(uint32_t word) override
    {
        if (word == Ecall) {
            // gem5 does not count it.
            cpu.instructions--;
            systemCall();
        } else if (!executePseudoInstruction(word, system.exitStatus)) {
            throw illegalInstruction(word);
        }
    }

    void fault(const BadAddress &bad) override
    {
        throw Failure{"segfault",
                      "segmentation fault: nothing is mapped in the page at " +
                          hex(bad.address) + " (pc " + hex(cpu.lastPc) + ")"};
    }

  private:
    Failure illegalInstruction(uint32_t word) const
    {
        const std::string extension = extensionOf(word);
        return Failure(
            "illegal-instruction",
            "illegal instruction " + hex(word) + " at pc " + hex(cpu.lastPc) +
                (extension.empty() ? "" : ", of " + extension) +
                "; the built-in back end runs rv64gc_zba_zbb_zbs_zicond_zcb "
                "in user mode");
    }

    void systemCall()
    {
        SystemCalls::Registers &thread = system.thread;
        std::copy_n(&cpu.registers[0], 32, thread.integers.begin());
        std::copy_n(&cpu.registers[Operation::F0], 32, thread.floats.begin());
        thread.integers[thread.Pc] = cpu.pc;
        thread.fcsr = cpu.fcsr;
        system.call(cpu.instructions);
        std::copy_n(&thread.integers[1], 31, &cpu.registers[1]);
        std::copy_n(thread.floats.begin(), 32, &cpu.registers[Operation::F0]);
        cpu.pc = thread.integers[thread.Pc] & ~uint64_t(1);
        cpu.fcsr = thread.fcsr;
        if (std::exchange(space.shrank, false))
            cpu.forgetTranslations();
    }

    SystemCalls system;
};

} // anonymous namespace

std::unique_ptr<Program>
LinuxGuest::load(Interpreter &cpu, Counting &counting, Timekeeper *) const
{
    return std::make_unique<Process>(*this, cpu, counting);
}

} // namespace cryptoguard::builtin
