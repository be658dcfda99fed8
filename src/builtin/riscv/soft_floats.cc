#include <algorithm>

#include "builtin/riscv/floats.hh"
#include "machine/riscv/operation.hh"

namespace cryptoguard::builtin
{

namespace
{

using Wide = __uint128_t;

struct Format
{
    int fractionBits, exponentBits;
    uint64_t box;

    uint64_t sign() const { return 1ull << (fractionBits + exponentBits); }
    uint64_t one() const { return 1ull << fractionBits; }
    uint64_t infinity() const { return sign() - one(); }
    uint64_t nan() const { return infinity() | one() >> 1; }
    /** The weight of the last bit of a subnormal number. */
    int least() const { return 2 - (1 << (exponentBits - 1)) - fractionBits; }
    uint64_t unboxed(uint64_t bits) const
    {
        return bits < box ? nan() : bits & ~box;
    }
};

constexpr Format Single{23, 8, NanBox}, Double{52, 11, 0};

/** If it is finite, its size is digits * 2^exponent. */
struct Number
{
    enum Kind
    {
        Finite,
        Infinite,
        Quiet,
        Signalling
    };

    bool negative = false;
    Wide digits = 0;
    int exponent = 0;
    Kind kind = Finite;

    bool isNan() const { return kind >= Quiet; }
    bool isZero() const { return kind == Finite && !digits; }
    int width() const
    {
        return digits >> 64 ? 128 - __builtin_clzll(digits >> 64)
               : digits     ? 64 - __builtin_clzll(digits)
                            : 0;
    }
    /** The same number, with so many digits or more. */
    Number widened(int bits) const
    {
        const int shift = std::max(0, bits - width());
        return {negative, digits << shift, exponent - shift, kind};
    }
};

Number
numberOf(uint64_t bits, Format format)
{
    bits = format.unboxed(bits);
    const bool negative = bits & format.sign();
    const uint64_t size = bits & ~format.sign(),
                   fraction = bits % format.one();
    if (size >= format.infinity()) {
        return {negative, 0, 0,
                !fraction              ? Number::Infinite
                : size >= format.nan() ? Number::Quiet
                                       : Number::Signalling};
    }
    const int scale = size >> format.fractionBits;
    return {negative, fraction + (scale ? format.one() : 0),
            format.least() + std::max(scale - 1, 0)};
}

/** Shift right, and set the lowest bit if any that is lost was set. */
Wide
shrunk(Wide digits, int shift)
{
    return shift > 127
               ? digits != 0
               : digits >> shift | (digits >> shift << shift != digits);
}

/** One operation, in one format and rounding mode. Results are not boxed. */
class Arithmetic
{
  public:
    Arithmetic(Format format, unsigned mode) : format(format), mode(mode) {}

    uint32_t flags = 0;

    uint64_t round(Number x)
    {
        if (x.isNan())
            return nan(x.kind == Number::Signalling);
        const uint64_t sign = x.negative ? format.sign() : 0;
        if (x.kind == Number::Infinite || !x.digits)
            return sign | (x.isZero() ? 0 : format.infinity());

        // A result is tiny if it would be so with an unbounded exponent.
        const int free = x.exponent + x.width() - 1 - format.fractionBits;
        const bool carries = roundedAt(x, free).first == 2 * format.one();
        const bool tiny = free + carries < format.least();
        const int last = std::max(free, format.least());
        const auto [digits, inexact] = roundedAt(x, last);
        const Wide size =
            digits + (Wide(last - format.least()) << format.fractionBits);
        if (size < format.infinity()) {
            flags |= !inexact ? 0 : tiny ? Underflow | Inexact : Inexact;
            return sign | size;
        }
        flags |= Overflows | Inexact;
        const bool stops = mode == TowardZero || mode == (sign ? Up : Down);
        return sign | (format.infinity() - stops);
    }

