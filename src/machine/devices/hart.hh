#ifndef __MACHINE_DEVICES_HART_HH__
#define __MACHINE_DEVICES_HART_HH__

#include <cstdint>
#include <string>

namespace cryptoguard
{

/** An instruction that reads a CSR, and may write it. */
struct CsrAccess
{
    explicit CsrAccess(uint32_t word)
        : number(word >> 20), function(word >> 12 & 3),
          writes(function == 1 || word >> 15 & 31)
    {}

    uint64_t written(uint64_t old, uint64_t given) const
    {
        return function == 1   ? given
               : function == 2 ? old | given
                               : old & ~given;
    }

    const unsigned number, function;
    const bool writes;
};

/** What a host shows of the core that runs the firmware. */
class Hart
{
  public:
    static constexpr unsigned Ra = 1, Sp = 2, A0 = 10, A1 = 11, A7 = 17;
    static constexpr unsigned Mstatus = 0x300, Mie = 0x304, Mip = 0x344;
    /** The bits of mip and of mie, in the order of their priority. */
    static constexpr uint64_t ExternalInterrupt = 1 << 11,
                              SoftwareInterrupt = 1 << 3,
                              TimerInterrupt = 1 << 7;
    static constexpr uint64_t Lines[] = {ExternalInterrupt, SoftwareInterrupt,
                                         TimerInterrupt};
    /** The bits MIE and TW of mstatus. */
    static constexpr uint64_t Enabled = 1 << 3, TrapsWaits = 1 << 21;

    virtual ~Hart() = default;

    virtual uint64_t pc() const = 0;
    virtual uint64_t reg(unsigned number) const = 0;
    virtual void setReg(unsigned number, uint64_t value) = 0;
    /** These take no time. One memory holds all the bytes. */
    virtual std::string read(uint64_t address, uint64_t size) = 0;
    virtual void write(uint64_t address, const std::string &bytes) = 0;

    /** mstatus and mie. */
    virtual uint64_t status() const = 0;
    virtual uint64_t enabledInterrupts() const = 0;
    virtual bool inUserMode() const = 0;

    /** How many instructions came before the one in hand. */
    virtual uint64_t retired() const = 0;
    /** The time since reset. Within an instruction, its fetch has ended. */
    virtual uint64_t cycles() const = 0;
    /** Let time pass before the next fetch. It counts in cycles() at once. */
    virtual void pause(uint64_t cycles) = 0;
    /** What the firmware does will now depend on cycles(). */
    virtual void dependOnTime() {}

    bool takesInterrupts() const { return status() & Enabled || inUserMode(); }

    uint64_t number(uint64_t address, unsigned size)
    {
        uint64_t value = 0;
        read(address, size).copy(reinterpret_cast<char *>(&value), size);
        return value;
    }
    void setNumber(uint64_t address, unsigned size, uint64_t value)
    {
        write(address, {reinterpret_cast<const char *>(&value), size});
    }
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_HART_HH__
