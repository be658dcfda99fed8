#include "builtin/firmware/bare_metal.hh"

namespace cryptoguard::builtin
{

namespace
{

enum Csr : unsigned
{
    Fflags = 1,
    Fcsr = 3,
    Mstatus = 0x300,
    Misa,
    Mie = 0x304,
    Mtvec,
    Mstatush = 0x310,
    Mscratch = 0x340,
    Mepc,
    Mcause,
    Mtval,
    Mip
};

constexpr uint32_t ShortEbreak = 0x9002;
/** In mstatus: the mode before a trap, and the place of the FS field. */
constexpr uint64_t FromMachineMode = 3 << 11, FloatStateAt = 13;
constexpr uint64_t ExternalInterrupt = 1 << 11;

constexpr uint64_t
extensions(std::string_view letters)
{
    uint64_t bits = 0;
    for (char letter : letters)
        bits |= 1 << (letter - 'A');
    return bits;
}

/** The CSRs, exceptions and interrupts. Any call may throw Failure. */
class BareMetal final : public Program, private Hart
{
  public:
    /** Flashes the guest's firmware. */
    BareMetal(const FirmwareGuest &guest, Interpreter &cpu, Counting &counting)
        : Program(guest, cpu, counting), firmware(guest.firmware),
          board(firmware, *this)
    {
        for (const Firmware::Memory &memory : firmware.memories)
            space.mapDirectly(memory.extent);
        for (const auto &[address, bytes] : firmware.image)
            space.write(address, bytes);
        cpu.runOn(board);
        cpu.pc = firmware.entry;
    }

    Failure segfault(const BadAddress &bad) const override
    {
        return board.cannotFetch(bad.address, cpu.lastPc);
    }
    void finish() override { board.flush(); }
    std::optional<int> exitStatus() const override { return board.exitStatus; }

  private:
    /** The bits of mstatus. */
    static constexpr uint64_t Enabled = 1 << 3, WasEnabled = 1 << 7;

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
    uint64_t retired() const override { return cpu.instructions; }
    uint64_t enabledInterrupts() const override { return mie; }
    bool takesInterrupts() const override { return mstatus & Enabled; }

    void enterHandler(uint64_t cause, uint64_t pc, uint64_t value)
    {
        mepc = pc;
        mcause = cause;
        mtval = value;
        mstatus = mstatus & Enabled ? WasEnabled : 0;
        const bool vectored = mtvec & 1 && cause & topBit();
        cpu.pc = firmware.narrowed((mtvec & ~3) + (vectored ? 4 * cause : 0));
        cpu.reserved.reset();
    }

    /** An interrupt that is due is taken first. */
    uint64_t nextStop() override
    {
        uint64_t stop = Program::nextStop();
        if (takesInterrupts()) {
            if (const uint64_t due = board.pending() & mie)
                enterHandler(topBit() | log2Of(due), cpu.pc, 0);
            else
                stop = std::min(stop, board.due(mie));
        }
        if (cpu.instructions >= board.watchFrom())
            board.watch(cpu.pc);
        return std::min(stop,
                        std::max(board.watchFrom(), cpu.instructions + 1));
    }

    std::optional<uint64_t> readCsr(unsigned number) const
    {
        switch (number) {
        case Mstatus:
            return mstatus | FromMachineMode | cpu.floatState << FloatStateAt |
                   (cpu.floatState == Interpreter::FloatsDirty ? topBit() : 0);
        case Misa:
            return topBit() >> (firmware.bits == 32) | extensions("IMAFDC");
        case Mie:
            return mie;
        case Mtvec:
            return mtvec;
        case Mscratch:
            return mscratch;
        case Mepc:
            return mepc;
        case Mcause:
            return mcause;
        case Mtval:
            return mtval;
        case Mip:
            return board.pending();
        default:
            if (number == Mstatush && firmware.bits == 32)
                return 0;
            return std::nullopt;
        }
    }

    void writeCsr(unsigned number, uint64_t value)
    {
        switch (number) {
        case Mstatus:
            mstatus = value & (Enabled | WasEnabled);
            cpu.floatState = value >> FloatStateAt & 3;
            break;
        case Mie:
            mie = value &
                  (SoftwareInterrupt | TimerInterrupt | ExternalInterrupt);
            break;
        case Mtvec:
            mtvec = value & 2 ? mtvec : value;
            break;
        case Mscratch:
            mscratch = value;
            break;
        case Mepc:
            mepc = value & ~1;
            break;
        case Mcause:
            mcause = value;
            break;
        case Mtval:
            mtval = value;
        }
    }

    /** This and the next return false if it is no instruction. */
    bool executeCsr(const Operation &op)
    {
        const CsrAccess csr(op.word);
        if (csr.number >= Fflags && csr.number <= Fcsr) {
            if (cpu.floatState == Interpreter::FloatsOff)
                return false;
            cpu.floatState =
                csr.writes ? Interpreter::FloatsDirty : cpu.floatState;
            return cpu.executeCsr(op);
        }
        const std::optional<uint64_t> old = readCsr(csr.number);
        if (!old)
            return false;
        const uint64_t given =
            firmware.narrowed(cpu.registers[op.rs1] + op.immediate);
        if (csr.writes)
            writeCsr(csr.number, csr.written(*old, given));
        cpu.registers[op.rd] = firmware.widened(*old);
        return true;
    }

    bool execute(const Operation &op, uint64_t pc)
    {
        if (board.execute(pc, op.word))
            return true;
        if (op.usesFloats() && cpu.floatState == Interpreter::FloatsOff)
            return false;
        if (op.kind == Operation::Csr)
            return executeCsr(op);
        if (op.isLoadOrStore()) {
            const uint64_t read = board.access(
                pc, firmware.narrowed(op.addressIn(cpu.registers.data())),
                op.accessSize(),
                op.isStore() ? std::optional(cpu.registers[op.rs2])
                             : std::nullopt);
            cpu.registers[op.rd] = Operation::loaded(op.kind, read);
        } else if (op.kind == Operation::Jal) {
            board.idle(pc);
            cpu.pc = pc + op.immediate;
        } else if (op.word == Board::Mret) {
            mstatus = WasEnabled | (mstatus & WasEnabled ? Enabled : 0);
            cpu.pc = mepc;
        } else {
            return false;
        }
        return true;
    }

    void trap(uint32_t word) override
    {
        if (executePseudoInstruction(word, board.exitStatus))
            return;
        // It has not retired until it is done, and never does if it traps.
        cpu.instructions--;
        const uint64_t pc = cpu.lastPc;
        if (execute(firmware.bits == 32 ? decodeRv32(word) : decode(word),
                    pc)) {
            cpu.instructions++;
            return;
        }
        if (word == Ecall)
            enterHandler(Board::Ecall, pc, 0);
        else if (word == Board::Ebreak || word == ShortEbreak)
            enterHandler(Board::Breakpoint, pc, pc);
        else
            enterHandler(Board::Illegal, pc, word);
        board.trapped(mcause, pc, cpu.pc);
    }

    uint64_t topBit() const { return uint64_t(1) << (firmware.bits - 1); }

    const Firmware &firmware;
    Board board;
    uint64_t mstatus = 0, mie = 0, mtvec = 0, mscratch = 0, mepc = 0,
             mcause = 0, mtval = 0;
};

} // anonymous namespace

std::unique_ptr<Program>
FirmwareGuest::load(Interpreter &cpu, Counting &counting) const
{
    return std::make_unique<BareMetal>(*this, cpu, counting);
}

} // namespace cryptoguard::builtin
