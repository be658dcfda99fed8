#include "builtin/riscv/floats.hh"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "machine/riscv/operation.hh"

namespace cryptoguard::builtin
{

namespace
{

using HostResult = std::optional<uint64_t>;

/** A kind is the high bits of OP-FP, or this for a fused multiplication. */
constexpr unsigned Fused = 32;

template <typename T>
constexpr bool IsSingle = sizeof(T) == 4;

/** A float that is not boxed counts as the canonical NaN. */
template <typename T>
uint64_t
canonical(uint64_t bits)
{
    return IsSingle<T> && bits < NanBox ? NanBox | 0x7fc00000 : bits;
}

template <typename T>
T
valueOf(uint64_t bits)
{
    const std::conditional_t<IsSingle<T>, uint32_t, uint64_t> own =
        canonical<T>(bits);
    T value;
    std::memcpy(&value, &own, sizeof value);
    return value;
}

template <typename T>
uint64_t
boxed(T value)
{
    std::conditional_t<IsSingle<T>, uint32_t, uint64_t> own;
    std::memcpy(&own, &value, sizeof own);
    return IsSingle<T> ? NanBox | own : own;
}

/** Of the larger operand, the difference is itself exact. */
template <typename T>
bool
isSum(T sum, T a, T b)
{
    return sum - a == b && sum - b == a;
}

/** Of one so small that its error might underflow, it says no. */
template <typename T>
bool
isProduct(T product, T a, T b)
{
    using Limits = std::numeric_limits<T>;
    constexpr T Least = Limits::min() / Limits::epsilon() / Limits::epsilon();
    return std::abs(product) > Least ? std::fma(a, b, -product) == 0
                                     : a == 0 || b == 0;
}

template <typename T>
std::optional<uint64_t>
injectSign(FloatOperands in, unsigned function)
{
    constexpr uint64_t Sign = uint64_t(1) << (8 * sizeof(T) - 1);
    const uint64_t a = canonical<T>(in.a), b = canonical<T>(in.b);
    if (function > 2)
        return std::nullopt;
    const uint64_t sign = function == 0 ? b : function == 1 ? ~b : a ^ b;
    return (a & ~Sign) | (sign & Sign);
}

/**
 * A value that the host has rounded to nearest. Software finds the flags,
 * unless it is known to be exact or the guest's Inexact is set already.
 */
template <typename T, typename Check>
inline HostResult
nearest(uint32_t fcsr, T value, bool zero_is_exact, Check is_exact)
{
    const bool is_usual = std::abs(value) > std::numeric_limits<T>::min() &&
                          std::abs(value) <= std::numeric_limits<T>::max();
    if (is_usual ? fcsr & Inexact || is_exact() : zero_is_exact && value == 0)
        return boxed(value);
    return std::nullopt;
}

template <typename T>
HostResult
toInteger(uint32_t &fcsr, T value, unsigned format, unsigned mode)
{
    const T whole = mode == NearestEven  ? std::nearbyint(value)
                    : mode == TowardZero ? std::trunc(value)
                    : mode == Down       ? std::floor(value)
                    : mode == Up         ? std::ceil(value)
                                         : std::round(value);
    const bool wide = format & 2, is_unsigned = format & 1;
    const T half = wide ? 0x1p63 : 0x1p31;
    const bool fits = is_unsigned ? whole >= 0 && whole < 2 * half
                                  : whole >= -half && whole < half;
    if (!fits || format > 3 || mode > NearestAway)
        return std::nullopt;
    fcsr |= whole != value ? Inexact : 0;
    const uint64_t bits = is_unsigned ? uint64_t(whole) : int64_t(whole);
    return wide ? bits : int32_t(bits);
}

template <typename T, unsigned Kind>
[[gnu::always_inline]] inline HostResult
onHost(uint32_t &fcsr, uint32_t word, FloatOperands in)
{
    using Other = std::conditional_t<IsSingle<T>, double, float>;
    const unsigned function = bitsOf(word, 14, 12),
                   format = bitsOf(word, 24, 20),
                   mode = function == Dynamic ? fcsr >> 5 : function;
    const T a = valueOf<T>(in.a), b = valueOf<T>(in.b);
    auto rounded = [&](T value, bool zero_is_exact, auto is_exact) {
        return mode == NearestEven ? nearest(fcsr, value, zero_is_exact,
                                             [&] { return is_exact(value); })
                                   : std::nullopt;
    };

    switch (Kind) {
    case Fused: {
        const T first = word & 8 ? -a : a, c = valueOf<T>(in.c),
                added = word & 4 ? -c : c;
        return rounded(std::fma(first, b, added), a == 0 || b == 0, [&](T r) {
            return isProduct(first * b, first, b) &&
                   isSum(r, first * b, added);
        });
    }
    case 0x00:
        return rounded(a + b, true, [&](T r) { return isSum(r, a, b); });
    case 0x01:
        return rounded(a - b, true, [&](T r) { return isSum(r, a, -b); });
    case 0x02:
        return rounded(a * b, a == 0 || b == 0,
                       [&](T r) { return isProduct(r, a, b); });
    case 0x03:
        return rounded(a / b, a == 0, [&](T r) { return isProduct(a, r, b); });
    case 0x04:
        return injectSign<T>(in, function);
    case 0x05:
        if (function > 1 || std::isunordered(a, b))
            return std::nullopt;
        // Of two zeros, the negative one is the lesser.
        return boxed((a == b ? std::signbit(a) : a < b) != function ? a : b);
    case 0x08:
        if (format != IsSingle<T>)
            return std::nullopt;
        return rounded(T(valueOf<Other>(in.a)), valueOf<Other>(in.a) == 0,
                       [&](T r) { return r == valueOf<Other>(in.a); });
    case 0x0b:
        if (format)
            return std::nullopt;
        return rounded(std::sqrt(a), true,
                       [&](T r) { return isProduct(a, r, r); });
    case 0x14:
        if (function > 2 || std::isunordered(a, b))
            return std::nullopt;
        return function == 0 ? a <= b : function == 1 ? a < b : a == b;
    case 0x18:
        return toInteger(fcsr, a, format, mode);
    case 0x1a: {
        const int64_t whole = format == 0   ? int32_t(in.a)
                              : format == 1 ? int64_t(uint32_t(in.a))
                                            : int64_t(in.a);
        if (format > 3 || (format == 3 && whole < 0))
            return std::nullopt;
        return rounded(T(whole), true, [&](T r) {
            return r < T(0x1p63) && int64_t(r) == whole;
        });
    }
    case 0x1c:
        if (format || function > 1)
            return std::nullopt;
        if (function == 0)
            return IsSingle<T> ? int32_t(in.a) : in.a;
        // The C library asks for the class of every argument.
        if (!std::isnormal(a) && a != 0)
            return std::nullopt;
        return std::signbit(a) ? (a == 0 ? 0x08 : 0x02)
                               : (a == 0 ? 0x10 : 0x40);
    case 0x1e:
        if (format || function)
            return std::nullopt;
        return IsSingle<T> ? NanBox | in.a : in.a;
    default:
        return std::nullopt;
    }
}

template <typename T, unsigned Kind>
bool
executeFloat(uint32_t &fcsr, uint32_t word, uint64_t a, uint64_t b, uint64_t c,
             uint64_t &result)
{
    if (const HostResult found = onHost<T, Kind>(fcsr, word, {a, b, c})) {
        result = *found;
        return true;
    }
    const HostResult found = executeInSoftware(word, {a, b, c}, fcsr);
    result = found.value_or(result);
    return found.has_value();
}

template <typename T, unsigned... Kinds>
FloatResult *
choose(unsigned kind, std::integer_sequence<unsigned, Kinds...>)
{
    return std::array{executeFloat<T, Kinds>...}[kind];
}

} // anonymous namespace

FloatResult *
floatResultOf(uint32_t word)
{
    const unsigned precision = bitsOf(word, 26, 25),
                   kind = (word & 0x7f) == 0x53 ? word >> 27 : Fused;
    const std::make_integer_sequence<unsigned, Fused + 1> kinds;
    if (precision > 1)
        return [](uint32_t &, uint32_t, uint64_t, uint64_t, uint64_t,
                  uint64_t &) { return false; };
    return precision ? choose<double>(kind, kinds)
                     : choose<float>(kind, kinds);
}

} // namespace cryptoguard::builtin
