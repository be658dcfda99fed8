#include "builtin/firmware/privilege.hh"

namespace cryptoguard::builtin
{

namespace
{

enum Csr : unsigned
{
    Fflags = 1,
    Fcsr = 3,
    Misa = 0x301,
    Mtvec = 0x305,
    Mstatush = 0x310,
    Mscratch = 0x340,
    Mepc,
    Mcause,
    Mtval
};

/** In mstatus: MPIE, MPP, MPRV, and the place of the FS field. */
constexpr uint64_t WasEnabled = 1 << 7, FromMachineMode = 3 << 11,
                   ActsAsBefore = 1 << 17, FloatStateAt = 13;

constexpr uint64_t
extensions(std::string_view letters)
{
    uint64_t bits = 0;
    for (char letter : letters)
        bits |= 1 << (letter - 'A');
    return bits;
}

} // anonymous namespace

void
Privilege::setMode(bool user)
{
    cpu.code.setUserMode(protection.codeIsUsers = user);
    const bool data =
        user || (mstatus & ActsAsBefore && !(mstatus & FromMachineMode));
    // Machine mode may do all that user mode may.
    if (!std::exchange(protection.dataIsUsers, data) && data)
        cpu.forgetRights();
}

void
Privilege::enterHandler(uint64_t cause, uint64_t pc, uint64_t value)
{
    mepc = pc;
    mcause = cause;
    mtval = value;
    mstatus = (mstatus & (ActsAsBefore | Hart::TrapsWaits)) |
              (mstatus & Hart::Enabled ? WasEnabled : 0) |
              (inUserMode() ? 0 : FromMachineMode);
    setMode(false);
    const bool vectored = mtvec & 1 && cause & topBit();
    cpu.pc = firmware.narrowed((mtvec & ~3) + (vectored ? 4 * cause : 0));
    cpu.reserved.reset();
}

void
Privilege::leaveHandler()
{
    const bool user = !(mstatus & FromMachineMode);
    mstatus = (mstatus & ((user ? 0 : ActsAsBefore) | Hart::TrapsWaits)) |
              (mstatus & WasEnabled ? Hart::Enabled : 0) | WasEnabled;
    setMode(user);
    cpu.pc = mepc;
}

std::optional<uint64_t>
Privilege::read(unsigned csr) const
{
    // On RV64, UXL says that user mode has 64 bits too.
    const uint64_t user_bits = firmware.bits == 64 ? uint64_t(2) << 32 : 0;
    switch (csr) {
    case Hart::Mstatus:
        return mstatus | user_bits | cpu.floatState << FloatStateAt |
               (cpu.floatState == Interpreter::FloatsDirty ? topBit() : 0);
    case Misa:
        return topBit() >> (firmware.bits == 32) | extensions("IMAFDCU");
    case Hart::Mie:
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
    default:
        if (csr == Mstatush && firmware.bits == 32)
            return 0;
        return protection.read(csr);
    }
}

void
Privilege::write(unsigned csr, uint64_t value)
{
    switch (csr) {
    case Hart::Mstatus: {
        // MPP stays as it is if it is given a mode that the core lacks.
        const uint64_t mode = value & FromMachineMode;
        const bool exists = !mode || mode == FromMachineMode;
        mstatus = (exists ? mode : mstatus & FromMachineMode) |
                  (value & (Hart::Enabled | WasEnabled | ActsAsBefore |
                            Hart::TrapsWaits));
        cpu.floatState = value >> FloatStateAt & 3;
        setMode(false);
        break;
    }
    case Hart::Mie:
        mie = value & (Hart::SoftwareInterrupt | Hart::TimerInterrupt |
                       Hart::ExternalInterrupt);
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
        break;
    default:
        if (protection.read(csr).value_or(value) == value)
            return;
        protection.write(csr, value);
        cpu.forgetRights();
        cpu.code.stale = true;
    }
}

bool
Privilege::executeCsr(const Operation &trapped)
{
    const Operation op = decode(trapped.word);
    const CsrAccess csr(op.word);
    if (op.kind != Operation::Csr)
        return false;
    if (csr.number >= Fflags && csr.number <= Fcsr) {
        if (cpu.floatState == Interpreter::FloatsOff)
            return false;
        cpu.floatState =
            csr.writes ? Interpreter::FloatsDirty : cpu.floatState;
        return cpu.executeCsr(op);
    }
    const std::optional<uint64_t> old = read(csr.number);
    if (!old || inUserMode())
        return false;
    const uint64_t given =
        firmware.narrowed(cpu.registers[op.rs1] + op.immediate);
    if (csr.writes)
        write(csr.number, csr.written(*old, given));
    cpu.registers[op.rd] = firmware.widened(*old);
    return true;
}

} // namespace cryptoguard::builtin
