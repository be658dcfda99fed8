#ifndef __BUILTIN_FIRMWARE_BARE_METAL_HH__
#define __BUILTIN_FIRMWARE_BARE_METAL_HH__

#include "builtin/riscv/program.hh"

namespace cryptoguard::builtin
{

/**
 * A guest as firmware, on a core that has machine mode alone: its CSRs, its
 * exceptions and its interrupts. Any call may throw FirmwareFault.
 */
class BareMetal final : public Program, private Hart
{
  public:
    /** Flashes the guest's firmware. */
    BareMetal(const Guest &guest, TimingCpu &core, Interpreter &cpu,
              Counting &counting);

    /** An interrupt that is due is taken first. */
    uint64_t nextStop() override;
    void trap(uint32_t word) override;
    Failure segfault(const BadAddress &bad) const override;
    void finish() override { board.flush(); }
    std::optional<int> exitStatus() const override { return board.exitStatus; }

  private:
    /** The bits of mstatus. */
    static constexpr uint64_t Enabled = 1 << 3, WasEnabled = 1 << 7;

    uint64_t reg(unsigned number) const override
    {
        return cpu.registers[number];
    }
    void setReg(unsigned number, uint64_t value) override
    {
        cpu.registers[number] = value;
    }
    std::string read(uint64_t address, uint64_t size) override
    {
        return space.read(address, size);
    }
    void write(uint64_t address, const std::string &bytes) override
    {
        space.write(address, bytes);
    }
    uint64_t retired() const override { return cpu.instructions; }
    uint64_t enabledInterrupts() const override { return mie; }
    bool takesInterrupts() const override { return mstatus & Enabled; }

    /** These two return false if it is no instruction. */
    bool execute(const Operation &op, uint64_t pc);
    bool executeCsr(const Operation &op);
    void accessDevice(const Operation &op, uint64_t pc);
    std::optional<uint64_t> readCsr(unsigned number) const;
    void writeCsr(unsigned number, uint64_t value);
    void enterHandler(uint64_t cause, uint64_t pc, uint64_t value);
    uint64_t topBit() const { return uint64_t(1) << (firmware.bits - 1); }

    const Firmware &firmware;
    TimingCpu &core;
    Board board;
    uint64_t mstatus = 0, mie = 0, mtvec = 0, mscratch = 0, mepc = 0,
             mcause = 0, mtval = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FIRMWARE_BARE_METAL_HH__
