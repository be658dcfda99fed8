#ifndef __MACHINE_DEVICES_CLINT_HH__
#define __MACHINE_DEVICES_CLINT_HH__

#include <algorithm>

#include "machine/devices/firmware.hh"

namespace cryptoguard
{

/**
 * The firmware's clock, and the timer that interrupts it, with the registers
 * of SiFive's CLINT. An instruction counts as one cycle however long it takes,
 * so firmware does the same work with a guard as without.
 */
class Clint
{
  public:
    static constexpr uint64_t NoInterrupt = uint64_t(1) << 62;

    Clint(const Firmware &firmware, const Hart &hart)
        : firmware(firmware), hart(hart)
    {}

    uint64_t cycles() const { return hart.retired() + slept; }
    /** The time so far, in periods of that frequency. */
    uint64_t elapsed(uint64_t hertz) const
    {
        return __uint128_t(cycles()) * hertz / firmware.coreHertz;
    }
    uint64_t time() const { return elapsed(firmware.timerHertz) + offset; }

    /** As mip has them. */
    uint64_t pending() const
    {
        return (software & 1 ? Hart::SoftwareInterrupt : 0) |
               (time() >= compare ? Hart::TimerInterrupt : 0);
    }

    /** The count of instructions from which the timer's is pending. */
    uint64_t due() const
    {
        if (time() >= compare)
            return hart.retired();
        const __uint128_t ticks =
            __uint128_t(elapsed(firmware.timerHertz)) + (compare - time());
        const __uint128_t cycle =
            (ticks * firmware.coreHertz + firmware.timerHertz - 1) /
            firmware.timerHertz;
        return cycle >= NoInterrupt ? NoInterrupt : uint64_t(cycle) - slept;
    }

    /** Let time pass, until the instruction after this one is interrupted. */
    void sleep() { slept += due() - hart.retired() - 1; }

    /** From its first byte on. */
    uint64_t load(uint64_t at) const
    {
        const uint64_t whole = at / 8 == Time      ? time()
                               : at / 8 == Compare ? compare
                               : at / 8 == 0       ? software & 1
                                                   : 0;
        return whole >> at % 8 * 8;
    }

    void store(uint64_t at, unsigned size, uint64_t value)
    {
        const uint64_t mask = ~uint64_t(0) >> (64 - 8 * size) << at % 8 * 8;
        const uint64_t whole =
            (load(at - at % 8) & ~mask) | (value << at % 8 * 8 & mask);
        if (at / 8 == Time)
            offset += whole - time();
        else if (at / 8 == Compare)
            compare = whole;
        else if (at / 8 == 0)
            software = whole;
    }

  private:
    /** Registers of 64 bits, by their places. */
    static constexpr uint64_t Compare = 0x4000 / 8, Time = 0xbff8 / 8;

    const Firmware &firmware;
    const Hart &hart;
    uint64_t slept = 0, offset = 0, compare = 0, software = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_CLINT_HH__
