#include "machine/devices/counters.hh"

namespace cryptoguard
{

namespace
{

constexpr unsigned Mcounteren = 0x306, EspressifEvents = 0x7e0,
                   EspressifMode = 0x7e1, EspressifCount = 0x7e2;

bool
holdsWrites(unsigned csr)
{
    return csr == Mcounteren || csr == EspressifEvents || csr == EspressifMode;
}

/** Those of what the core lacks, which start-up code often clears. */
bool
readsAsZero(unsigned csr, unsigned bits)
{
    constexpr unsigned Satp = 0x180, Medeleg = 0x302, Mideleg = 0x303,
                       Menvcfg = 0x30a, Menvcfgh = 0x31a;
    const bool of_events = csr >= 0x320 && csr < 0x340;
    const bool of_more_protection =
        (csr >= 0x3a4 && csr < 0x3b0) || (csr >= 0x3c0 && csr < 0x3f0);
    const bool of_triggers = csr >= 0x7a0 && csr <= 0x7a3;
    const bool of_identity = csr >= 0xf11 && csr <= 0xf15;
    return csr == Satp || csr == Medeleg || csr == Mideleg || csr == Menvcfg ||
           (csr == Menvcfgh && bits == 32) || of_events ||
           of_more_protection || of_triggers || of_identity;
}

unsigned
shiftOf(unsigned csr)
{
    return csr != EspressifCount && csr & 0x80 ? 32 : 0;
}

} // anonymous namespace

std::optional<CounterCsrs::Counter>
CounterCsrs::counterOf(unsigned csr) const
{
    const unsigned index = csr & 31, family = csr & 0xf60;
    if (csr == EspressifCount)
        return Espressif;
    if ((family != 0xc00 && (family != 0xb00 || index == Time)) ||
        (shiftOf(csr) && firmware.bits != 32))
        return std::nullopt;
    return index <= Retired ? Counter(index) : Events;
}

bool
CounterCsrs::tellsTime(unsigned csr) const
{
    const std::optional<Counter> counter = counterOf(csr);
    return counter && counter != Retired && counter != Events;
}

bool
CounterCsrs::countsInstructions(unsigned csr) const
{
    return counterOf(csr) == Retired;
}

uint64_t
CounterCsrs::whole(Counter counter) const
{
    return counter == Events ? 0
           : counter == Time
               ? clock.time()
               : offsets[counter] +
                     (counter == Retired ? hart.retired() : clock.cycles());
}

std::optional<uint64_t>
CounterCsrs::peek(const CsrAccess &access) const
{
    const unsigned csr = access.number;
    auto holding = [this](unsigned number) {
        return held.count(number) ? held.at(number) : 0;
    };
    if ((access.writes && csr >> 10 == 3) ||
        (hart.inUserMode() &&
         (csr >> 8 != 0xc || !(holding(Mcounteren) >> (csr & 31) & 1))))
        return std::nullopt;
    if (const std::optional<Counter> counter = counterOf(csr))
        return firmware.narrowed(whole(*counter) >> shiftOf(csr));
    if (holdsWrites(csr) || readsAsZero(csr, firmware.bits))
        return holding(csr);
    return std::nullopt;
}

bool
CounterCsrs::execute(uint32_t word)
{
    const CsrAccess access(word);
    const std::optional<uint64_t> old = peek(access);
    if (!old)
        return false;
    const unsigned csr = access.number, source = word >> 15 & 31,
                   destination = word >> 7 & 31;
    const uint64_t value = firmware.narrowed(
        access.written(*old, word & 0x4000 ? source : hart.reg(source)));
    if (destination && tellsTime(csr))
        clock.look();
    if (access.writes && holdsWrites(csr))
        held[csr] = uint32_t(value);
    // An instruction that writes a counter does not also advance it.
    if (const auto counter = counterOf(csr); counter && access.writes)
        offsets[*counter] += ((value - *old) << shiftOf(csr)) - 1;
    if (destination)
        hart.setReg(destination, firmware.widened(*old));
    return true;
}

} // namespace cryptoguard
