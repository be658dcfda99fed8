// The devices of QEMU's virt machine, which most test firmware expects.

#include <algorithm>

#include "machine/devices/board.hh"

namespace cryptoguard
{

namespace
{

/** The timer and the software interrupt, with the registers of SiFive's. */
struct Clint final : Device
{
    using Device::Device;

    std::optional<uint64_t> peek(uint64_t at) const override
    {
        const uint64_t whole = at / 8 == Time      ? board.clock.time()
                               : at / 8 == Compare ? compare
                               : at / 8 == 0 ? softwareDue != Clock::NeverDue
                                             : 0;
        return whole >> at % 8 * 8;
    }

    void store(uint64_t at, unsigned size, uint64_t value) override
    {
        const uint64_t mask = ~uint64_t(0) >> (64 - 8 * size) << at % 8 * 8;
        const uint64_t whole =
            (*peek(at - at % 8) & ~mask) | (value << at % 8 * 8 & mask);
        if (at / 8 == 0) {
            softwareDue = whole & 1
                              ? std::min(softwareDue, board.clock.cycles())
                              : Clock::NeverDue;
        } else if (at / 8 == Time || at / 8 == Compare) {
            if (at / 8 == Time)
                board.clock.setTime(whole);
            else
                compare = whole;
            timerDue = board.clock.reaches(compare);
        }
    }

    bool tellsTime(uint64_t at) const override { return at / 8 == Time; }
    uint64_t due(uint64_t line) const override
    {
        return line == Hart::TimerInterrupt      ? timerDue
               : line == Hart::SoftwareInterrupt ? softwareDue
                                                 : Clock::NeverDue;
    }

    /** Registers of 64 bits, by their places. */
    static constexpr uint64_t Compare = 0x4000 / 8, Time = 0xbff8 / 8;
    uint64_t compare = 0, timerDue = 0, softwareDue = Clock::NeverDue;
};

/** An NS16550 that sends at once, and receives nothing. */
struct Uart final : Device
{
    using Device::Device;

    std::optional<uint64_t> peek(uint64_t at) const override
    {
        if (at < 2 && setsDivisor())
            return divisor[at];
        if (at == Identity)
            return (interrupts() ? 2 : 1) | (isSet(at, 1) ? 0xc0 : 0);
        if (at == LineStatus || at == ModemStatus)
            return at == LineStatus ? Transmitted : Connected;
        return at ? Device::peek(at) : spec.reads.value_or(0);
    }
    bool hearsLoad(uint64_t at) const override
    {
        return at == Identity && interrupts();
    }
    void loaded(uint64_t) override { report(false); }

    void store(uint64_t at, unsigned size, uint64_t value) override
    {
        if (at < 2 && setsDivisor()) {
            divisor[at] = value;
        } else if (at == 0) {
            board.print(value);
            report(true);
        } else {
            Device::store(at, size, value);
            if (at == Enables)
                report(true);
        }
    }

    bool isSet(uint64_t at, uint8_t bit) const
    {
        return held.count(at) && held.at(at) & bit;
    }
    bool setsDivisor() const { return isSet(LineControl, 0x80); }
    bool interrupts() const { return emptied && isSet(Enables, 2); }
    void report(bool empty)
    {
        emptied = empty;
        board.setSource(Source, interrupts());
    }

    static constexpr uint64_t Enables = 1, Identity = 2, LineControl = 3,
                              LineStatus = 5, ModemStatus = 6,
                              Transmitted = 0x60, Connected = 0xb0,
                              Source = 10;
    uint8_t divisor[2] = {};
    bool emptied = false;
};

/** The interrupt controller, for machine mode on one core. */
struct Plic final : Device
{
    using Device::Device;

    std::optional<uint64_t> peek(uint64_t at) const override
    {
        return at == Claim ? best() : at == Pending ? pending : word(at);
    }
    bool hearsLoad(uint64_t at) const override
    {
        return at == Claim && best();
    }
    void loaded(uint64_t) override
    {
        const uint32_t source = 1u << best();
        claimed |= source;
        pending &= ~source;
        update();
    }

    void store(uint64_t at, unsigned size, uint64_t value) override
    {
        if (at == Claim)
            claimed &= value < 32 ? ~(1u << value) : ~0u;
        else
            Device::store(at, size,
                          at < Pending || at == Threshold ? value & 7 : value);
        update();
    }
    void setSource(unsigned source, bool raised) override
    {
        levels = (levels & ~(1u << source)) | uint32_t(raised) << source;
        update();
    }
    uint64_t due(uint64_t line) const override
    {
        return line == Hart::ExternalInterrupt ? raisedAt : Clock::NeverDue;
    }

    uint32_t word(uint64_t at) const { return *Device::peek(at); }
    /** The source to serve, or zero. */
    unsigned best() const
    {
        unsigned found = 0;
        uint32_t least = word(Threshold);
        const uint32_t wanted = pending & word(Enables);
        for (unsigned source = 1; source < 32; source++) {
            if (wanted >> source & 1 && word(4 * source) > least)
                least = word(4 * (found = source));
        }
        return found;
    }
    void update()
    {
        pending |= levels & ~claimed;
        raisedAt = best() ? std::min(raisedAt, board.clock.cycles())
                          : Clock::NeverDue;
    }

    static constexpr uint64_t Pending = 0x1000, Enables = 0x2000,
                              Threshold = 0x200000, Claim = 0x200004;
    uint32_t levels = 0, pending = 0, claimed = 0;
    uint64_t raisedAt = Clock::NeverDue;
};

/** Registers of which nothing is known, but what was stored in them. */
struct Unknown final : Device
{
    using Device::Device;

    std::optional<uint64_t> peek(uint64_t at) const override
    {
        return held.count(at) ? Device::peek(at) : std::nullopt;
    }
    void store(uint64_t at, unsigned size, uint64_t value) override
    {
        if (held.empty())
            board.notice("it stored to a peripheral at " +
                         hex(spec.extent.address.value + at) +
                         ", which only holds what is stored");
        Device::store(at, size, value);
    }
};

/** It ends the run. */
struct Finisher final : Device
{
    using Device::Device;

    void store(uint64_t, unsigned, uint64_t value) override
    {
        constexpr uint16_t Passes = 0x5555, Fails = 0x3333;
        const uint16_t code = value, status = value >> 16;
        if (code == Passes || code == Fails)
            board.end(code == Passes ? 0 : std::max<int>(status, 1),
                      "an exit through the finisher");
    }
};

const bool virtIsRegistered =
    registerDevice<Clint>("clint") && registerDevice<Uart>("uart") &&
    registerDevice<Plic>("plic") && registerDevice<Unknown>("unknown") &&
    registerDevice<Finisher>("finisher") && registerDevice<Device>("harmless");

} // anonymous namespace

} // namespace cryptoguard
