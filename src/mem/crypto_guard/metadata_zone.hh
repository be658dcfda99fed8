#ifndef __MEM_CRYPTO_GUARD_METADATA_ZONE_HH__
#define __MEM_CRYPTO_GUARD_METADATA_ZONE_HH__

#include <iosfwd>

#include "mem/crypto_guard/core/memory.hh"
#include "mem/crypto_guard/core/sparse_array.hh"

namespace gem5
{

/**
 * A tag zone that takes no address from the system. Its bytes are kept here,
 * and its transfers are timed at the top of the memory that there is.
 */
class MetadataZone
{
  public:
    /** @param memory The range at whose top it is timed. */
    MetadataZone(cryptoguard::Extent zone, cryptoguard::Extent memory);

    bool holds(cryptoguard::Extent extent) const
    {
        return zone.contains(extent.address);
    }
    void read(cryptoguard::Extent extent, uint8_t *bytes) const;
    void write(cryptoguard::Extent extent, const uint8_t *bytes);
    /** Where a transfer of one of its extents goes. */
    cryptoguard::Extent timedAt(cryptoguard::Extent extent) const;

    void save(std::ostream &out) const;
    /** @throws ConfigError */
    void restore(std::istream &in);

  private:
    const cryptoguard::Extent zone;
    cryptoguard::Extent window;
    cryptoguard::SparseArray<uint64_t> words;
};

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_METADATA_ZONE_HH__
