#include "mem/crypto_guard/metadata_zone.hh"

#include "mem/crypto_guard/core/archive.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace gem5
{

namespace cg = cryptoguard;

namespace
{

constexpr uint64_t Page = 4096, EndOfWords = ~uint64_t(0);

} // anonymous namespace

MetadataZone::MetadataZone(cg::Extent zone, cg::Extent memory) : zone(zone)
{
    window.size = std::min(
        memory.size, cg::Bytes(cg::divideUp(zone.size.count, Page) * Page));
    window.address = cg::Address(memory.end().value - window.size.count);
}

void
MetadataZone::read(cg::Extent extent, uint8_t *bytes) const
{
    const uint64_t first = (extent.address - zone.address).count;
    for (uint64_t at = first; at < first + extent.size.count; at++)
        *bytes++ = words.get(at / 8) >> at % 8 * 8;
}

void
MetadataZone::write(cg::Extent extent, const uint8_t *bytes)
{
    const uint64_t first = (extent.address - zone.address).count;
    for (uint64_t at = first; at < first + extent.size.count; at++) {
        uint64_t &word = words.at(at / 8);
        const unsigned shift = at % 8 * 8;
        word ^= ((word >> shift ^ *bytes++) & 0xff) << shift;
    }
}

cg::Extent
MetadataZone::timedAt(cg::Extent extent) const
{
    // A zone that is larger than memory goes round it.
    const uint64_t offset =
        std::min((extent.address - zone.address).count % window.size.count,
                 window.size.count - extent.size.count);
    return {window.address + cg::Bytes(offset), extent.size};
}

void
MetadataZone::save(std::ostream &out) const
{
    words.forEach([&](uint64_t index, uint64_t word) {
        if (word) {
            cg::putWord(out, index);
            cg::putWord(out, word);
        }
    });
    cg::putWord(out, EndOfWords);
}

void
MetadataZone::restore(std::istream &in)
{
    for (uint64_t index; (index = cg::getWord(in)) != EndOfWords;) {
        cg::require(index <= zone.size.count / 8,
                    "the guard's checkpoint is damaged");
        words.at(index) = cg::getWord(in);
    }
}

} // namespace gem5
