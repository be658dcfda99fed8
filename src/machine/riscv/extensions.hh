#ifndef __MACHINE_RISCV_EXTENSIONS_HH__
#define __MACHINE_RISCV_EXTENSIONS_HH__

#include <cstdint>
#include <string>

namespace cryptoguard::riscv
{

constexpr uint32_t
bitsOf(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((1u << (high - low + 1)) - 1);
}

// Zba, Zbb, Zbc, Zbs, Zbkb, Zicond and Zcb.

/** Whether it is Zcb's c.lbu, c.lhu, c.lh, c.sb or c.sh. */
constexpr bool
isShortByteAccess(uint32_t word)
{
    return (word & 0xf003) == 0x8000;
}

using BitResult = uint64_t(uint64_t a, uint64_t b);

struct BitInstruction
{
    uint32_t mask, bits;
    BitResult *result;
    /** Whether b is the instruction's shift amount. */
    bool immediate = false;
};

/** Null if it is none of their arithmetic. */
const BitInstruction *findBitInstruction(uint32_t word);
/** Null unless RV32 has it, and needs more than the low half of RV64's result.
 */
const BitInstruction *findRv32Instruction(uint32_t word);

/** The extension that an unknown instruction belongs to, if that is plain. */
std::string extensionOf(uint32_t word);

} // namespace cryptoguard::riscv

#endif // __MACHINE_RISCV_EXTENSIONS_HH__
