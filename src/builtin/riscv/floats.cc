#include "builtin/riscv/floats.hh"

#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>

#include "machine/riscv/operation.hh"

namespace cryptoguard::builtin
{

namespace
{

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

/** Keeps the compiler from moving a calculation past a look at the flags. */
template <typename T>
T
pinned(T value)
{
    const volatile T copy = value;
    return copy;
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

} // anonymous namespace

/**
 * Round to nearest, as the host does. Its flags are slow to reach, and are not
 * needed once the guest's Inexact is set.
 */
template <typename T, typename Calculation>
inline Floats::Result
Floats::nearest(bool zero_is_exact, Calculation calculate)
{
    auto is_usual = [](T value) {
        return std::abs(value) > std::numeric_limits<T>::min() &&
               std::abs(value) <= std::numeric_limits<T>::max();
    };
    const T quick = calculate([](auto value) { return value; });
    if ((fcsr & Inexact && is_usual(quick)) || (zero_is_exact && quick == 0))
        return boxed(quick);
    if (std::isnan(quick))
        return std::nullopt;

    if (std::fetestexcept(FE_ALL_EXCEPT))
        std::feclearexcept(FE_ALL_EXCEPT);
    const T value = pinned(calculate([](auto v) { return pinned(v); }));
    const int raised = std::fetestexcept(FE_ALL_EXCEPT);
    if (raised && !(raised == FE_INEXACT && is_usual(value)))
        return std::nullopt;
    fcsr |= raised ? Inexact : 0;
    return boxed(value);
}

template <typename T>
Floats::Result
Floats::toInteger(T value, unsigned format, unsigned mode)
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

template <typename T>
inline Floats::Result
Floats::onHost(uint32_t word, FloatOperands in)
{
    using Other = std::conditional_t<IsSingle<T>, double, float>;
    const unsigned function = bitsOf(word, 14, 12),
                   format = bitsOf(word, 24, 20),
                   mode = function == Dynamic ? fcsr >> 5 : function;
    const T a = valueOf<T>(in.a), b = valueOf<T>(in.b);
    auto rounded = [&](bool zero_is_exact, auto calculate) {
        return mode == NearestEven ? nearest<T>(zero_is_exact, calculate)
                                   : std::nullopt;
    };

    if ((word & 0x7f) != 0x53) {
        const T first = word & 8 ? -a : a, c = valueOf<T>(in.c),
                added = word & 4 ? -c : c;
        return rounded(a == 0 || b == 0,
                       [&](auto is) { return std::fma(is(first), b, added); });
    }
    switch (word >> 27) {
    case 0x00:
        return rounded(true, [&](auto is) { return is(a) + b; });
    case 0x01:
        return rounded(true, [&](auto is) { return is(a) - b; });
    case 0x02:
        return rounded(a == 0 || b == 0, [&](auto is) { return is(a) * b; });
    case 0x03:
        return rounded(a == 0, [&](auto is) { return is(a) / b; });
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
        return rounded(valueOf<Other>(in.a) == 0,
                       [&](auto is) { return T(is(valueOf<Other>(in.a))); });
    case 0x0b:
        if (format)
            return std::nullopt;
        return rounded(true, [&](auto is) { return std::sqrt(is(a)); });
    case 0x14:
        if (function > 2 || std::isunordered(a, b))
            return std::nullopt;
        return function == 0 ? a <= b : function == 1 ? a < b : a == b;
    case 0x18:
        return toInteger(a, format, mode);
    case 0x1a: {
        const int64_t whole = format == 0   ? int32_t(in.a)
                              : format == 1 ? int64_t(uint32_t(in.a))
                                            : int64_t(in.a);
        if (format > 3 || (format == 3 && whole < 0))
            return std::nullopt;
        return rounded(true, [&](auto is) { return T(is(whole)); });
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

bool
Floats::execute(uint32_t word, FloatOperands in, uint64_t &result)
{
    const unsigned precision = bitsOf(word, 26, 25);
    if (precision > 1)
        return false;
    Result found =
        precision ? onHost<double>(word, in) : onHost<float>(word, in);
    if (!found)
        found = executeInSoftware(word, in, fcsr);
    if (found)
        result = *found;
    return found.has_value();
}

} // namespace cryptoguard::builtin
