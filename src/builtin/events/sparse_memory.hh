#ifndef __BUILTIN_EVENTS_SPARSE_MEMORY_HH__
#define __BUILTIN_EVENTS_SPARSE_MEMORY_HH__

#include <array>
#include <deque>
#include <utility>
#include <vector>

#include "builtin/common/host_memory.hh"

namespace cryptoguard::builtin
{

/**
 * Zeros that take room in small pieces. The tags of a page are a fraction of a
 * page, so with scattered frames the host's own paging would waste the rest.
 */
class SparseMemory final : public Memory
{
  public:
    /** @param piece A power of two, from 16 to 256 bytes. */
    explicit SparseMemory(Bytes piece) : pieceBits(log2Of(piece.count)) {}

    void read(Extent extent, uint8_t *out) override
    {
        forEachPiece(extent, [&](Address at, size_t done, size_t size) {
            if (const uint8_t *bytes = entryOf(at).bytes)
                copyBytes(out + done, bytes + offsetOf(at), size);
            else
                std::memset(out + done, 0, size);
        });
    }

    void write(Extent extent, const uint8_t *in) override
    {
        forEachPiece(extent, [&](Address at, size_t done, size_t size) {
            Entry &entry = madeAt(at);
            copyBytes(entry.bytes + offsetOf(at), in + done, size);
            entry.key |= maskOf(at, size);
        });
    }

    /** Whether the block at that address was written. */
    bool has(Address at) const override
    {
        return entryOf(at).key & maskOf(at, 1);
    }
    /** The host fetches its way there, while other work goes on. */
    void expect(Address at) const { __builtin_prefetch(&table[homeOf(at)]); }

    void clear()
    {
        if (std::exchange(used, 0))
            table.assign(table.size(), {});
    }

  private:
    static constexpr uint64_t Block = 16, Blocks = 16;
    struct alignas(64) Slab : std::array<uint8_t, 1 << 16>
    {};

    struct Entry
    {
        /** The piece's number, above a bit for each block that was written. */
        uint64_t key = 0;
        uint8_t *bytes = nullptr;
    };

    uint64_t numberOf(Address at) const { return at.value >> pieceBits; }
    size_t pieceSize() const { return size_t(1) << pieceBits; }
    size_t offsetOf(Address at) const { return at.value & (pieceSize() - 1); }
    uint64_t maskOf(Address at, size_t size) const
    {
        const uint64_t first = offsetOf(at);
        return (2 << (first + size - 1) / Block) - (1 << first / Block);
    }

    template <typename Visit>
    void forEachPiece(Extent extent, Visit visit) const
    {
        for (size_t done = 0, size; done < extent.size.count; done += size) {
            const Address at = extent.address + Bytes(done);
            size =
                std::min(extent.size.count - done, pieceSize() - offsetOf(at));
            visit(at, done, size);
        }
    }

    size_t homeOf(Address at) const
    {
        return numberOf(at) * 0x9e3779b97f4a7c15 >> shift;
    }
    /** Its own, or else the empty one that it would take. */
    const Entry &entryOf(Address at) const
    {
        size_t place = homeOf(at);
        while (table[place].bytes &&
               table[place].key >> Blocks != numberOf(at))
            place = (place + 1) & (table.size() - 1);
        return table[place];
    }
    Entry &placeOf(Address at) { return table[&entryOf(at) - table.data()]; }

    Entry &madeAt(Address at)
    {
        if (Entry &found = placeOf(at); found.bytes)
            return found;
        if (2 * used >= table.size())
            grow();
        const size_t taken = used++ << pieceBits;
        if (taken == slabs.size() * sizeof(Slab))
            slabs.emplace_back();
        uint8_t *piece = &slabs[taken / sizeof(Slab)][taken % sizeof(Slab)];
        std::fill_n(piece, pieceSize(), 0);
        return placeOf(at) = {numberOf(at) << Blocks, piece};
    }

    void grow()
    {
        shift--;
        for (const Entry &entry :
             std::exchange(table, std::vector<Entry>(2 * table.size()))) {
            if (entry.bytes)
                placeOf(Address(entry.key >> Blocks << pieceBits)) = entry;
        }
    }

    unsigned pieceBits, shift = 64 - 8;
    std::vector<Entry> table{size_t(1) << (64 - shift)};
    std::deque<Slab> slabs;
    size_t used = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_SPARSE_MEMORY_HH__
