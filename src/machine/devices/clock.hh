#ifndef __MACHINE_DEVICES_CLOCK_HH__
#define __MACHINE_DEVICES_CLOCK_HH__

#include "machine/devices/firmware.hh"
#include "machine/devices/hart.hh"

namespace cryptoguard
{

/** Simulated time, as firmware sees it. */
class Clock
{
  public:
    /** A cycle that no run reaches. */
    static constexpr uint64_t NeverDue = uint64_t(1) << 62;

    Clock(const Firmware &firmware, Hart &hart)
        : firmware(firmware), hart(hart)
    {}

    /** Call it before time can change what the firmware does. */
    void look()
    {
        if (!looks++)
            hart.dependOnTime();
    }
    bool isLookedAt() const { return looks; }
    uint64_t timesLookedAt() const { return looks; }

    uint64_t cycles() const { return pretended ? *pretended : hart.cycles(); }
    /** The time so far, in periods of that frequency. */
    uint64_t elapsed(uint64_t hertz) const
    {
        return __uint128_t(cycles()) * hertz / firmware.coreHertz;
    }
    /** As mtime has it. */
    uint64_t time() const { return elapsed(firmware.timerHertz) + offset; }
    void setTime(uint64_t given) { offset += given - time(); }

    /** The first cycle, from now on, in which time() is at least that. */
    uint64_t reaches(uint64_t wanted) const
    {
        if (time() >= wanted)
            return cycles();
        const __uint128_t ticks =
            __uint128_t(elapsed(firmware.timerHertz)) + (wanted - time());
        return std::min<__uint128_t>(
            NeverDue, (ticks * firmware.coreHertz + firmware.timerHertz - 1) /
                          firmware.timerHertz);
    }

    /** While it is set, every clock stands at that cycle. */
    std::optional<uint64_t> pretended;

  private:
    const Firmware &firmware;
    Hart &hart;
    uint64_t offset = 0, looks = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_CLOCK_HH__
