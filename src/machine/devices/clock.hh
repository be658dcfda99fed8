#ifndef __MACHINE_DEVICES_CLOCK_HH__
#define __MACHINE_DEVICES_CLOCK_HH__

#include "machine/devices/firmware.hh"

namespace cryptoguard
{

/**
 * The firmware's clock. An instruction counts as one cycle however long it
 * takes, so firmware does the same work with a guard as without.
 */
class Clock
{
  public:
    /** A count of instructions that no run reaches. */
    static constexpr uint64_t NeverDue = uint64_t(1) << 62;

    Clock(const Firmware &firmware, const Hart &hart)
        : firmware(firmware), hart(hart)
    {}

    uint64_t cycles() const { return hart.retired() + slept; }
    /** The time so far, in periods of that frequency. */
    uint64_t elapsed(uint64_t hertz) const
    {
        return __uint128_t(cycles()) * hertz / firmware.coreHertz;
    }
    /** As mtime has it. */
    uint64_t time() const { return elapsed(firmware.timerHertz) + offset; }
    void setTime(uint64_t given) { offset += given - time(); }

    /** The count of instructions from which time() is at least that. */
    uint64_t reaches(uint64_t wanted) const
    {
        if (time() >= wanted)
            return hart.retired();
        const __uint128_t ticks =
            __uint128_t(elapsed(firmware.timerHertz)) + (wanted - time());
        const __uint128_t cycle =
            (ticks * firmware.coreHertz + firmware.timerHertz - 1) /
            firmware.timerHertz;
        return cycle >= NeverDue ? NeverDue : uint64_t(cycle) - slept;
    }

    /** Let time pass, so that what was due then follows this instruction. */
    void sleepUntil(uint64_t due) { slept += due - hart.retired() - 1; }

  private:
    const Firmware &firmware;
    const Hart &hart;
    uint64_t slept = 0, offset = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_CLOCK_HH__
