#include "builtin/firmware/bare_metal.hh"

#include "builtin/firmware/privilege.hh"

namespace cryptoguard::builtin
{

namespace
{

/** Takes what the interpreter leaves. Any call may throw Failure. */
class BareMetal final : public Program, private Hart
{
  public:
    /** Flashes the guest's firmware. */
    BareMetal(const FirmwareGuest &guest, Interpreter &cpu, Counting &counting,
              Timekeeper &time)
        : Program(guest, cpu, counting), firmware(guest.firmware), time(time),
          privilege(firmware, cpu), board(firmware, *this)
    {
        for (const Firmware::Memory &memory : firmware.memories) {
            space.mapDirectly(memory.extent, Address(memory.physical));
            longest =
                std::max({longest, memory.readCycles, memory.writeCycles});
        }
        // An instruction may lie in two words, and cm.push has 13 stores.
        longest *= firmware.hasZcmp ? 14 : 3;
        for (const auto &[address, bytes] : firmware.image)
            space.write(address, bytes);
        cpu.runOn(board, privilege.protection);
        cpu.pc = firmware.entry;
    }

    void startCounting() override { board.activity.startCounting(); }
    void keepCounts() override { board.activity.keepCounts(); }
    Figures figures() override { return board.figures(); }
    void finish() override { board.flush(); }
    std::optional<int> exitStatus() const override { return board.exitStatus; }

  private:
    uint64_t pc() const override { return cpu.pc; }
    uint64_t reg(unsigned number) const override
    {
        return cpu.registers[number];
    }
    void setReg(unsigned number, uint64_t value) override
    {
        cpu.registers[number] = value;
    }
    std::string read(uint64_t address, uint64_t size) override
    {
        return space.read(address, size);
    }
    void write(uint64_t address, const std::string &bytes) override
    {
        space.write(address, bytes);
    }
    uint64_t status() const override { return *privilege.read(Mstatus); }
    uint64_t enabledInterrupts() const override { return privilege.mie; }
    bool inUserMode() const override { return privilege.inUserMode(); }
    uint64_t retired() const override { return cpu.instructions; }
    uint64_t cycles() const override { return time.now(); }
    void pause(uint64_t cycles) override { time.pause(cycles); }
    void dependOnTime() override { time.dependOnTime(); }

    void takeTrap(uint64_t cause, uint64_t pc, uint64_t value)
    {
        cpu.stoppedAt.reset();
        privilege.enterHandler(cause, pc, value);
        board.trapped(cause, pc, cpu.pc);
    }

    /** An interrupt that is due is taken first. */
    void setLimit() override
    {
        const uint64_t raised =
            takesInterrupts() ? board.pending(privilege.mie) : 0;
        for (uint64_t line : Lines) {
            if (raised & line) {
                takeTrap(privilege.topBit() | log2Of(line), cpu.pc, 0);
                break;
            }
        }
        cpu.code.stale |= std::exchange(watched, board.waiting.version()) !=
                          board.waiting.version();
        cpu.limit = std::min(nextStop(), std::max(board.nextInstruction(),
                                                  cpu.instructions + 1));
        time.stopBy(board.nextCycle(), longest);
    }

    void paused() override
    {
        board.between(std::exchange(cpu.stoppedAt, std::nullopt));
    }

    void fault(const BadAddress &bad) override
    {
        // What came before it has retired, and only then does it begin.
        if (std::exchange(cpu.pc, bad.pc) != bad.pc ||
            std::exchange(faultedAt, cpu.instructions) != cpu.instructions)
            return paused();
        if (privilege.protection.allows(bad.address, 2, Protection::Execute))
            throw board.cannotFetch(bad.address, cpu.lastPc);
        takeTrap(Board::FetchDenied, bad.pc, bad.address);
    }

    /** An exception's cause, with its mtval. */
    using Exception = std::optional<std::pair<uint64_t, uint64_t>>;

