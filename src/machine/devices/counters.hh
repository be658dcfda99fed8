#ifndef __MACHINE_DEVICES_COUNTERS_HH__
#define __MACHINE_DEVICES_COUNTERS_HH__

#include <array>
#include <map>

#include "machine/devices/clock.hh"

namespace cryptoguard
{

/** The CSRs that count, and those of what the core lacks. */
class CounterCsrs
{
  public:
    CounterCsrs(const Firmware &firmware, Hart &hart, Clock &clock)
        : firmware(firmware), hart(hart), clock(clock)
    {}

    /** Nothing if it is none of these, or if the core may not do that. */
    std::optional<uint64_t> peek(const CsrAccess &access) const;
    bool tellsTime(unsigned csr) const;
    bool countsInstructions(unsigned csr) const;
    /** Returns false, and does nothing, if peek() gives nothing. */
    bool execute(uint32_t word);

    /** Count instructions that were passed over. */
    void addInstructions(uint64_t count) { offsets[Retired] += count; }

  private:
    enum Counter
    {
        Cycle,
        Time,
        Retired,
        /** The ESP32-C3's own, which is taken to count cycles. */
        Espressif,
        Events
    };

    std::optional<Counter> counterOf(unsigned csr) const;
    uint64_t whole(Counter counter) const;

    const Firmware &firmware;
    Hart &hart;
    Clock &clock;
    /** What writes have added. */
    std::array<uint64_t, Events + 1> offsets{};
    /** Those that only hold what is written. */
    std::map<unsigned, uint64_t> held;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_COUNTERS_HH__
