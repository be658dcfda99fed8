#ifndef __BUILTIN_RISCV_SOFT_FLOATS_HH__
#define __BUILTIN_RISCV_SOFT_FLOATS_HH__

#include "builtin/riscv/floats.hh"

namespace cryptoguard::builtin
{

/**
 * Executes an instruction of F or D in integers alone, as version 2.2 of those
 * extensions defines it. Moves and changes of sign are left to Floats.
 *
 * @return Nothing, if it is no such instruction or has no rounding mode.
 */
std::optional<uint64_t> executeInSoftware(uint32_t word, FloatOperands in,
                                          uint32_t &fcsr);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_SOFT_FLOATS_HH__
