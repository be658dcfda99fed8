#include "machine/riscv/extensions.hh"

#include <algorithm>

namespace cryptoguard::riscv
{

namespace
{

using Word = uint64_t;

constexpr Word
rotate(Word a, Word by)
{
    return a >> by % 64 | a << -by % 64;
}

/** In the low half, whose sign then fills the high one. */
constexpr Word
rotateHalf(Word a, Word by)
{
    return int32_t(rotate(a << 32 | uint32_t(a), by));
}

constexpr Word
bit(Word index)
{
    return Word(1) << index % 64;
}

constexpr Word
leadingZeros(Word a)
{
    return a ? __builtin_clzll(a) : 64;
}

constexpr Word
trailingZeros(Word a)
{
    return a ? __builtin_ctzll(a) : 64;
}

constexpr Word
nonZeroBytes(Word a)
{
    Word result = 0;
    for (Word byte = 0xff; byte; byte <<= 8)
        result |= a & byte ? byte : 0;
    return result;
}

constexpr __uint128_t
carrylessProduct(Word a, Word b)
{
    __uint128_t product = 0;
    for (unsigned place = 0; place < 64; place++)
        product ^= b >> place & 1 ? __uint128_t(a) << place : 0;
    return product;
}

/** Each bit of the result comes from the place that a function names. */
template <typename Source>
constexpr Word
permuted(Word a, Source source)
{
    Word result = 0;
    for (unsigned place = 0; place < 64; place++)
        result |= (a >> source(place) & 1) << place;
    return result;
}

constexpr auto Mirrored = [](unsigned place) { return place ^ 7; };
constexpr auto Zipped = [](unsigned place) {
    return place / 2 + place % 2 * 16;
};
constexpr auto Unzipped = [](unsigned place) {
    return place % 16 * 2 + place / 16;
};

constexpr uint32_t Binary = 0xfe00707f, Shift = 0xfc00707f, Unary = 0xfff0707f,
                   ShortUnary = 0xfc7f, ShortBinary = 0xfc63;

#define GIVES(value) [](Word a, Word b) -> Word { return value; }
// clang-format off
const BitInstruction Instructions[] = {
    {Binary, 0x0800003b, GIVES(b + uint32_t(a))},                 // add.uw
    {Binary, 0x20002033, GIVES(b + (a << 1))},                    // sh1add
    {Binary, 0x20004033, GIVES(b + (a << 2))},                    // sh2add
    {Binary, 0x20006033, GIVES(b + (a << 3))},                    // sh3add
    {Binary, 0x2000203b, GIVES(b + (a << 32 >> 31))},             // sh1add.uw
    {Binary, 0x2000403b, GIVES(b + (a << 32 >> 30))},             // sh2add.uw
    {Binary, 0x2000603b, GIVES(b + (a << 32 >> 29))},             // sh3add.uw
    {Shift, 0x0800101b, GIVES(a << 32 >> 32 << b), true},         // slli.uw

    {Binary, 0x40007033, GIVES(a & ~b)},                          // andn
    {Binary, 0x40006033, GIVES(a | ~b)},                          // orn
    {Binary, 0x40004033, GIVES(a ^ ~b)},                          // xnor
    {Unary, 0x60001013, GIVES(leadingZeros(a))},                  // clz
    {Unary, 0x60101013, GIVES(trailingZeros(a))},                 // ctz
    {Unary, 0x60201013, GIVES(__builtin_popcountll(a))},          // cpop
    {Unary, 0x6000101b, GIVES(leadingZeros(uint32_t(a)) - 32)},   // clzw
    {Unary, 0x6010101b, GIVES(trailingZeros(a | bit(32)))},       // ctzw
    {Unary, 0x6020101b, GIVES(__builtin_popcount(a))},            // cpopw
    {Binary, 0x0a004033, GIVES(std::min<int64_t>(a, b))},         // min
    {Binary, 0x0a005033, GIVES(std::min(a, b))},                  // minu
    {Binary, 0x0a006033, GIVES(std::max<int64_t>(a, b))},         // max
    {Binary, 0x0a007033, GIVES(std::max(a, b))},                  // maxu
    {Unary, 0x60401013, GIVES(int8_t(a))},                        // sext.b
    {Unary, 0x60501013, GIVES(int16_t(a))},                       // sext.h
    {Binary, 0x60001033, GIVES(rotate(a, -b))},                   // rol
    {Binary, 0x60005033, GIVES(rotate(a, b))},                    // ror
    {Shift, 0x60005013, GIVES(rotate(a, b)), true},               // rori
    {Binary, 0x6000103b, GIVES(rotateHalf(a, -b))},               // rolw
    {Binary, 0x6000503b, GIVES(rotateHalf(a, b))},                // rorw
    {Binary, 0x6000501b, GIVES(rotateHalf(a, b)), true},          // roriw
    {Unary, 0x28705013, GIVES(nonZeroBytes(a))},                  // orc.b
    {Unary, 0x6b805013, GIVES(__builtin_bswap64(a))},             // rev8

    {Binary, 0x48001033, GIVES(a & ~bit(b))},                     // bclr
    {Shift, 0x48001013, GIVES(a & ~bit(b)), true},                // bclri
    {Binary, 0x48005033, GIVES(a >> b % 64 & 1)},                 // bext
    {Shift, 0x48005013, GIVES(a >> b & 1), true},                 // bexti
    {Binary, 0x68001033, GIVES(a ^ bit(b))},                      // binv
    {Shift, 0x68001013, GIVES(a ^ bit(b)), true},                 // binvi
    {Binary, 0x28001033, GIVES(a | bit(b))},                      // bset
    {Shift, 0x28001013, GIVES(a | bit(b)), true},                 // bseti

    {Binary, 0x0a001033, GIVES(carrylessProduct(a, b))},          // clmul
    {Binary, 0x0a002033, GIVES(carrylessProduct(a, b) >> 63)},    // clmulr
    {Binary, 0x0a003033, GIVES(carrylessProduct(a, b) >> 64)},    // clmulh

    {Binary, 0x08004033, GIVES(uint32_t(a) | b << 32)},           // pack
    {Binary, 0x08007033, GIVES(uint16_t(uint8_t(a) | b << 8))},   // packh
    {Binary, 0x0800403b, GIVES(int32_t(uint16_t(a) | b << 16))},  // packw
    {Unary, 0x68705013, GIVES(permuted(a, Mirrored))},            // brev8

    {Binary, 0x0e005033, GIVES(b ? a : 0)},                       // czero.eqz
    {Binary, 0x0e007033, GIVES(b ? 0 : a)},                       // czero.nez

    {ShortUnary, 0x9c61, GIVES(uint8_t(a))},                      // c.zext.b
    {ShortUnary, 0x9c65, GIVES(int8_t(a))},                       // c.sext.b
    {ShortUnary, 0x9c69, GIVES(uint16_t(a))},                     // c.zext.h
    {ShortUnary, 0x9c6d, GIVES(int16_t(a))},                      // c.sext.h
    {ShortUnary, 0x9c71, GIVES(uint32_t(a))},                     // c.zext.w
    {ShortUnary, 0x9c75, GIVES(~a)},                              // c.not
    {ShortBinary, 0x9c41, GIVES(a * b)},                          // c.mul
};

const BitInstruction Rv32Instructions[] = {
    {Binary, 0x02001033, GIVES(a * b >> 32)},                     // mulh
    {Binary, 0x02002033, GIVES(a * uint32_t(b) >> 32)},           // mulhsu
    {Binary, 0x02003033, GIVES(Word(uint32_t(a)) * uint32_t(b) >> 32)}, // mulhu
    {Unary, 0x60001013, GIVES(leadingZeros(uint32_t(a)) - 32)},   // clz
    {Unary, 0x60101013, GIVES(trailingZeros(a | bit(32)))},       // ctz
    {Unary, 0x60201013, GIVES(__builtin_popcount(a))},            // cpop
    {Binary, 0x08004033, GIVES(uint16_t(a) | b << 16)},           // pack
    {Unary, 0x08f01013, GIVES(permuted(a, Zipped))},              // zip
    {Unary, 0x08f05013, GIVES(permuted(a, Unzipped))},            // unzip
    {Binary, 0x0a002033, GIVES(carrylessProduct(uint32_t(a), uint32_t(b)) >> 31)}, // clmulr
    {Binary, 0x0a003033, GIVES(carrylessProduct(uint32_t(a), uint32_t(b)) >> 32)}, // clmulh
    {Binary, 0x60001033, GIVES(rotateHalf(a, -b))},               // rol
    {Binary, 0x60005033, GIVES(rotateHalf(a, b))},                // ror
    {Binary, 0x60005013, GIVES(rotateHalf(a, b)), true},          // rori
    {Unary, 0x69805013, GIVES(__builtin_bswap32(a))},             // rev8
    {Binary, 0x48001033, GIVES(a & ~bit(b % 32))},                // bclr
    {Binary, 0x48005033, GIVES(a >> b % 32 & 1)},                 // bext
    {Binary, 0x68001033, GIVES(a ^ bit(b % 32))},                 // binv
    {Binary, 0x28001033, GIVES(a | bit(b % 32))},                 // bset
};
// clang-format on

template <typename Table>
const BitInstruction *
findIn(const Table &table, uint32_t word)
{
    for (const BitInstruction &each : table) {
        if ((word & each.mask) == each.bits)
            return &each;
    }
    return nullptr;
}

} // anonymous namespace

const BitInstruction *
findBitInstruction(uint32_t word)
{
    return findIn(Instructions, word);
}

const BitInstruction *
findRv32Instruction(uint32_t word)
{
    return findIn(Rv32Instructions, word);
}

std::string
extensionOf(uint32_t word)
{
    const unsigned width = bitsOf(word, 14, 12);
    switch (word & 0x7f) {
    case 0x57:
        return "V, the vector extension";
    case 0x07:
    case 0x27:
        return width == 1   ? "Zfh"
               : width == 4 ? "Q"
                            : "V, the vector extension";
    case 0x43:
    case 0x47:
    case 0x4b:
    case 0x4f:
    case 0x53:
        return "Zfh or Zfa";
    case 0x0f:
        return "Zicbom or Zicboz";
    case 0x2f:
        return "Zacas or Zabha";
    case 0x13:
    case 0x1b:
    case 0x33:
    case 0x3b:
        return "Zk, the cryptography extensions";
    case 0x7b:
        return "gem5's pseudo-instructions";
    default:
        return "";
    }
}

} // namespace cryptoguard::riscv
