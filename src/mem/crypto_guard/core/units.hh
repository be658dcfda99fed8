#ifndef __MEM_CRYPTO_GUARD_CORE_UNITS_HH__
#define __MEM_CRYPTO_GUARD_CORE_UNITS_HH__

#include <cstdint>
#include <limits>

namespace cryptoguard
{

/** An amount that adds to and compares with its own kind only. */
template <typename Tag>
struct Quantity
{
    uint64_t count = 0;

    constexpr Quantity() = default;
    constexpr explicit Quantity(uint64_t n) : count(n) {}

    constexpr Quantity &operator+=(Quantity other)
    {
        count += other.count;
        return *this;
    }
    constexpr Quantity operator+(Quantity o) const
    {
        return Quantity(count + o.count);
    }
    constexpr Quantity operator-(Quantity o) const
    {
        return Quantity(count - o.count);
    }
    constexpr Quantity operator*(uint64_t n) const
    {
        return Quantity(count * n);
    }
    constexpr uint64_t operator/(Quantity o) const { return count / o.count; }
    constexpr bool operator==(Quantity o) const { return count == o.count; }
    constexpr bool operator!=(Quantity o) const { return count != o.count; }
    constexpr bool operator<(Quantity o) const { return count < o.count; }
    constexpr bool operator<=(Quantity o) const { return count <= o.count; }
    constexpr bool operator>(Quantity o) const { return count > o.count; }
    constexpr bool operator>=(Quantity o) const { return count >= o.count; }
};

using Bytes = Quantity<struct BytesTag>;
/** Cycles of the engine's own clock, unless a name says otherwise. */
using Cycles = Quantity<struct CyclesTag>;
/** The host's simulated time. */
using Ticks = Quantity<struct TicksTag>;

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
