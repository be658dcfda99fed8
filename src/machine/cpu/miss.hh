#ifndef __MACHINE_CPU_MISS_HH__
#define __MACHINE_CPU_MISS_HH__

#include <algorithm>
#include <cstdint>

#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

/**
 * A record of CryptoGuard's own traces: an access below the caches, with what
 * the core did since the last record. docs/traces.md has the format.
 */
struct Miss
{
    enum Kind : char
    {
        Load = 'R',
        /** The read of a line that a store needs. */
        Store = 'S',
        Fetch = 'I',
        WriteBack = 'W',
        /** The loader or a system call wrote it, which takes no time. */
        Loaded = 'L',
        /** Counting starts again, and what was counted is kept. */
        Begin = 'B',
        End = 'E',
        /** It shows that the trace is whole. */
        Last = 'X'
    };

    Kind kind = Load;
    uint64_t address = 0;
    /** Of the in-order core, if memory took no time. */
    uint64_t cycles = 0;
    uint64_t instructions = 0, loads = 0, stores = 0;
    /** How many reads back is that which its address comes from; 0 for none.
     */
    uint64_t needs = 0;
    /** Of a write of only a part of its line. Otherwise zero. */
    uint8_t bytes = 0;

    bool isRead() const
    {
        return kind == Load || kind == Store || kind == Fetch;
    }
    bool isAccess() const { return isRead() || kind == WriteBack; }

    /** What it moves, where lines have that size. */
    Extent extent(Bytes line) const
    {
        const Address at(address), start = at.alignedDown(line);
        return bytes ? Extent{at, std::min(Bytes(bytes), start + line - at)}
                     : Extent{start, line};
    }
};

/**
 * Says, for each access of a trace in turn, whether it is answered. Writes are
 * posted, but a long run of them must not leave memory behind for ever.
 */
class AnswerRule
{
  public:
    bool operator()(const Miss &access)
    {
        writesInARow = access.isRead() ? 0 : (writesInARow + 1) % 32;
        return !writesInARow;
    }

  private:
    unsigned writesInARow = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_CPU_MISS_HH__
