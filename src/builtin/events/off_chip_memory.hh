#ifndef __BUILTIN_EVENTS_OFF_CHIP_MEMORY_HH__
#define __BUILTIN_EVENTS_OFF_CHIP_MEMORY_HH__

#include "builtin/common/guard_hosting.hh"
#include "builtin/events/sparse_memory.hh"

namespace cryptoguard::builtin
{

/** The ciphertext of a guest's memory, and the tag zone. */
class OffChipMemory final : public Memory
{
  public:
    OffChipMemory(const Config &config, Bytes guest)
        : zone{Address(config.metadata_base),
               schemeType(config.scheme).storage(config).offChip},
          guest(guest), data(std::in_place, guest, 1)
    {}

    /** From now on, ciphertext lasts only until forgetData(). */
    void keepDataBriefly()
    {
        data.reset();
        metadata = SparseMemory(Bytes(64));
    }
    void forgetData() { brief.clear(); }
    bool has(Address at) const override
    {
        return data || (isData(at) && brief.has(at));
    }

    void read(Extent extent, uint8_t *out) override
    {
        if (!isData(extent.address))
            metadata.read(extent, out);
        else if (data)
            data->read(extent, out);
        else
            brief.read(extent, out);
    }

    void write(Extent extent, const uint8_t *in) override
    {
        if (isData(extent.address))
            return data ? data->write(extent, in) : brief.write(extent, in);
        // The MACs of data that has gone are zeros, and need no room.
        const uint8_t *const end = in + extent.size.count;
        if (data || std::any_of(in, end, [](uint8_t b) { return b; }) ||
            metadata.has(extent.address))
            metadata.write(extent, in);
    }

    void expect(Address line) const
    {
        if (data)
            __builtin_prefetch(data->at(line));
    }

  private:
    bool isData(Address at) const
    {
        return at.value < guest.count && !zone.contains(at);
    }

    const Extent zone;
    const Bytes guest;
    std::optional<HostMemory> data;
    SparseMemory brief{Bytes(64)}, metadata{Bytes(256)};
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_OFF_CHIP_MEMORY_HH__
