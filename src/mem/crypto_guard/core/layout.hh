#ifndef __MEM_CRYPTO_GUARD_CORE_LAYOUT_HH__
#define __MEM_CRYPTO_GUARD_CORE_LAYOUT_HH__

#include <optional>
#include <vector>

#include "mem/crypto_guard/core/config.hh"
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

/** Numbers the protected groups without gaps, so that metadata has none. */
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
    }

    uint64_t groups() const { return total; }

    /** The group that holds an address, unless it is unprotected. */
    std::optional<Group> find(Address address) const
    {
        for (const Zone &zone : zones) {
            if (zone.extent.contains(address)) {
                const Bytes offset = address - zone.extent.address;
                return Group{address.alignedDown(groupSize),
                             zone.firstIndex + (offset.count >> groupBits)};
            }
        }
        return std::nullopt;
    }

    Group at(uint64_t index) const
    {
        auto zone = zones.rbegin();
        while (index < zone->firstIndex)
            ++zone;
        return {zone->extent.address + groupSize * (index - zone->firstIndex),
                index};
    }

    const Bytes groupSize;

  private:
    struct Zone
    {
        Extent extent;
        uint64_t firstIndex;
    };

    const unsigned groupBits;
    std::vector<Zone> zones;
    uint64_t total = 0;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_LAYOUT_HH__