    /** a * b + c, rounded once. */
    uint64_t fuse(Number a, Number b, Number c)
    {
        const Number p = product(a, b);
        if (p.isNan() || c.isNan())
            return nan(p.kind == Number::Signalling ||
                       c.kind == Number::Signalling);
        const bool opposed = p.negative != c.negative;
        if (p.kind == Number::Infinite && c.kind == Number::Infinite &&
            opposed)
            return nan(true);
        if (p.kind == Number::Infinite || c.kind == Number::Infinite)
            return round(p.kind == Number::Infinite ? p : c);
        Number total = p.isZero() ? c : c.isZero() ? p : sum(p, c);
        if (total.isZero() && opposed)
            total.negative = mode == Down;
        return round(total);
    }

    /** One that is invalid is a signalling NaN. */
    static Number product(Number a, Number b)
    {
        Number p{a.negative != b.negative, a.digits * b.digits,
                 a.exponent + b.exponent, std::max(a.kind, b.kind)};
        if (p.kind == Number::Infinite && (a.isZero() || b.isZero()))
            p.kind = Number::Signalling;
        return p;
    }

    uint64_t divide(Number a, Number b)
    {
        const bool negative = a.negative != b.negative;
        if (a.isNan() || b.isNan())
            return nan(std::max(a.kind, b.kind) == Number::Signalling);
        if (a.kind == b.kind && !a.digits && !b.digits)
            return nan(true);
        flags |= b.isZero() && a.digits ? DividesByZero : 0;
        if (a.kind == Number::Infinite || b.isZero())
            return round({negative, 0, 0, Number::Infinite});
        if (b.kind == Number::Infinite)
            return round({negative});
        a = a.widened(120);
        return round({negative,
                      a.digits / b.digits | (a.digits % b.digits != 0),
                      a.exponent - b.exponent});
    }

    uint64_t root(Number a)
    {
        if (a.negative && !a.isZero() && !a.isNan())
            return nan(true);
        if (!a.digits)
            return round(a);
        a = a.widened(120);
        a = a.widened(120 + (a.exponent & 1));
        Wide root = 0;
        for (Wide bit = Wide(1) << 60; bit; bit >>= 1)
            root |= (root | bit) * (root | bit) <= a.digits ? bit : 0;
        return round(
            {false, root | (root * root != a.digits), a.exponent / 2});
    }

    /** @param kind Bit 0 is set if it is unsigned, and bit 1 if it is wide. */
    uint64_t toInteger(Number x, unsigned kind)
    {
        const bool negative = x.negative && !x.isNan();
        const Wide half = Wide(1) << (kind & 2 ? 63 : 31);
        const Wide most =
            kind & 1 ? (negative ? 0 : 2 * half - 1) : half - !negative;
        const bool huge =
            x.kind != Number::Finite || x.exponent + x.width() > 65;
        const auto [size, inexact] =
            huge ? std::pair(most + 1, false) : roundedAt(x, 0);
        flags |= size > most ? Invalid : inexact ? Inexact : 0;
        const uint64_t bits = std::min(size, most) * (negative ? -1 : 1);
        return kind & 2 ? bits : int32_t(bits);
    }

    /** FMIN or FMAX, which prefer any number to a NaN. */
    uint64_t choose(uint64_t a, uint64_t b, bool greater)
    {
        const Number x = numberOf(a, format), y = numberOf(b, format);
        nan(std::max(x.kind, y.kind) == Number::Signalling);
        return x.isNan() && y.isNan() ? format.nan()
               : x.isNan() || y.isNan()
                   ? format.unboxed(x.isNan() ? b : a)
                   : format.unboxed((rank(a) < rank(b)) != greater ? a : b);
    }

    /** FLE, FLT or FEQ, by its number. Only the last takes a quiet NaN. */
    uint64_t compare(uint64_t a, uint64_t b, unsigned function)
    {
        const Number x = numberOf(a, format), y = numberOf(b, format);
        if (x.isNan() || y.isNan()) {
            nan(function < 2 ||
                std::max(x.kind, y.kind) == Number::Signalling);
            return 0;
        }
        if ((x.isZero() && y.isZero()) || rank(a) == rank(b))
            return function != 1;
        return function < 2 && rank(a) < rank(b);
    }

    uint64_t classify(Number x) const
    {
        if (x.isNan())
            return x.kind == Number::Quiet ? 0x200 : 0x100;
        const unsigned size = x.kind == Number::Infinite ? 3
                              : x.digits >= format.one() ? 2
                                                         : x.digits != 0;
        return x.negative ? 0x08 >> size : 0x10 << size;
    }

