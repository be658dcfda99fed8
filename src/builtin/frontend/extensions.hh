#ifndef __BUILTIN_FRONTEND_EXTENSIONS_HH__
#define __BUILTIN_FRONTEND_EXTENSIONS_HH__

#include <cstdint>
#include <optional>
#include <string>

#include "builtin/frontend/memory_operand.hh"

namespace cryptoguard::builtin
{

// Compilers emit Zba, Zbb, Zbs, Zicond and Zcb for RVA22 and RVA23, and
// Unicorn has none of them.

/** Register numbers. */
struct Operands
{
    unsigned destination, first, second;
};

constexpr bool
isZcb(uint32_t word)
{
    return isShortByteAccess(word) || (word & 0xfc43) == 0x9c41;
}

Operands operandsOf(uint32_t word);
/** Its result, or nothing if it is no such instruction. */
std::optional<uint64_t> emulate(uint32_t word, uint64_t first,
                                uint64_t second);

/** The extension that an unknown instruction belongs to, if that is plain. */
std::string extensionOf(uint32_t word);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FRONTEND_EXTENSIONS_HH__
