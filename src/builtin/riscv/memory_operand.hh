#ifndef __BUILTIN_RISCV_MEMORY_OPERAND_HH__
#define __BUILTIN_RISCV_MEMORY_OPERAND_HH__

#include <cstdint>

namespace cryptoguard::builtin
{

/** Where a load or a store of RV64GC or Zcb reaches memory. */
struct MemoryOperand
{
    enum Kind : uint8_t
    {
        None,
        Load,
        Store
    };

    Kind kind = None;
    uint8_t base = 0;
    uint8_t size = 0;
    int32_t offset = 0;
};

constexpr uint32_t
bitsOf(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((1u << (high - low + 1)) - 1);
}

/** Whether it is Zcb's c.lbu, c.lhu, c.lh, c.sb or c.sh. */
constexpr bool
isShortByteAccess(uint32_t word)
{
    return (word & 0xf003) == 0x8000;
}

inline MemoryOperand
compressedOperand(uint32_t word, bool rv32 = false)
{
    if (isShortByteAccess(word)) {
        const bool half = word & 0x400;
        return {word & 0x800 ? MemoryOperand::Store : MemoryOperand::Load,
                uint8_t(8 + bitsOf(word, 9, 7)), uint8_t(1 + half),
                int32_t(bitsOf(word, 5, 5) << 1 |
                        (half ? 0 : bitsOf(word, 6, 6)))};
    }
    // Quadrants 0 and 2 have the rest, at each function but 0 and 4.
    const unsigned function = bitsOf(word, 15, 13);
    if (word & 1 || function % 4 == 0)
        return {};
    const bool store = function > 4,
               single = function % 4 == 2 || (rv32 && function % 4 == 3);
    unsigned base = 2, offset;
    if (!(word & 2)) {
        base = 8 + bitsOf(word, 9, 7);
        offset = bitsOf(word, 12, 10) << 3 | bitsOf(word, 5, 5) << 6 |
                 bitsOf(word, 6, 6) << (single ? 2 : 7);
    } else if (store) {
        offset = single ? bitsOf(word, 12, 9) << 2 | bitsOf(word, 8, 7) << 6
                        : bitsOf(word, 12, 10) << 3 | bitsOf(word, 9, 7) << 6;
    } else {
        offset = bitsOf(word, 12, 12) << 5 |
                 (single ? bitsOf(word, 6, 4) << 2 | bitsOf(word, 3, 2) << 6
                         : bitsOf(word, 6, 5) << 3 | bitsOf(word, 4, 2) << 6);
    }
    return {store ? MemoryOperand::Store : MemoryOperand::Load, uint8_t(base),
            uint8_t(single ? 4 : 8), int32_t(offset)};
}

inline MemoryOperand
memoryOperand(uint32_t word)
{
    if ((word & 3) != 3)
        return compressedOperand(word);
    const uint8_t base = bitsOf(word, 19, 15),
                  size = 1 << bitsOf(word, 13, 12);
    // Vectors and half floats share the opcodes of floats and doubles.
    if ((word & 0x5f) == 0x07 && (word & 0x6000) != 0x2000)
        return {};
    switch (word & 0x7f) {
    case 0x03: // LOAD
    case 0x07: // LOAD-FP
        return {MemoryOperand::Load, base, size, int32_t(word) >> 20};
    case 0x23: // STORE
    case 0x27: // STORE-FP
        return {MemoryOperand::Store, base, size,
                (int32_t(word) >> 25) * 32 + int32_t(bitsOf(word, 11, 7))};
    default:
        return {};
    }
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_MEMORY_OPERAND_HH__
