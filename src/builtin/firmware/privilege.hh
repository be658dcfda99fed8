#ifndef __BUILTIN_FIRMWARE_PRIVILEGE_HH__
#define __BUILTIN_FIRMWARE_PRIVILEGE_HH__

#include "builtin/riscv/interpreter.hh"

namespace cryptoguard::builtin
{

/** Machine and user mode: their CSRs, and the ways between them. */
class Privilege
{
  public:
    Privilege(const Firmware &firmware, Interpreter &cpu)
        : protection(firmware.bits), firmware(firmware), cpu(cpu)
    {}

    bool inUserMode() const { return protection.codeIsUsers; }
    uint64_t topBit() const { return uint64_t(1) << (firmware.bits - 1); }

    void enterHandler(uint64_t cause, uint64_t pc, uint64_t value);
    void leaveHandler();

    /** Nothing if the core has no such CSR. */
    std::optional<uint64_t> read(unsigned csr) const;
    /** Returns false if it is no instruction. */
    bool executeCsr(const Operation &op);

    Protection protection;
    uint64_t mie = 0;

  private:
    void write(unsigned csr, uint64_t value);
    void setMode(bool user);

    const Firmware &firmware;
    Interpreter &cpu;
    uint64_t mstatus = 0, mtvec = 0, mscratch = 0, mepc = 0, mcause = 0,
             mtval = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FIRMWARE_PRIVILEGE_HH__
