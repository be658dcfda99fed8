#include "machine/devices/board.hh"

#include <algorithm>
#include <fstream>

namespace cryptoguard
{

namespace
{

constexpr uint32_t Wfi = 0x10500073;
/** The two instructions around the ebreak of a semihosting call. */
constexpr uint32_t BeforeCall = 0x01f01013, AfterCall = 0x40705013;
/** A loop is looked for so often, and may be so long, in instructions. */
constexpr uint64_t WatchEvery = 1 << 18, LongestLoop = 64;
/** The most bytes before the jump of a loop that does nothing. */
constexpr int32_t LongestIdle = 16;

unsigned
lengthOf(uint32_t word)
{
    return (word & 3) == 3 ? 4 : 2;
}

/** Its offset, if it is a jump that links nothing. */
std::optional<int32_t>
jumpOf(uint32_t word)
{
    auto bits = [word](unsigned low, unsigned count, unsigned place) {
        return int32_t((word >> low & ((1 << count) - 1)) << place);
    };
    if ((word & 0xfff) == 0x06f)
        return bits(21, 10, 1) + bits(20, 1, 11) + bits(12, 8, 12) -
               bits(31, 1, 20);
    if ((word & 0xe003) == 0xa001)
        return bits(3, 3, 1) + bits(11, 1, 4) + bits(2, 1, 5) + bits(7, 1, 6) +
               bits(6, 1, 7) + bits(9, 2, 8) + bits(8, 1, 10) -
               bits(12, 1, 11);
    return std::nullopt;
}

/** A nop, a fence or a wfi. */
bool
doesNothing(uint32_t word)
{
    return word == 0x13 || word == 0x01 || (word & 0x7f) == 0x0f ||
           word == Wfi;
}

/** Whether it may change more than the pc and the integer registers. */
bool
hasHiddenEffect(uint32_t word)
{
    if (lengthOf(word) == 2)
        return !(word & 1) &&
               (word >> 13 > 4 || word >> 13 & 1 || (word & 0xf803) == 0x8800);
    const uint32_t opcode = word & 0x7f;
    return opcode == 0x07 || (opcode >= 0x23 && opcode <= 0x2f) ||
           (opcode >= 0x43 && opcode <= 0x53) || opcode >= 0x73;
}

/** Those of what the core lacks, which start-up code often clears. */
bool
readsAsZero(unsigned csr)
{
    constexpr unsigned Satp = 0x180, Medeleg = 0x302, Mideleg = 0x303,
                       Mcounteren = 0x306;
    const bool of_events = csr >= 0x320 && csr < 0x340;
    const bool of_protection = csr >= 0x3a0 && csr < 0x3f0;
    const bool of_identity = csr >= 0xf11 && csr <= 0xf15;
    return csr == Satp || csr == Medeleg || csr == Mideleg ||
           csr == Mcounteren || of_events || of_protection || of_identity;
}

} // anonymous namespace

std::map<std::string, DeviceMaker *> &
deviceKinds()
{
    static std::map<std::string, DeviceMaker *> kinds;
    return kinds;
}

Board::Board(const Firmware &firmware, Hart &hart)
    : firmware(firmware), clock(firmware, hart), hart(hart),
      debugger(firmware, hart, clock), nextWatch(WatchEvery)
{
    std::vector<Firmware::Device> specs = firmware.devices;
    // The core has a timer even if the chip gives it no addresses.
    if (std::none_of(specs.begin(), specs.end(),
                     [](auto &spec) { return spec.kind == "clint"; }))
        specs.push_back({"clint", {}, 0});
    for (const Firmware::Device &spec : specs)
        devices.push_back(deviceKinds().at(spec.kind)(spec, *this));
}

uint64_t
Board::pending() const
{
    uint64_t lines = 0;
    for (const auto &device : devices)
        lines |= device->pending();
    return lines;
}

uint64_t
Board::due(uint64_t lines) const
{
    uint64_t first = Clock::NeverDue;
    for (const auto &device : devices)
        first = std::min(first, device->due(lines));
    return first;
}

void
Board::end(int status, const std::string &how)
{
    exitStatus = status;
    std::ofstream(firmware.endingPath) << how;
}

std::string
Board::placeOf(uint64_t address) const
{
    const Firmware::Memory *memory = firmware.memoryAt(address);
    return hex(address) + (memory ? " in " + memory->name : "");
}

Failure
Board::cannotFetch(uint64_t address, uint64_t last_pc) const
{
    return {"segfault", "the firmware went from pc " + hex(last_pc) + " to " +
                            hex(address) + ", where the chip has no memory"};
}

Failure
Board::cannotSwap(uint64_t address, uint64_t pc) const
{
    return {"segfault", "the atomic instruction at pc " + hex(pc) +
                            " needs memory that can be written, which " +
                            placeOf(address) + " is not"};
}

void
Board::storeToHost(uint64_t value)
{
    constexpr uint64_t PutCharacter = 0x0101;
    if (value >> 48 == PutCharacter)
        print(value);
    else if (value & 1)
        end(value >> 1, "an exit through tohost");
    else if (value)
        throw Failure("unknown-syscall",
                      "the firmware made a system call through tohost; "
                      "build it for semihosting or a UART");
}

uint64_t
Board::access(uint64_t pc, uint64_t address, unsigned size,
              std::optional<uint64_t> stored)
{
    if (stored && size < 8)
        *stored &= (uint64_t(1) << 8 * size) - 1;
    if (stored && address == firmware.tohost) {
        storeToHost(*stored);
        return 0;
    }
    for (const auto &device : devices) {
        if (!device->spec.extent.contains(Address(address)))
            continue;
        polled = address;
        if (device->isLive())
            watched.reset();
        const uint64_t at = address - device->spec.extent.address.value;
        if (!stored)
            return device->load(at);
        device->store(at, size, *stored);
        return 0;
    }
    const std::string what = std::string("the firmware, at pc ") + hex(pc) +
                             (stored ? ", stored to " : ", loaded from ") +
                             placeOf(address);
    if (firmware.memoryAt(address, size))
        throw Failure("segfault", what + ", which is read-only");
    if (firmware.memoryAt(address))
        throw Failure("segfault", what + ", and past its end");
    throw Failure("segfault",
                  what + ", where the chip has no memory and no device; "
                         "if that is a device which does not matter, "
                         "declare it under [devices] in a platform file");
}

uint32_t
Board::instructionAt(uint64_t pc)
{
    const uint32_t low = firmware.memoryAt(pc, 2) ? hart.number(pc, 2) : 0;
    if (lengthOf(low) == 2)
        return low;
    return firmware.memoryAt(pc, 4) ? hart.number(pc, 4) : 0;
}

/** The counters follow the firmware's clock. */
bool
Board::executeCsr(uint32_t word)
{
    enum Counter
    {
        Cycle,
        Time,
        Retired
    };
    const CsrAccess access(word);
    const unsigned csr = access.number, source = word >> 15 & 31,
                   index = csr & 31;
    const bool high = csr & 0x80;
    const bool counts = ((csr & 0xf60) == 0xc00 ||
                         ((csr & 0xf60) == 0xb00 && index != Time)) &&
                        (!high || firmware.bits == 32);
    if (!(counts || readsAsZero(csr)) || (access.writes && csr >> 10 == 3))
        return false;

    uint64_t old = 0;
    if (counts && index <= Retired) {
        uint64_t &offset = counterOffsets[index == Retired];
        const uint64_t whole = index == Time    ? clock.time()
                               : index == Cycle ? clock.cycles() + offset
                                                : hart.retired() + offset;
        const unsigned shift = high ? 32 : 0;
        const uint64_t given = word & 0x4000 ? source : hart.reg(source);
        old = firmware.narrowed(whole >> shift);
        const uint64_t value = access.written(old, given);
        // An instruction that writes a counter does not also advance it.
        if (access.writes)
            offset += ((firmware.narrowed(value) - old) << shift) - 1;
    }
    if (const unsigned destination = word >> 7 & 31)
        hart.setReg(destination, firmware.widened(old));
    return true;
}

bool
Board::execute(uint64_t pc, uint32_t word)
{
    if (word == Wfi) {
        wait(pc, canWake(), "waits for an interrupt that cannot come");
        return true;
    }
    if (word == Ebreak && instructionAt(pc - 4) == BeforeCall &&
        instructionAt(pc + 4) == AfterCall) {
        if (const std::optional<int> status = debugger.call())
            end(*status, "a semihosted exit");
        return true;
    }
    if (word == Mret) {
        unhandled.reset();
        returnedAt = hart.retired() + 1;
    }
    return (word & 0x7f) == 0x73 && word & 0x3000 && executeCsr(word);
}

bool
Board::isIdleJump(uint64_t pc, uint32_t word)
{
    const std::optional<int32_t> offset = jumpOf(word);
    if (!offset || *offset > 0 || *offset < -LongestIdle)
        return false;
    uint64_t at = pc + *offset;
    while (at < pc && doesNothing(instructionAt(at)))
        at += lengthOf(instructionAt(at));
    return at == pc;
}

bool
Board::canWake() const
{
    const uint64_t enabled = hart.enabledInterrupts();
    return pending() & enabled || due(enabled) != Clock::NeverDue;
}

void
Board::idle(uint64_t pc)
{
    wait(pc, hart.takesInterrupts() && canWake(),
         "is in an empty loop that no interrupt can end");
}

void
Board::wait(uint64_t pc, bool can_go_on, const std::string &how)
{
    const uint64_t enabled = hart.enabledInterrupts();
    if (can_go_on && !(pending() & enabled))
        clock.sleepUntil(due(enabled));
    if (can_go_on)
        return;
    // Most handlers of a fault are such a loop, and that is no good end.
    if (unhandled) {
        throw Failure(unhandled->status,
                      std::string(unhandled->what()) +
                          ", and its handler stopped at pc " + hex(pc));
    }
    end(0, "the firmware can do no more: at pc " + hex(pc) + " it " + how);
}

void
Board::trapped(uint64_t cause, uint64_t pc, uint64_t handler)
{
    constexpr uint64_t ExitCall = 93, MostRetries = 16;
    const bool has_handler = firmware.memoryAt(handler) && handler != pc;
    retries =
        hart.retired() == returnedAt && pc == trappedPc ? retries + 1 : 0;
    trappedPc = pc;
    const bool goes_on = has_handler && retries < MostRetries;
    if (cause == Ecall && goes_on)
        return;
    if (cause == Ecall && !has_handler && hart.reg(Hart::A7) == ExitCall)
        return end(hart.reg(Hart::A0), "an exit by ecall");

    const std::string what =
        (cause == Illegal ? "illegal instruction " + hex(instructionAt(pc))
         : cause == Breakpoint ? "ebreak"
         : cause == Ecall      ? "ecall"
                               : "exception " + std::to_string(cause)) +
        " at pc " + hex(pc);
    // If a handler is no code either, the first exception is the one to tell.
    if (!unhandled || handler != pc)
        unhandled.emplace(cause == Illegal ? "illegal-instruction" : "aborted",
                          what);
    if (!goes_on) {
        const std::string why =
            has_handler ? "its handler keeps returning to it"
                        : "mtvec (" + hex(handler) + ") leads to no handler";
        throw Failure(unhandled->status, unhandled->what() + (", and " + why));
    }
    debugger.notice("the firmware's handler was given the " + what);
}

void
Board::watch(uint64_t pc)
{
    State now{pc};
    for (unsigned number = 1; number < now.size(); number++)
        now[number] = hart.reg(number);
    if (hart.retired() == nextWatch) {
        watched = now;
        polled.reset();
    } else if (watched == now && !(hart.takesInterrupts() && canWake())) {
        throw Failure(
            "stuck",
            "the firmware goes round a loop at pc " + hex(pc) + " for ever" +
                (polled ? ", waiting for the device at " + hex(*polled) +
                              " to change; its `reads` sets what it answers"
                        : ", and nothing can end it; end it with an exit, a "
                          "wfi or an empty loop, or set measure"));
    }
    if (!watched || hasHiddenEffect(instructionAt(pc)) ||
        hart.retired() >= nextWatch + LongestLoop)
        nextWatch += WatchEvery;
}

} // namespace cryptoguard
