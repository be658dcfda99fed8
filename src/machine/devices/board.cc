#include "machine/devices/board.hh"

#include <algorithm>
#include <fstream>

namespace cryptoguard
{

std::map<std::string, DeviceMaker *> &
deviceKinds()
{
    static std::map<std::string, DeviceMaker *> kinds;
    return kinds;
}

Board::Board(const Firmware &firmware, Hart &hart)
    : firmware(firmware), clock(firmware, hart), activity(hart),
      counters(firmware, hart, clock), debugger(firmware, hart, clock),
      waiting(*this, hart), hart(hart), htif(firmware, hart, debugger)
{
    std::vector<Firmware::Device> specs = firmware.devices;
    // The core has a timer even if the chip gives it no addresses.
    if (std::none_of(specs.begin(), specs.end(),
                     [](auto &spec) { return spec.kind == "clint"; }))
        specs.push_back({"clint", {}, 0});
    for (const Firmware::Device &spec : specs)
        devices.push_back(deviceKinds().at(spec.kind)(spec, *this));
    if (firmware.measureCycles)
        clock.look();
}

uint64_t
Board::due(uint64_t lines) const
{
    uint64_t first = Clock::NeverDue;
    for (uint64_t line : Hart::Lines) {
        for (size_t i = 0; lines & line && i < devices.size(); i++)
            first = std::min(first, devices[i]->due(line));
    }
    return first;
}

uint64_t
Board::pending(uint64_t lines) const
{
    uint64_t raised = 0;
    for (uint64_t line : Hart::Lines)
        raised |= lines & line && due(line) <= clock.cycles() ? line : 0;
    return raised;
}

void
Board::setSource(unsigned source, bool raised)
{
    for (const auto &device : devices)
        device->setSource(source, raised);
}

void
Board::end(int status, const std::string &how)
{
    exitStatus = status;
    std::ofstream(firmware.endingPath) << how;
}

void
Board::flush()
{
    constexpr uint64_t Often = 2000;
    if (!activity.hasIdled() &&
        clock.timesLookedAt() > 100 + hart.retired() / Often)
        notice("it keeps reading its clock but never idles, so all its time "
               "counts as work; if it waits in a function, set idle=NAME");
    debugger.flush();
}

std::map<std::string, double>
Board::figures()
{
    if (!clock.isLookedAt())
        return {};
    std::map<std::string, double> all = activity.figures();
    if (timeIsUp)
        all[stats::stoppedEarly] = 1;
    return all;
}

std::string
Board::placeOf(uint64_t address) const
{
    const Firmware::Memory *memory = firmware.memoryAt(address);
    return hex(address) + (memory ? " in " + memory->name : "");
}

std::string
Board::at(uint64_t pc) const
{
    const Firmware::Function *function = firmware.functionAt(pc);
    return "at pc " + hex(pc) + (function ? " in " + function->name : "");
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
    return {"segfault", "the atomic instruction " + at(pc) +
                            " needs memory that can be written, which " +
                            placeOf(address) + " is not"};
}

Failure
Board::stopped(uint64_t pc, const std::string &status,
               const std::string &message) const
{
    if (!unhandled)
        return {status, message};
    return {unhandled->status, std::string(unhandled->what()) +
                                   ", and its handler stopped " + at(pc)};
}

const Device *
Board::deviceAt(uint64_t address) const
{
    for (const auto &device : devices) {
        if (device->spec.extent.contains(Address(address)))
            return device.get();
    }
    return nullptr;
}

uint64_t
Board::access(uint64_t pc, uint64_t address, unsigned size,
              std::optional<uint64_t> stored)
{
    if (stored && size < 8)
        *stored &= (uint64_t(1) << 8 * size) - 1;
    if (stored && htif.holds(address)) {
        htif.store(address, size, *stored);
        return 0;
    }
    auto *device = const_cast<Device *>(deviceAt(address));
    if (device && !firmware.memoryAt(address)) {
        const uint64_t place = address - device->spec.extent.address.value;
        if (stored) {
            device->store(place, size, *stored);
            return 0;
        }
        if (device->tellsTime(place))
            clock.look();
        if (const std::optional<uint64_t> value = device->peek(place)) {
            if (device->hearsLoad(place))
                device->loaded(place);
            return *value;
        }
    }
    const std::string what = "the firmware, " + at(pc) +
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
    auto half = [this](uint64_t at) {
        return firmware.memoryAt(at, 2) ? hart.number(at, 2) : 0;
    };
    const uint32_t low = half(pc);
    return (low & 3) == 3 ? low | half(pc + 2) << 16 : low;
}

bool
Board::isSemihostingCall(uint64_t pc, uint32_t word)
{
    constexpr uint32_t Before = 0x01f01013, After = 0x40705013;
    return word == Ebreak && instructionAt(pc - 4) == Before &&
           instructionAt(pc + 4) == After;
}

bool
Board::claims(uint64_t pc, uint32_t word)
{
    if (word == Wfi)
        return !(hart.inUserMode() && hart.status() & Hart::TrapsWaits);
    if ((word & 0x7f) != 0x73 || !(word & 0x3000))
        return isSemihostingCall(pc, word);
    const CsrAccess csr(word);
    return counters.peek(csr) ||
           (csr.number == Hart::Mip && !hart.inUserMode());
}

void
Board::execute(uint64_t pc, uint32_t word)
{
    const unsigned destination = word >> 7 & 31;
    if (word == Wfi) {
        waiting.waitForInterrupt(pc);
    } else if (word == Ebreak) {
        if (const std::optional<int> status = debugger.call())
            end(*status, "a semihosted exit");
    } else if (!counters.execute(word) && destination) {
        // It is mip, in which no bit can be written.
        clock.look();
        hart.setReg(destination, pending(~uint64_t(0)));
    }
}

std::optional<Board::Cause>
Board::misalignment(uint32_t word) const
{
    constexpr unsigned LoadReserved = 2;
    const riscv::Operation op = firmware.decode(word)[0];
    if (op.kind != op.Atomic ||
        hart.reg(op.rs1) % (word & 0x1000 ? 8 : 4) == 0)
        return std::nullopt;
    return word >> 27 == LoadReserved ? LoadMisaligned : StoreMisaligned;
}

bool
Board::actsOnHtif()
{
    if (const std::optional<int> status = htif.act())
        end(*status, "an exit through tohost");
    return exitStatus.has_value();
}

uint64_t
Board::lastCycle() const
{
    const std::optional<uint64_t> began = activity.began();
    return began && firmware.measureCycles ? *began + firmware.measureCycles
                                           : Clock::NeverDue;
}

uint64_t
Board::nextInstruction() const
{
    return raisedAt ? 0 : std::min(htif.due(), waiting.due());
}

uint64_t
Board::nextCycle() const
{
    return std::min(lastCycle(), due(hart.takesInterrupts() ? enabled : 0));
}

void
Board::between(std::optional<uint64_t> last_pc)
{
    if (raisedAt)
        activity.answeredInterrupt(*std::exchange(raisedAt, std::nullopt));
    if (const uint64_t now = hart.enabledInterrupts(); now != enabled) {
        for (uint64_t line : Hart::Lines) {
            if (now & ~enabled & line)
                enabledAt[log2Of(line)] = hart.cycles();
        }
        if ((enabled = now) & Hart::TimerInterrupt)
            clock.look();
    }
    if (!exitStatus && hart.retired() >= htif.due())
        actsOnHtif();
    if (!exitStatus && last_pc && waiting.watches(*last_pc))
        waiting.passed(*last_pc);
    if (!exitStatus && hart.retired() >= waiting.due())
        waiting.lookForLoop();
    if (!exitStatus && firmware.measureCycles &&
        hart.cycles() >= lastCycle()) {
        timeIsUp = true;
        exitStatus = 0;
    }
}

void
Board::returning()
{
    unhandled.reset();
    returnedAt = hart.retired() + 1;
    waiting.returning();
}

void
Board::trapped(uint64_t cause, uint64_t pc, uint64_t handler)
{
    const bool is_interrupt = cause >> (firmware.bits - 1) & 1;
    if (actsOnHtif())
        return;
    waiting.trapped(is_interrupt);
    if (!is_interrupt)
        return tookException(cause, pc, handler);
    clock.look();
    const unsigned number = cause & 15;
    raisedAt = std::max(due(uint64_t(1) << number), enabledAt.at(number));
}

void
Board::tookException(uint64_t cause, uint64_t pc, uint64_t handler)
{
    constexpr uint64_t ExitCall = 93, MostRetries = 16;
    const bool has_handler = firmware.memoryAt(handler) && handler != pc,
               is_call = cause == UserCall || cause == MachineCall;
    retries =
        hart.retired() == returnedAt && pc == trappedPc ? retries + 1 : 0;
    trappedPc = pc;
    const bool goes_on = has_handler && retries < MostRetries;
    if (is_call && goes_on)
        return;
    if (is_call && !has_handler && hart.reg(Hart::A7) == ExitCall)
        return end(hart.reg(Hart::A0), "an exit by ecall");

    const std::string what =
        (cause == Illegal ? "illegal instruction " + hex(instructionAt(pc))
         : cause == Breakpoint ? "ebreak"
         : is_call             ? "ecall"
         : cause == LoadMisaligned || cause == StoreMisaligned
             ? "misaligned atomic access"
             : "access that PMP denies") +
        " " + at(pc);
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
    notice("the firmware's handler was given the " + what);
}

} // namespace cryptoguard
