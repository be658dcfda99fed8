#ifndef __MEM_CRYPTO_GUARD_CORE_ARCHIVE_HH__
#define __MEM_CRYPTO_GUARD_CORE_ARCHIVE_HH__

#include <cstdint>
#include <istream>
#include <ostream>

#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

/** A checkpoint is a sequence of 64-bit big-endian words. */
inline void
putWord(std::ostream &out, uint64_t word)
{
    uint8_t bytes[8];
    storeBig(bytes, 8, word);
    out.write(reinterpret_cast<const char *>(bytes), 8);
}

inline uint64_t
getWord(std::istream &in)
{
    uint8_t bytes[8];
    if (!in.read(reinterpret_cast<char *>(bytes), 8))
        throw ConfigError("the guard's checkpoint is missing or truncated");
    return loadBig(bytes, 8);
}

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_ARCHIVE_HH__
