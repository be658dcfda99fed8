#include <algorithm>

#include "mem/crypto_guard/core/formats/formats.hh"

namespace cryptoguard::tree
{

namespace
{

constexpr unsigned Slots = 128, SetSlots = 64;
using Minors = std::array<uint32_t, Slots>;

// The two formats of the paper's Fig. 13, in an order of ours.
constexpr Field IsRebased{0, 1};

/** Zero counter compression: only the minors that are not zero take room. */
namespace zcc
{

constexpr Field Major{1, 56}, Width{57, 7}, Map{64, 1}, MapWords{64, 32};
constexpr unsigned MinorsAt = 192;

/** The bits that each minor has, when so many are in use. */
unsigned
widthFor(unsigned used)
{
    return used <= 16 ? 16 : used <= 32 ? 8 : used <= 64 ? 256 / used : 3;
}

/** How many minors before that slot are in use. */
unsigned
rankOf(const BlockBytes &block, unsigned slot)
{
    unsigned rank = 0;
    for (unsigned at = 0; at < slot; at += MapWords.width) {
        const Field part{Map.offset + at, std::min(MapWords.width, slot - at)};
        rank += __builtin_popcountll(part.of(block));
    }
    return rank;
}

Field
minorsOf(const BlockBytes &block)
{
    return {MinorsAt, unsigned(Width.of(block))};
}

uint64_t
minorOf(const BlockBytes &block, unsigned slot)
{
    return Map[slot].of(block) ? minorsOf(block)[rankOf(block, slot)].of(block)
                               : 0;
}

/** Returns false, and does nothing, if the minors would need packing anew. */
bool
advanceInPlace(BlockBytes &block, unsigned slot)
{
    const Field own = minorsOf(block)[rankOf(block, slot)];
    if (Map[slot].of(block)) {
        const bool fits = own.of(block) < own.limit();
        own.set(block, own.of(block) + fits);
        return fits;
    }
    const unsigned used = rankOf(block, Slots);
    if (widthFor(used + 1) != own.width)
        return false;
    for (unsigned end = MinorsAt + used * own.width, bits; end > own.offset;
         end -= bits) {
        bits = std::min(end - own.offset, CounterFormat::Bits);
        Field{end - bits + own.width, bits}.set(
            block, Field{end - bits, bits}.of(block));
    }
    own.set(block, 1);
    Map[slot].set(block, 1);
    return true;
}

/** All minors at zero. */
BlockBytes
startAt(uint64_t major)
{
    BlockBytes block{};
    Major.set(block, major);
    return block;
}

} // namespace zcc

/** Minor counter rebasing: two sets of 3-bit minors, each with a base. */
namespace mcr
{

/** The major and the first base lie where the other format has its major. */
constexpr Field Major{1, 49}, Bases{50, 7}, Minor{64, 3};

bool
advance(BlockBytes &block, unsigned slot)
{
    if (Minor[slot].of(block) < Minor.limit()) {
        Minor[slot].set(block, Minor[slot].of(block) + 1);
        return false;
    }
    const unsigned first = slot / SetSlots * SetSlots;
    uint64_t smallest = Minor.limit();
    for (unsigned each = first; each < first + SetSlots; each++)
        smallest = std::min(smallest, Minor[each].of(block));

    const Field base = Bases[slot / SetSlots];
    const uint64_t moved =
        base.of(block) + (smallest ? smallest : Minor.limit() + 1);
    if (moved > base.limit()) {
        // By two, since a base and a minor together can pass the next major.
        block = zcc::startAt((Major.of(block) + 2) << base.width);
        return true;
    }
    base.set(block, moved);
    for (unsigned each = first; each < first + SetSlots; each++) {
        const uint64_t minor = Minor[each].of(block) + (each == slot);
        Minor[each].set(block, smallest ? minor - smallest : 0);
    }
    return !smallest;
}

BlockBytes
encode(uint64_t major, const Minors &minors)
{
    BlockBytes block = zcc::startAt(major);
    IsRebased.set(block, 1);
    Bases[1].set(block, Bases[0].of(block));
    for (unsigned slot = 0; slot < Slots; slot++)
        Minor[slot].set(block, minors[slot]);
    return block;
}

} // namespace mcr

class Morphable : public CounterFormat
{
  public:
    std::string name() const override { return "morphable counters"; }
    unsigned slots() const override { return Slots; }
    size_t bytesTaken() const override { return CounterBytes; }

    uint64_t get(const BlockBytes &block, unsigned slot) const override
    {
        if (!IsRebased.of(block))
            return zcc::Major.of(block) + zcc::minorOf(block, slot);
        return (mcr::Major.of(block) << mcr::Bases.width) +
               mcr::Bases[slot / SetSlots].of(block) +
               mcr::Minor[slot].of(block);
    }

    bool advance(BlockBytes &block, unsigned slot) const override
    {
        if (IsRebased.of(block))
            return mcr::advance(block, slot);
        if (zcc::advanceInPlace(block, slot))
            return false;

        Minors minors{};
        const Field stored = zcc::minorsOf(block);
        unsigned used = 0;
        for (unsigned each = 0; each < Slots; each++) {
            if (zcc::Map[each].of(block))
                minors[each] = stored[used++].of(block);
        }
        const uint64_t major = zcc::Major.of(block);
        const uint32_t largest =
            *std::max_element(minors.begin(), minors.end());
        used += !minors[slot]++;

        const Field packed{zcc::MinorsAt, zcc::widthFor(used)};
        if (std::max(largest, minors[slot]) > packed.limit()) {
            block = zcc::startAt(major + largest + 1);
            return true;
        }
        if (used > SetSlots) {
            block = mcr::encode(major, minors);
            return false;
        }
        block = zcc::startAt(major);
        zcc::Width.set(block, packed.width);
        for (unsigned each = 0, rank = 0; each < Slots; each++) {
            if (minors[each]) {
                zcc::Map[each].set(block, 1);
                packed[rank++].set(block, minors[each]);
            }
        }
        return false;
    }
};

} // anonymous namespace

const CounterFormat &
morphableCounters()
{
    static const Morphable format;
    return format;
}

} // namespace cryptoguard::tree
