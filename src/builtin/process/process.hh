#ifndef __BUILTIN_PROCESS_PROCESS_HH__
#define __BUILTIN_PROCESS_PROCESS_HH__

#include "builtin/process/system_calls.hh"

namespace cryptoguard::builtin
{

/** A guest as a process of Linux. Its threads take turns in one interpreter.
 */
class Process final : public Program
{
  public:
    Process(const LinuxGuest &guest, Interpreter &cpu, Counting &counting);

    std::optional<int> exitStatus() const override
    {
        return system.exitStatus;
    }

    /**
     * Give the interpreter the thread that a core has at a time, and return
     * it. With one core, the process sees to this itself.
     */
    Thread *enter(unsigned core, uint64_t nanoseconds);
    /** The interpreter's thread gets its registers back. */
    void leave();

    SystemCalls system;

  private:
    void setLimit() override;
    void trap(uint32_t word) override;
    void fault(const BadAddress &bad) override;
    Failure illegalInstruction(uint32_t word) const;

    Thread *entered;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_PROCESS_HH__
