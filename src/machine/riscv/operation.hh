#ifndef __MACHINE_RISCV_OPERATION_HH__
#define __MACHINE_RISCV_OPERATION_HH__

#include <cstdint>
#include <vector>

#include "machine/riscv/extensions.hh"

// clang-format off
/**
 * RV64IM's arithmetic: opcode, function fields, name, and the result for
 * operands a and b. An immediate form is the same with another b.
 */
#define CRYPTOGUARD_ARITHMETIC(X)                                             \
    X(0x33, 0x00, 0, Add, a + b)                                              \
    X(0x33, 0x20, 0, Sub, a - b)                                              \
    X(0x33, 0x00, 1, Sll, a << b % 64)                                        \
    X(0x33, 0x00, 2, Slt, int64_t(a) < int64_t(b))                            \
    X(0x33, 0x00, 3, Sltu, a < b)                                             \
    X(0x33, 0x00, 4, Xor, a ^ b)                                              \
    X(0x33, 0x00, 5, Srl, a >> b % 64)                                        \
    X(0x33, 0x20, 5, Sra, int64_t(a) >> b % 64)                               \
    X(0x33, 0x00, 6, Or, a | b)                                               \
    X(0x33, 0x00, 7, And, a & b)                                              \
    X(0x33, 0x01, 0, Mul, a * b)                                              \
    X(0x33, 0x01, 1, Mulh, __int128(int64_t(a)) * int64_t(b) >> 64)           \
    X(0x33, 0x01, 2, Mulhsu, __int128(int64_t(a)) * b >> 64)                  \
    X(0x33, 0x01, 3, Mulhu, __uint128_t(a) * b >> 64)                         \
    X(0x33, 0x01, 4, Div, quotient<int64_t>(a, b))                            \
    X(0x33, 0x01, 5, Divu, quotient<uint64_t>(a, b))                          \
    X(0x33, 0x01, 6, Rem, a - b * quotient<int64_t>(a, b))                    \
    X(0x33, 0x01, 7, Remu, a - b * quotient<uint64_t>(a, b))                  \
    X(0x3b, 0x00, 0, Addw, int32_t(a + b))                                    \
    X(0x3b, 0x20, 0, Subw, int32_t(a - b))                                    \
    X(0x3b, 0x00, 1, Sllw, int32_t(a << b % 32))                              \
    X(0x3b, 0x00, 5, Srlw, int32_t(uint32_t(a) >> b % 32))                    \
    X(0x3b, 0x20, 5, Sraw, int32_t(a) >> b % 32)                              \
    X(0x3b, 0x01, 0, Mulw, int32_t(a * b))                                    \
    X(0x3b, 0x01, 4, Divw, quotient<int32_t>(a, b))                           \
    X(0x3b, 0x01, 5, Divuw, int32_t(quotient<uint32_t>(a, b)))                \
    X(0x3b, 0x01, 6, Remw, int32_t(a - b * quotient<int32_t>(a, b)))          \
    X(0x3b, 0x01, 7, Remuw, int32_t(a - b * quotient<uint32_t>(a, b)))

/** Function field, name, and when the branch is taken. */
#define CRYPTOGUARD_BRANCHES(X)                                               \
    X(0, Beq, a == b)                                                         \
    X(1, Bne, a != b)                                                         \
    X(4, Blt, int64_t(a) < int64_t(b))                                        \
    X(5, Bge, int64_t(a) >= int64_t(b))                                       \
    X(6, Bltu, a < b)                                                         \
    X(7, Bgeu, a >= b)

/** Name, what lies in memory, and the bits to set above it. */
#define CRYPTOGUARD_LOADS(X)                                                  \
    X(Lb, int8_t, 0) X(Lh, int16_t, 0) X(Lw, int32_t, 0) X(Ld, int64_t, 0)    \
    X(Lbu, uint8_t, 0) X(Lhu, uint16_t, 0) X(Lwu, uint32_t, 0)                \
    X(Flw, uint32_t, NanBox)

#define CRYPTOGUARD_STORES(X)                                                 \
    X(Sb, uint8_t) X(Sh, uint16_t) X(Sw, uint32_t) X(Sd, uint64_t)

/**
 * The last four are no instructions: the fetch of another line, firmware's
 * check that floating point is on, a stop after the instruction that follows,
 * and the end of a block. Trap is any that an interpreter leaves to its caller.
 */
#define CRYPTOGUARD_OTHERS(X)                                                 \
    X(Auipc) X(Jal) X(Jalr) X(Extension) X(Float) X(Csr) X(Atomic) X(Fence)   \
    X(Trap) X(Fetch) X(UseFloats) X(Stop) X(Next)
// clang-format on

