#ifndef __BUILTIN_RISCV_SPINNING_HH__
#define __BUILTIN_RISCV_SPINNING_HH__

#include "builtin/riscv/interpreter.hh"

namespace cryptoguard::builtin
{

struct Spin
{
    uint64_t instructions = 0;
    /** Whether it counts its rounds, and so may give up by itself. */
    bool counts = false;
};

/**
 * If a thread spins, let it do so for about so many instructions, which are
 * not counted. It spins in a short loop that reads the same words again and
 * again, stores nothing, and changes no register but a count of its rounds.
 */
Spin spin(Interpreter &cpu, uint64_t instructions);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_SPINNING_HH__
