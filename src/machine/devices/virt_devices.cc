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

    uint64_t load(uint64_t at) override
    {
        const uint64_t whole = at / 8 == Time      ? board.clock.time()
                               : at / 8 == Compare ? compare
                               : at / 8 == 0       ? software
                                                   : 0;
        return whole >> at % 8 * 8;
    }

    void store(uint64_t at, unsigned size, uint64_t value) override
    {
        const uint64_t mask = ~uint64_t(0) >> (64 - 8 * size) << at % 8 * 8;
        const uint64_t whole =
            (load(at - at % 8) & ~mask) | (value << at % 8 * 8 & mask);
        if (at / 8 == Time)
            board.clock.setTime(whole);
        else if (at / 8 == Compare)
            compare = whole;
        else if (at / 8 == 0)
            software = whole & 1;
    }

    bool isLive() const override { return true; }
    uint64_t pending() const override
    {
        return (software ? Hart::SoftwareInterrupt : 0) |
               (board.clock.time() >= compare ? Hart::TimerInterrupt : 0);
    }
    uint64_t due(uint64_t lines) const override
    {
        return lines & Hart::TimerInterrupt ? board.clock.reaches(compare)
                                            : Clock::NeverDue;
    }

    /** Registers of 64 bits, by their places. */
    static constexpr uint64_t Compare = 0x4000 / 8, Time = 0xbff8 / 8;
    uint64_t compare = 0, software = 0;
};

/** An NS16550 that is always ready to send. */
struct Uart final : Device
{
    using Device::Device;

    uint64_t load(uint64_t at) override
    {
        return at == LineStatus ? Transmitted : spec.reads;
    }

    void store(uint64_t at, unsigned, uint64_t value) override
    {
        if (at == LineControl)
            setsDivisor = value & 0x80;
        else if (at == 0 && !setsDivisor)
            board.print(value);
    }

    static constexpr uint64_t LineControl = 3, LineStatus = 5,
                              Transmitted = 0x60;
    bool setsDivisor = false;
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
    registerDevice<Finisher>("finisher") && registerDevice<Device>("harmless");

} // anonymous namespace

} // namespace cryptoguard
