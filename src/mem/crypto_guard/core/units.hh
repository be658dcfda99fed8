#ifndef __MEM_CRYPTO_GUARD_CORE_UNITS_HH__
#define __MEM_CRYPTO_GUARD_CORE_UNITS_HH__

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <type_traits>

namespace cryptoguard
{

/** Simulated time has 64 bits, as in gem5, and must not wrap. */
struct OutOfTime : std::runtime_error
{
    OutOfTime()
        : std::runtime_error("simulated time ran past 2^64 ticks, which is "
                             "213 days at a picosecond each; use a faster "
                             "clock or a shorter run")
    {}
};

struct BytesTag
{};
struct TimeTag
{};
struct CyclesTag : TimeTag
{};

/** An amount that adds to and compares with its own kind only. */
template <typename Tag>
struct Quantity
{
    uint64_t count = 0;

    constexpr Quantity() = default;
    constexpr explicit Quantity(uint64_t n) : count(n) {}

    constexpr Quantity &operator+=(Quantity o) { return *this = *this + o; }
    constexpr Quantity operator+(Quantity o) const
    {
        Quantity sum;
        check(__builtin_add_overflow(count, o.count, &sum.count), sum);
        return sum;
    }
    constexpr Quantity operator-(Quantity o) const
    {
        return Quantity(count - o.count);
    }
    constexpr Quantity operator*(uint64_t n) const
    {
        Quantity product;
        check(__builtin_mul_overflow(count, n, &product.count), product);
        return product;
    }
    constexpr uint64_t operator/(Quantity o) const { return count / o.count; }
    constexpr bool operator==(Quantity o) const { return count == o.count; }
    constexpr bool operator!=(Quantity o) const { return count != o.count; }
    constexpr bool operator<(Quantity o) const { return count < o.count; }
    constexpr bool operator<=(Quantity o) const { return count <= o.count; }
    constexpr bool operator>(Quantity o) const { return count > o.count; }
    constexpr bool operator>=(Quantity o) const { return count >= o.count; }

  private:
    /** The largest time is kept for Never. */
    static constexpr void check(bool wrapped, const Quantity &result)
    {
        if (std::is_base_of_v<TimeTag, Tag> && (wrapped || !~result.count))
            runOut();
    }
    /** Apart, so that the check is small enough to be put in line. */
    [[noreturn, gnu::noinline]] static void runOut() { throw OutOfTime(); }
};

using Bytes = Quantity<BytesTag>;
/** Cycles of the engine's own clock, unless a name says otherwise. */
using Cycles = Quantity<CyclesTag>;
/** The host's simulated time. */
using Ticks = Quantity<TimeTag>;

constexpr Ticks Never{std::numeric_limits<uint64_t>::max()};

/** A physical address. */
struct Address
{
    uint64_t value = 0;

    constexpr Address() = default;
    constexpr explicit Address(uint64_t v) : value(v) {}

    constexpr Address operator+(Bytes n) const
    {
        return Address(value + n.count);
    }
    constexpr Bytes operator-(Address o) const
    {
        return Bytes(value - o.value);
    }
    constexpr bool operator==(Address o) const { return value == o.value; }
    constexpr bool operator!=(Address o) const { return value != o.value; }
    constexpr bool operator<(Address o) const { return value < o.value; }
    constexpr bool operator<=(Address o) const { return value <= o.value; }

    /** The size must be a power of two. */
    constexpr Address alignedDown(Bytes size) const
    {
        return Address(value & ~(size.count - 1));
    }
};

struct Extent
{
    Address address;
    Bytes size;

    constexpr Address end() const { return address + size; }
    constexpr bool contains(Address a) const
    {
        return address <= a && a < end();
    }
    constexpr bool overlaps(Extent o) const
    {
        return address < o.end() && o.address < end();
    }
};

constexpr uint64_t
divideUp(uint64_t a, uint64_t b)
{
    return (a + b - 1) / b;
}

constexpr bool
isPowerOfTwo(uint64_t n)
{
    return n && !(n & (n - 1));
}

constexpr unsigned
log2Of(uint64_t power_of_two)
{
    return __builtin_ctzll(power_of_two);
}

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_UNITS_HH__
