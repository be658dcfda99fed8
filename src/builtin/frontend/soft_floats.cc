#include "builtin/frontend/soft_floats.hh"

#include <unicorn/unicorn.h>

#include "builtin/failure.hh"
#include "builtin/frontend/operation.hh"

namespace cryptoguard::builtin
{

namespace
{

/** There is room for every word that has these registers. */
constexpr uint64_t CodeAt = 0x1000, CodeBytes = 1 << 20;
constexpr unsigned First = 1, Second = 2, Third = 3, Destination = 4;
constexpr uint32_t Ecall = 0x73, FirstEcallCause = 8, LastEcallCause = 11;

void
check(uc_err error)
{
    if (error != UC_ERR_OK)
        throw Failure("error",
                      std::string("Unicorn failed: ") + uc_strerror(error));
}

uc_engine *
openEngine()
{
    uc_engine *uc;
    check(uc_open(UC_ARCH_RISCV, UC_MODE_RISCV64, &uc));
    return uc;
}

void
onTrap(uc_engine *uc, uint32_t cause, void *kept)
{
    *static_cast<uint32_t *>(kept) = cause;
    uc_emu_stop(uc);
}

uint32_t
withRegister(uint32_t word, unsigned place, unsigned number)
{
    return (word & ~(31u << place)) | number << place;
}

} // anonymous namespace

SoftFloats::SoftFloats()
    : engine(openEngine(), [](uc_engine *uc) { uc_close(uc); })
{
    uc_engine *uc = engine.get();
    check(uc_ctl_set_tcg_buffer_size(uc, uint32_t(16 << 20)));
    // With an empty set of exit addresses, only the hook ends a run.
    check(uc_ctl_exits_enable(uc));
    check(uc_mem_map(uc, CodeAt, CodeBytes, UC_PROT_ALL));
    uc_hook hook;
    check(uc_hook_add(uc, &hook, UC_HOOK_INTR,
                      reinterpret_cast<void *>(&onTrap), &cause, 1, 0));
    // Floating point traps until mstatus.FS is set.
    set(UC_RISCV_REG_MSTATUS, 3 << 13);
}

void
SoftFloats::set(int reg, uint64_t value)
{
    check(uc_reg_write(engine.get(), reg, &value));
}

uint64_t
SoftFloats::get(int reg) const
{
    uint64_t value = 0;
    check(uc_reg_read(engine.get(), reg, &value));
    return value;
}

uint64_t
SoftFloats::addressOf(uint32_t word)
{
    const auto [entry, is_new] =
        addresses.emplace(word, CodeAt + 8 * addresses.size());
    if (is_new) {
        const uint32_t code[] = {word, Ecall};
        check(uc_mem_write(engine.get(), entry->second, code, sizeof code));
    }
    return entry->second;
}

std::optional<uint64_t>
SoftFloats::execute(uint32_t word, FloatOperands in, uint32_t &fcsr)
{
    const bool fused = (word & 0x7f) != 0x53;
    const bool single = !bitsOf(word, 26, 25);
    const bool reads_single = single != (!fused && word >> 27 == 0x08);
    word = withRegister(withRegister(word, 7, Destination), 15, First);
    if (fused || hasSecondOperand(word))
        word = withRegister(word, 20, Second);
    if (fused)
        word = withRegister(word, 27, Third);

    // Unicorn's QEMU neither checks a float's box, nor always makes one.
    auto checked = [&](uint64_t bits) {
        return reads_single && bits < NanBox ? NanBox | 0x7fc00000 : bits;
    };
    set(UC_RISCV_REG_X0 + First, in.a);
    set(UC_RISCV_REG_F0 + First, checked(in.a));
    set(UC_RISCV_REG_F0 + Second, checked(in.b));
    set(UC_RISCV_REG_F0 + Third, checked(in.c));
    set(UC_RISCV_REG_FCSR, fcsr);
    cause = 0;
    uc_emu_start(engine.get(), addressOf(word), 0, 0, 0);
    if (cause < FirstEcallCause || cause > LastEcallCause)
        return std::nullopt;

    fcsr = get(UC_RISCV_REG_FCSR);
    if (fused || !writesInteger(word))
        return get(UC_RISCV_REG_F0 + Destination) | (single ? NanBox : 0);
    return get(UC_RISCV_REG_X0 + Destination);
}

} // namespace cryptoguard::builtin