    Exception denial(uint64_t address, unsigned size, bool write) const
    {
        if (privilege.protection.allows(
                address, size, write ? Protection::Write : Protection::Read))
            return std::nullopt;
        return {{write ? Board::StoreDenied : Board::LoadDenied, address}};
    }

    Exception accessDevice(const Operation &op)
    {
        const uint64_t address =
            firmware.narrowed(op.addressIn(cpu.registers.data()));
        if (const Exception denied =
                denial(address, op.accessSize(), op.isStore()))
            return denied;
        const uint64_t read =
            board.access(op.pc, address, op.accessSize(),
                         op.isStore() ? std::optional(cpu.registers[op.rs2])
                                      : std::nullopt);
        cpu.registers[op.rd] = Operation::loaded(op.kind, read);
        time.pause(1);
        return std::nullopt;
    }

    Exception refuseAtomic(const Operation &op)
    {
        const uint64_t address = firmware.narrowed(cpu.registers[op.rs1]);
        if (const auto cause = board.misalignment(op.word))
            return {{*cause, address}};
        if (const Exception denied = denial(address, 4, op.word >> 27 != 2))
            return denied;
        throw board.cannotSwap(address, op.pc);
    }

    Exception manageLine(uint32_t word)
    {
        const uint64_t address =
            firmware.narrowed(cpu.registers[word >> 15 & 31]);
        if (denial(address, 1, false))
            return {{Board::StoreDenied, address}};
        if (const std::optional<Address> physical = cpu.offChipAt(address))
            time.clean(*physical, word >> 20 != 1);
        time.pause(1);
        return std::nullopt;
    }

    Exception execute(const Operation &op)
    {
        constexpr uint32_t ShortEbreak = 0x9002;
        const Exception illegal{{Board::Illegal, op.word}};
        if (op.kind == Operation::UseFloats)
            return illegal;
        if (op.isLoadOrStore() && op.length() == 2 && firmware.hasZcmp &&
            isInZcmp(op.word) &&
            !denial(firmware.narrowed(op.addressIn(cpu.registers.data())),
                    op.accessSize(), op.isStore()))
            throw Failure("segfault",
                          "the stack, " + board.at(op.pc) +
                              ", lies in no memory that it can use");
        if (op.isLoadOrStore())
            return accessDevice(op);
        if (op.kind == Operation::Atomic)
            return refuseAtomic(op);
        if (board.claims(op.pc, op.word)) {
            board.execute(op.pc, op.word);
            return std::nullopt;
        }
        if (op.word == Ecall)
            return {{inUserMode() ? Board::UserCall : Board::MachineCall, 0}};
        if (op.word == Board::Ebreak || op.word == ShortEbreak)
            return {{Board::Breakpoint, op.pc}};
        if (Board::managesLine(op.word) && !inUserMode())
            return manageLine(op.word);
        if (op.word == Board::Mret && !inUserMode()) {
            board.returning();
            privilege.leaveHandler();
            return std::nullopt;
        }
        return privilege.executeCsr(op) ? std::nullopt : illegal;
    }

    void trap(uint32_t word) override
    {
        if (!executePseudoInstruction(word, board.exitStatus)) {
            // It has not retired until it is done, and never does if it traps.
            cpu.instructions--;
            const Operation op = *cpu.trapped;
            if (const Exception exception = execute(op))
                return takeTrap(exception->first, op.pc, exception->second);
            cpu.instructions++;
        }
        paused();
    }

    const Firmware &firmware;
    Timekeeper &time;
    Privilege privilege;
    Board board;
    /** The most cycles of an instruction that misses in no cache. */
    uint64_t longest = 1;
    /** The version of what the board watches that the code was built with. */
    size_t watched = 0;
    uint64_t faultedAt = 0;
};

} // anonymous namespace

std::unique_ptr<Program>
FirmwareGuest::load(Interpreter &cpu, Counting &counting,
                    Timekeeper *time) const
{
    require(time, "firmware runs only on the batched host");
    return std::make_unique<BareMetal>(*this, cpu, counting, *time);
}

} // namespace cryptoguard::builtin
