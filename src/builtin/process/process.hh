#ifndef __BUILTIN_PROCESS_PROCESS_HH__
#define __BUILTIN_PROCESS_PROCESS_HH__

#include "builtin/process/system_calls.hh"
#include "builtin/riscv/program.hh"

namespace cryptoguard::builtin
{

/** A guest as a process of Linux. */
class Process final : public Program
{
  public:
    /** Loads the program. */
    Process(const Guest &guest, AddressSpace &space, Interpreter &cpu,
            Counting &counting);

    void trap(uint32_t word) override;
    Failure segfault(const BadAddress &bad) const override;
    std::optional<int> exitStatus() const override
    {
        return system.exitStatus;
    }

  private:
    void systemCall();
    Failure illegalInstruction(uint32_t word) const;

    SystemCalls system;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_PROCESS_HH__
