#ifndef __MEM_CRYPTO_GUARD_CORE_LAYOUT_HH__
#define __MEM_CRYPTO_GUARD_CORE_LAYOUT_HH__

#include <optional>
#include <vector>

#include "mem/crypto_guard/core/config.hh"
#include "mem/crypto_guard/core/shuffle.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

constexpr Bytes MaxGroup{4096};

/** The unit of encryption and of authentication. */
struct Group
{
    Address address;
    /** Its position among the protected groups. */
    uint64_t index;
};

/**
 * Numbers the protected groups without gaps, so that metadata has none. With
 * `scatter_pages`, the pages come in a shuffled order.
 */
class Layout
{
  public:
    explicit Layout(const Config &config)
        : groupSize(config.group_bytes), groupBits(log2Of(config.group_bytes))
    {
        for (auto [start, end] : config.protected_ranges) {
            zones.push_back({{Address(start), Bytes(end - start)}, total});
            total += (end - start) >> groupBits;
        }
        if (config.scatter_pages)
            pages = Shuffle(total >> (PageBits - groupBits));
    }

    uint64_t groups() const { return total; }

    /** The group that holds an address, unless it is unprotected. */
    std::optional<Group> find(Address address) const
    {
        for (const Zone &zone : zones) {
            if (zone.extent.contains(address)) {
                const Bytes offset = address - zone.extent.address;
                const uint64_t nth =
                    zone.firstIndex + (offset.count >> groupBits);
                return Group{address.alignedDown(groupSize),
                             onPage(pages.forward(pageOf(nth)), nth)};
            }
        }
        return std::nullopt;
    }

    Group at(uint64_t index) const
    {
        const uint64_t nth = onPage(pages.back(pageOf(index)), index);
        auto zone = zones.rbegin();
        while (nth < zone->firstIndex)
            ++zone;
        return {zone->extent.address + groupSize * (nth - zone->firstIndex),
                index};
    }

    const Bytes groupSize;

  private:
    struct Zone
    {
        Extent extent;
        uint64_t firstIndex;
    };

    static constexpr unsigned PageBits = 12;

    uint64_t pageOf(uint64_t n) const { return n >> (PageBits - groupBits); }
    uint64_t onPage(uint64_t page, uint64_t n) const
    {
        return n ^ (page ^ pageOf(n)) << (PageBits - groupBits);
    }

    const unsigned groupBits;
    Shuffle pages;
    std::vector<Zone> zones;
    uint64_t total = 0;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_LAYOUT_HH__
