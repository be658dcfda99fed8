#include "machine/devices/htif.hh"

#include <cerrno>

namespace cryptoguard
{

void
Htif::store(uint64_t address, unsigned size, uint64_t value)
{
    constexpr uint64_t Patience = 8;
    (address == firmware.tohost ? low : high) = value;
    if (size == 8)
        high = value >> 32;
    if (low)
        actsAt = std::min(actsAt, hart.retired() + (high ? 0 : Patience));
}

std::optional<int>
Htif::act()
{
    constexpr uint64_t PutCharacter = 0x0101, GetCharacter = 0x0100;
    actsAt = Clock::NeverDue;
    if (!low)
        return std::nullopt;
    const uint64_t value = uint64_t(high.value_or(0)) << 32 | *low,
                   command = value >> 48;
    low = high = std::nullopt;
    if (command == PutCharacter) {
        console.print({char(value)});
        answer(command << 48 | 0x100 | (value & 0xff));
    } else if (command && command != GetCharacter) {
        throw Failure("unknown-syscall",
                      "the firmware stored " + hex(value) +
                          " in tohost, which is no command");
    } else if (!command && value) {
        return value & 1 ? value >> 1 : systemCall(value);
    }
    return std::nullopt;
}

void
Htif::answer(uint64_t value)
{
    if (firmware.fromhost && firmware.memoryAt(*firmware.fromhost, 8))
        hart.setNumber(*firmware.fromhost, 8, value);
}

std::optional<int>
Htif::systemCall(uint64_t block)
{
    constexpr uint64_t Write = 64, Exit = 93;
    auto check = [this](uint64_t address, uint64_t size) {
        if (size && !firmware.memoryAt(address, size))
            throw Failure("segfault", "a call through tohost points at " +
                                          hex(address) +
                                          ", where the chip has no memory");
    };
    check(block, 32);
    auto word = [&](uint64_t n) { return hart.number(block + 8 * n, 8); };
    if (word(0) == Exit)
        return word(1);
    int64_t result = -ENOSYS;
    if (word(0) == Write && (word(1) == 1 || word(1) == 2)) {
        const uint64_t text = firmware.narrowed(word(2));
        check(text, result = word(3));
        console.print(hart.read(text, result), word(1) == 2);
    } else {
        console.notice("call " + std::to_string(word(0)) +
                       " through tohost is not known, and failed");
    }
    hart.setNumber(block, 8, result);
    answer(1);
    return std::nullopt;
}

} // namespace cryptoguard