  private:
    uint64_t nan(bool invalid)
    {
        flags |= invalid ? Invalid : 0;
        return format.nan();
    }

    /** In the order of their values, with -0 below +0. */
    int64_t rank(uint64_t bits) const
    {
        const int64_t size = format.unboxed(bits) & ~format.sign();
        return bits & format.sign() ? ~size : size;
    }

    /** Of two that are finite and not zero. */
    static Number sum(Number a, Number b)
    {
        a = a.widened(126);
        b = b.widened(126);
        if (std::pair(a.exponent, a.digits) < std::pair(b.exponent, b.digits))
            std::swap(a, b);
        const Wide less = shrunk(b.digits, a.exponent - b.exponent);
        a.digits += a.negative == b.negative ? less : -less;
        return a;
    }

    /** As a multiple of 2^last, and whether that changed it. */
    std::pair<Wide, bool> roundedAt(Number x, int last) const
    {
        const int shift = last - x.exponent - 2;
        const Wide quarters =
            shift > 0 ? shrunk(x.digits, shift) : x.digits << -shift;
        const unsigned rest = quarters & 3;
        const bool grows = mode == NearestEven ? rest + (quarters >> 2 & 1) > 2
                           : mode == NearestAway
                               ? rest >= 2
                               : rest && mode == (x.negative ? Down : Up);
        return {(quarters >> 2) + grows, rest != 0};
    }

    const Format format;
    const unsigned mode;
};

Number
negated(Number x, bool negates)
{
    x.negative ^= negates;
    return x;
}

Number
fromInteger(uint64_t bits, unsigned kind)
{
    if (!(kind & 2))
        bits = kind & 1 ? int64_t(uint32_t(bits)) : int32_t(bits);
    const bool negative = !(kind & 1) && int64_t(bits) < 0;
    return {negative, negative ? -bits : bits};
}

std::optional<uint64_t>
calculate(Arithmetic &unit, uint32_t word, FloatOperands in, Format format)
{
    const Number a = numberOf(in.a, format), b = numberOf(in.b, format);
    const unsigned function = bitsOf(word, 14, 12),
                   kind = bitsOf(word, 24, 20);
    auto given = [](bool is_legal, uint64_t result) {
        return is_legal ? std::optional(result) : std::nullopt;
    };
    if ((word & 0x7f) != 0x53)
        return unit.fuse(negated(a, word & 8), b,
                         negated(numberOf(in.c, format), word & 4));
    switch (word >> 27) {
    case 0x00:
    case 0x01:
        return unit.fuse(a, {false, 1}, negated(b, word >> 27));
    case 0x02:
        return unit.round(unit.product(a, b));
    case 0x03:
        return unit.divide(a, b);
    case 0x05:
        return given(function < 2, unit.choose(in.a, in.b, function));
    case 0x08:
        return given(kind == (format.box != 0),
                     unit.round(numberOf(in.a, format.box ? Double : Single)));
    case 0x0b:
        return given(!kind, unit.root(a));
    case 0x14:
        return given(function < 3, unit.compare(in.a, in.b, function));
    case 0x18:
        return given(kind < 4, unit.toInteger(a, kind));
    case 0x1a:
        return given(kind < 4, unit.round(fromInteger(in.a, kind)));
    case 0x1c:
        return given(!kind && function == 1, unit.classify(a));
    default:
        return std::nullopt;
    }
}

} // anonymous namespace

std::optional<uint64_t>
executeInSoftware(uint32_t word, FloatOperands in, uint32_t &fcsr)
{
    const Format format = bitsOf(word, 26, 25) ? Double : Single;
    const unsigned function = bitsOf(word, 14, 12),
                   mode = function == Dynamic ? fcsr >> 5 : function;
    if (mode > NearestAway)
        return std::nullopt;
    Arithmetic unit(format, mode);
    const std::optional<uint64_t> result = calculate(unit, word, in, format);
    if (!result)
        return std::nullopt;
    fcsr |= unit.flags;
    const bool is_integer = (word & 0x7f) == 0x53 && writesInteger(word);
    return is_integer ? *result : *result | format.box;
}

} // namespace cryptoguard::builtin
