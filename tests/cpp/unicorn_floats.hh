#ifndef __TESTS_UNICORN_FLOATS_HH__
#define __TESTS_UNICORN_FLOATS_HH__

#include <unicorn/unicorn.h>

#include <unordered_map>

#include "builtin/riscv/floats.hh"
#include "machine/riscv/operation.hh"

namespace cryptoguard::builtin
{

/** Executes one instruction of F or D at a time on Unicorn, which is QEMU. */
class UnicornFloats
{
  public:
    UnicornFloats()
    {
        uc_open(UC_ARCH_RISCV, UC_MODE_RISCV64, &uc);
        // With an empty set of exit addresses, only the hook ends a run.
        uc_ctl_exits_enable(uc);
        uc_mem_map(uc, CodeAt, 1 << 20, UC_PROT_ALL);
        uc_hook hook;
        uc_hook_add(uc, &hook, UC_HOOK_INTR, reinterpret_cast<void *>(&onTrap),
                    &cause, 1, 0);
        // Floating point traps until mstatus.FS is set.
        set(UC_RISCV_REG_MSTATUS, 3 << 13);
    }
    ~UnicornFloats() { uc_close(uc); }

    /** Nothing, if it traps. */
    std::optional<uint64_t> execute(uint32_t word, FloatOperands in,
                                    uint32_t &fcsr)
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
        uc_emu_start(uc, addressOf(word), 0, 0, 0);
        if (cause < FirstEcallCause || cause > LastEcallCause)
            return std::nullopt;

        fcsr = get(UC_RISCV_REG_FCSR);
        if (fused || !writesInteger(word))
            return get(UC_RISCV_REG_F0 + Destination) | (single ? NanBox : 0);
        return get(UC_RISCV_REG_X0 + Destination);
    }

  private:
    static constexpr uint64_t CodeAt = 0x1000;
    static constexpr unsigned First = 1, Second = 2, Third = 3,
                              Destination = 4;
    static constexpr uint32_t Ecall = 0x73, FirstEcallCause = 8,
                              LastEcallCause = 11;

    static void onTrap(uc_engine *uc, uint32_t cause, void *kept)
    {
        *static_cast<uint32_t *>(kept) = cause;
        uc_emu_stop(uc);
    }
    static uint32_t withRegister(uint32_t word, unsigned place,
                                 unsigned number)
    {
        return (word & ~(31u << place)) | number << place;
    }

    void set(int reg, uint64_t value) { uc_reg_write(uc, reg, &value); }
    uint64_t get(int reg) const
    {
        uint64_t value = 0;
        uc_reg_read(uc, reg, &value);
        return value;
    }

    /** Each instruction keeps its place, and so its translation. */
    uint64_t addressOf(uint32_t word)
    {
        const auto [entry, is_new] =
            addresses.emplace(word, CodeAt + 8 * addresses.size());
        const uint32_t code[] = {word, Ecall};
        if (is_new)
            uc_mem_write(uc, entry->second, code, sizeof code);
        return entry->second;
    }

    uc_engine *uc;
    std::unordered_map<uint32_t, uint64_t> addresses;
    uint32_t cause = 0;
};

} // namespace cryptoguard::builtin

#endif // __TESTS_UNICORN_FLOATS_HH__
