#ifndef __BUILTIN_RISCV_FLOATS_HH__
#define __BUILTIN_RISCV_FLOATS_HH__

#include <cstdint>
#include <optional>

#include "machine/riscv/operation.hh"

namespace cryptoguard::builtin
{

using namespace riscv;

/** As they lie in registers. */
struct FloatOperands
{
    uint64_t a, b, c;
};

/** The flags of fcsr. */
constexpr uint32_t Inexact = 1, Underflow = 2, Overflows = 4,
                   DividesByZero = 8, Invalid = 16;

enum RoundingMode
{
    NearestEven,
    TowardZero,
    Down,
    Up,
    NearestAway,
    Dynamic = 7
};

/**
 * The arithmetic of F and D. The host's own does the usual cases, in which
 * IEEE 754 leaves no choice. NaNs, overflow, underflow and the other rounding
 * modes are done in software.
 */
FloatResult *floatResultOf(uint32_t word);

/**
 * Executes an instruction of F or D in integers alone, as version 2.2 of those
 * extensions defines it. Moves and changes of sign are left to the host.
 *
 * @return Nothing, if it is no such instruction or has no rounding mode.
 */
std::optional<uint64_t> executeInSoftware(uint32_t word, FloatOperands in,
                                          uint32_t &fcsr);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_FLOATS_HH__
