#include "machine/riscv/operation.hh"

#include <array>

namespace cryptoguard::riscv
{

namespace
{

using Kind = Operation::Kind;
using O = Operation;

Operation
make(Kind kind, unsigned rd, unsigned rs1, unsigned rs2, int32_t immediate = 0)
{
    Operation op;
    op.kind = kind;
    op.rd = rd ? rd : O::Nowhere;
    op.rs1 = rs1;
    op.rs2 = rs2;
    op.immediate = immediate;
    return op;
}

/** A bit as the sign of an immediate, at its place there. */
constexpr int32_t
signAt(uint32_t word, unsigned bit, unsigned place)
{
    return bitsOf(word, bit, bit) ? -(1 << place) : 0;
}

Kind
arithmetic(unsigned opcode, unsigned high, unsigned low)
{
#define CRYPTOGUARD_MATCH(own_opcode, own_high, own_low, name, ...)           \
    if (opcode == own_opcode && high == own_high && low == own_low)           \
        return O::name;
    CRYPTOGUARD_ARITHMETIC(CRYPTOGUARD_MATCH)
    return O::Trap;
}

/** @param function The log of its size, plus 4 for a load with no sign. */
Operation
transfer(bool store, bool floats, unsigned function, unsigned data,
         unsigned base, int32_t offset)
{
    // Vectors and half floats share the opcodes of floats and doubles.
    if (floats ? function / 2 != 1 : function > (store ? 3 : 6))
        return {};
    data += floats ? O::F0 : 0;
    if (store)
        return make(Kind(O::Sb + function), 0, base, data, offset);
    return make(floats && function == 2 ? O::Flw : Kind(O::Lb + function),
                data, base, 0, offset);
}

/** Quadrants 0 and 2 have one at each function but 0 and 4. */
bool
isShortTransfer(uint32_t word)
{
    return isShortByteAccess(word) || (!(word & 1) && bitsOf(word, 14, 13));
}

Operation
shortTransfer(uint32_t word, bool rv32)
{
    auto at = [word](unsigned high, unsigned low, unsigned place) {
        return int32_t(bitsOf(word, high, low) << place);
    };
    const unsigned base = 8 + at(9, 7, 0), data = 8 + at(4, 2, 0);
    if (isShortByteAccess(word)) {
        const bool store = word & 0x800, half = word & 0x400,
                   is_signed = half && word & 0x40;
        if (store && is_signed)
            return {};
        return transfer(store, false, half + (store || is_signed ? 0 : 4),
                        data, base, at(5, 5, 1) | (half ? 0 : at(6, 6, 0)));
    }
    const unsigned type = at(14, 13, 0);
    const bool store = word & 0x8000,
               floats = type == 1 || (rv32 && type == 3),
               single = type == 2 || (rv32 && type == 3);
    const unsigned function = single ? 2 : 3;
    if (!(word & 2))
        return transfer(store, floats, function, data, base,
                        at(12, 10, 3) | at(5, 5, 6) |
                            at(6, 6, single ? 2 : 7));
    // The rest go by the stack pointer.
    if (store)
        return transfer(store, floats, function, at(6, 2, 0), 2,
                        single ? at(12, 9, 2) | at(8, 7, 6)
                               : at(12, 10, 3) | at(9, 7, 6));
    if (!floats && !at(11, 7, 0))
        return {};
    return transfer(store, floats, function, at(11, 7, 0), 2,
                    at(12, 12, 5) | (single ? at(6, 4, 2) | at(3, 2, 6)
                                            : at(6, 5, 3) | at(4, 2, 6)));
}

Operation
shortArithmetic(uint32_t word, int32_t small)
{
    constexpr Kind Binary[] = {O::Sub,  O::Xor,  O::Or,   O::And,
                               O::Subw, O::Addw, O::Trap, O::Trap};
    constexpr Kind Unary[] = {O::Srl, O::Sra, O::And};
    const unsigned rd = 8 + bitsOf(word, 9, 7), group = bitsOf(word, 11, 10);
    if (group < 3)
        return make(Unary[group], rd, rd, 0, small);
    return make(Binary[bitsOf(word, 12, 12) << 2 | bitsOf(word, 6, 5)], rd, rd,
                8 + bitsOf(word, 4, 2));
}

Operation
compressed(uint32_t word)
{
    if (isShortTransfer(word))
        return shortTransfer(word, false);
    auto at = [word](unsigned high, unsigned low, unsigned place) {
        return int32_t(bitsOf(word, high, low) << place);
    };
    const unsigned rd = at(11, 7, 0), rs2 = at(6, 2, 0);
    const int32_t small = signAt(word, 12, 5) | rs2;
    // The quadrant, and then the function.
    switch (at(1, 0, 4) | at(15, 13, 0)) {
    case 0x00: {
        const int32_t offset =
            at(12, 11, 4) | at(10, 7, 6) | at(6, 6, 2) | at(5, 5, 3);
        return offset ? make(O::Add, 8 + at(4, 2, 0), 2, 0, offset)
                      : Operation();
    }
    case 0x10:
        return make(O::Add, rd, rd, 0, small);
    case 0x11:
        return rd ? make(O::Addw, rd, rd, 0, small) : Operation();
    case 0x12:
        return make(O::Add, rd, 0, 0, small);
    case 0x13:
        if (!small)
            return {};
        if (rd != 2)
            return make(O::Add, rd, 0, 0, small * 4096);
        return make(O::Add, 2, 2, 0,
                    signAt(word, 12, 9) | at(6, 6, 4) | at(5, 5, 6) |
                        at(4, 3, 7) | at(2, 2, 5));
    case 0x14:
        return shortArithmetic(word, small);
    case 0x15:
        return make(O::Jal, 0, 0, 0,
                    signAt(word, 12, 11) | at(11, 11, 4) | at(10, 9, 8) |
                        at(8, 8, 10) | at(7, 7, 6) | at(6, 6, 7) |
                        at(5, 3, 1) | at(2, 2, 5));
    case 0x16:
    case 0x17:
        return make(word & 0x2000 ? O::Bne : O::Beq, 0, 8 + at(9, 7, 0), 0,
                    signAt(word, 12, 8) | at(11, 10, 3) | at(6, 5, 6) |
                        at(4, 3, 1) | at(2, 2, 5));
    case 0x20:
        return make(O::Sll, rd, rd, 0, small);
    case 0x24:
        if (rs2)
            return make(O::Add, rd, word & 0x1000 ? rd : 0, rs2);
        return rd ? make(O::Jalr, at(12, 12, 0), rd, 0) : Operation();
    default:
        return {};
    }
}

/** Only its registers. Its FloatResult finds out whether it is an instruction.
 */
Operation
floating(uint32_t word)
{
    const unsigned rd = bitsOf(word, 11, 7), rs1 = bitsOf(word, 19, 15),
                   rs2 = O::F0 + bitsOf(word, 24, 20), high = word >> 27;
    if ((word & 0x7f) != 0x53)
        return make(O::Float, O::F0 + rd, O::F0 + rs1, rs2, O::F0 + high);
    return make(O::Float, writesInteger(word) ? rd : O::F0 + rd,
                readsInteger(word) ? rs1 : O::F0 + rs1,
                hasSecondOperand(word) ? rs2 : 0);
}

Operation
full(uint32_t word)
{
    const unsigned opcode = word & 0x7f, function = bitsOf(word, 14, 12),
                   rd = bitsOf(word, 11, 7), rs1 = bitsOf(word, 19, 15),
                   rs2 = bitsOf(word, 24, 20);
    const int32_t immediate = int32_t(word) >> 20, upper = word & ~0xfff;
    switch (opcode) {
    case 0x03:
    case 0x07:
        return transfer(false, opcode & 4, function, rd, rs1, immediate);
    case 0x23:
    case 0x27:
        return transfer(true, opcode & 4, function, rs2, rs1,
                        (immediate & ~31) | rd);
    case 0x0f:
        // A core sees all stores to its code at once.
        return function < 2 ? make(function ? O::Add : O::Fence, 0, 0, 0)
                            : Operation();
    case 0x13:
    case 0x1b: {
        const bool shifts = function % 4 == 1;
        const unsigned high = word >> 25 & (opcode == 0x13 ? ~1 : ~0);
        const Kind kind =
            arithmetic(opcode | 0x20, shifts ? high : 0, function);
        return shifts && high == 1 ? Operation()
                                   : make(kind, rd, rs1, 0, immediate);
    }
    case 0x17:
        return make(O::Auipc, rd, 0, 0, upper);
    case 0x37:
        return make(O::Add, rd, 0, 0, upper);
    case 0x2f: {
        // Add, swap, LR and SC come first, and then every fourth is one.
        const unsigned high = word >> 27;
        const bool exists = high == 2 ? !rs2 : high < 4 || high % 4 == 0;
        return exists && function / 2 == 1 ? make(O::Atomic, rd, rs1, rs2)
                                           : Operation();
    }
    case 0x33:
    case 0x3b:
        return make(arithmetic(opcode, word >> 25, function), rd, rs1, rs2);
    case 0x43:
    case 0x47:
    case 0x4b:
    case 0x4f:
    case 0x53:
        return floating(word);
    case 0x63: {
        std::array<Kind, 8> kinds;
        kinds.fill(O::Trap);
#define CRYPTOGUARD_LIST(number, name, ...) kinds[number] = O::name;
        CRYPTOGUARD_BRANCHES(CRYPTOGUARD_LIST)
        return make(kinds[function], 0, rs1, rs2,
                    signAt(word, 31, 12) | bitsOf(word, 30, 25) << 5 |
                        bitsOf(word, 11, 8) << 1 | bitsOf(word, 7, 7) << 11);
    }
    case 0x67:
        return function ? Operation() : make(O::Jalr, rd, rs1, 0, immediate);
    case 0x6f:
        return make(O::Jal, rd, 0, 0,
                    signAt(word, 31, 20) | bitsOf(word, 30, 21) << 1 |
                        bitsOf(word, 20, 20) << 11 | (word & 0xff000));
    case 0x73:
        return function % 4 ? make(O::Csr, rd, function < 4 ? rs1 : 0, 0,
                                   function < 4 ? 0 : rs1)
                            : Operation();
    default:
        return {};
    }
}

/** `more` may be null. */
Operation
extension(uint32_t word, const BitInstruction *more)
{
    if (!more)
        return {};
    const unsigned first = 8 + bitsOf(word, 9, 7),
                   second = bitsOf(word, 24, 20);
    Operation op =
        (word & 3) != 3
            ? make(O::Extension, first, first, 8 + bitsOf(word, 4, 2))
            : make(O::Extension, bitsOf(word, 11, 7), bitsOf(word, 19, 15),
                   more->immediate ? 0 : second,
                   more->immediate ? bitsOf(word, 25, 20) : 0);
    op.result = more->result;
    return op;
}

bool
isOnlyRv64(uint32_t word)
{
    if ((word & 3) != 3) {
        const bool shifts =
            (word & 0xe003) == 0x0002 || (word & 0xe803) == 0x8001;
        const bool of_words =
            (word & 0xfc43) == 0x9c01 || (word & 0xfc7f) == 0x9c71;
        return of_words || (shifts && word & 0x1000);
    }
    const unsigned function = bitsOf(word, 14, 12), high = word >> 27;
    switch (word & 0x7f) {
    case 0x1b:
    case 0x3b:
        return true;
    case 0x03:
        return function == 3 || function == 6;
    case 0x23:
    case 0x2f:
        return function == 3;
    case 0x13:
        return function % 4 == 1 && bitsOf(word, 25, 25);
    case 0x53:
        // Conversions of 64-bit integers, and moves of doubles.
        if (high == 0x18 || high == 0x1a)
            return bitsOf(word, 21, 21);
        return (high == 0x1c || high == 0x1e) && bitsOf(word, 25, 25) &&
               !function;
    default:
        return false;
    }
}

/** Zcmp numbers s0 to s11 from zero. */
constexpr unsigned
savedRegister(unsigned number)
{
    return number + (number < 2 ? 8 : 16);
}

std::vector<Operation>
movePair(uint32_t word)
{
    constexpr unsigned A0 = 10;
    const unsigned first = savedRegister(bitsOf(word, 9, 7)),
                   second = savedRegister(bitsOf(word, 4, 2));
    if (word & 0x40)
        return {make(O::Add, A0, first, 0), make(O::Add, A0 + 1, second, 0)};
    if (first == second)
        return {Operation()};
    return {make(O::Add, first, A0, 0), make(O::Add, second, A0 + 1, 0)};
}

std::vector<Operation>
pushOrPop(uint32_t word, unsigned bits)
{
    constexpr unsigned Ra = 1, Sp = 2, A0 = 10;
    enum
    {
        Push,
        Pop,
        ReturnZero,
        Return
    };
    const unsigned list = bitsOf(word, 7, 4), kind = bitsOf(word, 10, 9);
    if ((word & 0x1900) != 0x1800 || list < 4)
        return {Operation()};
    const int32_t count = list == 15 ? 13 : list - 3, size = bits / 8,
                  frame =
                      (count * size + 15) / 16 * 16 + 16 * bitsOf(word, 3, 2);
    std::vector<Operation> parts;
    int32_t at = kind == Push ? 0 : frame;
    for (int32_t left = count; left--;)
        parts.push_back(transfer(kind == Push, false, bits == 32 ? 2 : 3,
                                 left ? savedRegister(left - 1) : Ra, Sp,
                                 at -= size));
    parts.push_back(make(bits == 32 ? O::Addw : O::Add, Sp, Sp, 0,
                         kind == Push ? -frame : frame));
    if (kind == ReturnZero)
        parts.push_back(make(O::Add, A0, 0, 0));
    if (kind >= ReturnZero)
        parts.push_back(make(O::Jalr, 0, Ra, 0));
    return parts;
}

/** RV64 has most of RV32's arithmetic as its instructions on words. */
Operation
narrow(uint32_t word)
{
    constexpr std::pair<Kind, Kind> OnWords[] = {
        {O::Add, O::Addw},  {O::Sub, O::Subw},   {O::Sll, O::Sllw},
        {O::Srl, O::Srlw},  {O::Sra, O::Sraw},   {O::Mul, O::Mulw},
        {O::Div, O::Divw},  {O::Divu, O::Divuw}, {O::Rem, O::Remw},
        {O::Remu, O::Remuw}};
    if (isOnlyRv64(word))
        return {};
    if (const BitInstruction *own = findRv32Instruction(word))
        return extension(word, own);
    if ((word & 3) != 3) {
        if (isShortTransfer(word))
            return shortTransfer(word, true);
        // c.jal, where RV64 has c.addiw. It has the offset of c.j.
        if ((word & 0xe003) == 0x2001)
            return make(O::Jal, 1, 0, 0, compressed(word | 0x8000).immediate);
    }
    Operation op = decode(word);
    for (auto [wide, on_words] : OnWords)
        op.kind = op.kind == wide ? on_words : op.kind;
    return op;
}

} // anonymous namespace

Operation
decode(uint32_t word)
{
    const bool is_short = (word & 3) != 3;
    word &= is_short ? 0xffff : ~0;
    Operation op = is_short ? compressed(word) : full(word);
    if (op.kind == O::Trap)
        op = extension(word, findBitInstruction(word));
    op.word = word;
    return op;
}

Operation
decodeRv32(uint32_t word)
{
    word &= (word & 3) != 3 ? 0xffff : ~0;
    Operation op = narrow(word);
    op.word = word;
    return op;
}

std::vector<Operation>
decodeZcmp(uint32_t word, unsigned bits)
{
    std::vector<Operation> parts =
        (word & 0x1c20) == 0x0c20 ? movePair(word) : pushOrPop(word, bits);
    for (Operation &part : parts)
        part.word = word & 0xffff;
    return parts;
}

} // namespace cryptoguard::riscv
