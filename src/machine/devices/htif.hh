#ifndef __MACHINE_DEVICES_HTIF_HH__
#define __MACHINE_DEVICES_HTIF_HH__

#include "machine/devices/semihosting.hh"

namespace cryptoguard
{

/** Spike's way to the host: the words `tohost` and `fromhost`. */
class Htif
{
  public:
    Htif(const Firmware &firmware, Hart &hart, Semihosting &console)
        : firmware(firmware), hart(hart), console(console)
    {}

    bool holds(uint64_t address) const
    {
        return firmware.tohost && address - *firmware.tohost < 8;
    }

    /**
     * RV32 stores a word in halves, and may leave the high one out. So a low
     * half waits for some instructions, unless the high one came first.
     */
    void store(uint64_t address, unsigned size, uint64_t value);
    /** The count of instructions at which to call act(). */
    uint64_t due() const { return actsAt; }
    /**
     * Do what was stored, if anything. Returns a status, if that was an exit.
     *
     * @throws Failure
     */
    std::optional<int> act();

  private:
    std::optional<int> systemCall(uint64_t block);
    void answer(uint64_t value);

    const Firmware &firmware;
    Hart &hart;
    Semihosting &console;
    std::optional<uint32_t> low, high;
    uint64_t actsAt = Clock::NeverDue;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_HTIF_HH__