namespace cryptoguard::riscv
{

/** The high half of a register that holds a float. */
constexpr uint64_t NanBox = ~uint64_t(0) << 32;

/** RISC-V's, which has an answer for every divisor. */
template <typename T>
constexpr T
quotient(T a, T b)
{
    const bool negates = T(-1) < 0 && b == T(-1);
    return !b ? T(-1) : negates ? T(-uint64_t(a)) : a / b;
}

// Of an instruction of OP-FP.

constexpr bool
writesInteger(uint32_t word)
{
    return word >> 27 == 0x14 || word >> 27 == 0x18 || word >> 27 == 0x1c;
}

constexpr bool
readsInteger(uint32_t word)
{
    return word >> 27 == 0x1a || word >> 27 == 0x1e;
}

constexpr bool
hasSecondOperand(uint32_t word)
{
    return word >> 27 < 0x08 || word >> 27 == 0x14;
}

/**
 * Executes one kind of instruction of F or D. It returns false if the word is
 * no instruction, or has no rounding mode.
 */
using FloatResult = bool(uint32_t &fcsr, uint32_t word, uint64_t a, uint64_t b,
                         uint64_t c, uint64_t &result);

/** A decoded instruction, or a part of one of Zcmp's. */
struct Operation
{
    enum Kind : uint8_t
    {
#define CRYPTOGUARD_FOURTH(opcode, high, low, name, ...) name,
#define CRYPTOGUARD_SECOND(function, name, ...) name,
#define CRYPTOGUARD_FIRST(name, ...) name,
        // clang-format off
        CRYPTOGUARD_ARITHMETIC(CRYPTOGUARD_FOURTH)
        CRYPTOGUARD_BRANCHES(CRYPTOGUARD_SECOND)
        CRYPTOGUARD_LOADS(CRYPTOGUARD_FIRST)
        CRYPTOGUARD_STORES(CRYPTOGUARD_FIRST)
        CRYPTOGUARD_OTHERS(CRYPTOGUARD_FIRST)
        // clang-format on
    };

    /** The floating-point registers follow x31, and then one for x0's writes.
     */
    static constexpr uint8_t F0 = 32, Nowhere = 64, Registers = 65;

    Kind kind = Trap;
    uint8_t rd = Nowhere, rs1 = 0, rs2 = 0;
    /**
     * For a fused multiplication, its third register. For a Fetch, the cycles
     * of a word if it is on chip; for UseFloats, whether they may change.
     */
    int32_t immediate = 0;

    /** From the start of its block, and with its own fetch and access. */
    uint8_t instructions = 0, cachedFetches = 0;
    uint16_t cycles = 0;
    uint32_t word = 0;
    uint64_t pc = 0;
    union {
        /** Of a branch or a jump, once it has been taken. */
        mutable const Operation *target = nullptr;
        /** Of a Fetch. */
        uint64_t physical;
        BitResult *result;
        /** Of a Float, once a simulator has chosen it. */
        FloatResult *floatResult;
    };

    /** What a load of that kind puts in its register, from the low bytes. */
    static constexpr uint64_t loaded(Kind kind, uint64_t bytes)
    {
#define CRYPTOGUARD_EXTEND(name, T, above)                                    \
    if (kind == name)                                                         \
        return uint64_t(T(bytes)) | above;
        CRYPTOGUARD_LOADS(CRYPTOGUARD_EXTEND)
        return 0;
    }
    /** Of a load, a store or an indirect jump. */
    uint64_t addressIn(const uint64_t *registers) const
    {
        return registers[rs1] + immediate;
    }

    unsigned length() const { return (word & 3) == 3 ? 4 : 2; }
    uint64_t nextPc() const { return pc + length(); }
    bool isBranch() const { return kind >= Beq && kind <= Bgeu; }
    bool isStore() const { return kind >= Sb && kind <= Sd; }
    bool isLoadOrStore() const { return kind >= Lb && kind <= Sd; }
    unsigned accessSize() const
    {
        return kind == Flw ? 4 : 1 << (kind - (kind >= Sb ? Sb : Lb)) % 4;
    }
    /** Whether it is an atomic that orders nothing, and gives no value. */
    bool isRelaxed() const
    {
        return kind == Atomic && rd == Nowhere && !(word >> 25 & 3) &&
               word >> 28 != 1;
    }
    bool changesFloats() const
    {
        return kind == Float || (rd >= F0 && rd != Nowhere);
    }
    bool usesFloats() const { return changesFloats() || rs2 >= F0; }
    bool endsBlock() const
    {
        return kind == Jal || kind == Jalr || kind == Trap;
    }
};

/** Of RV64GC and what extensions.hh lists. Any other is a Trap. */
Operation decode(uint32_t word);
/** The same of RV32, whose registers are kept with their signs extended. */
Operation decodeRv32(uint32_t word);

/** Whether Zcmp would take it for its own. Zcd has c.fsdsp there. */
constexpr bool
isInZcmp(uint32_t word)
{
    return (word & 0xe003) == 0xa002;
}
/** Its parts, in their order. It is one Trap if it is no instruction. */
std::vector<Operation> decodeZcmp(uint32_t word, unsigned bits);

} // namespace cryptoguard::riscv

#endif // __MACHINE_RISCV_OPERATION_HH__
