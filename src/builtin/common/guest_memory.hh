#ifndef __BUILTIN_COMMON_GUEST_MEMORY_HH__
#define __BUILTIN_COMMON_GUEST_MEMORY_HH__

#include <functional>

#include "builtin/common/address_space.hh"

namespace cryptoguard::builtin
{

/** A process's memory, and the changes to it that pass no cache. */
class GuestMemory
{
  public:
    /** The shortest line. */
    static constexpr uint64_t Granule = 16;

    explicit GuestMemory(HostMemory &memory,
                         std::shared_ptr<FramePool> frames = nullptr)
        : space(
              memory,
              [this](Extent extent) {
                  written(extent);
                  if (onFunctionalWrite)
                      onFunctionalWrite(extent);
              },
              frames),
          granules(Bytes(memory.size.count / Granule))
    {
        space.onGrowth = [this](uint64_t pages) { grown(pages); };
    }
    virtual ~GuestMemory() = default;

    bool isSkipping() const { return skipping; }
    /** While it skips, a store sets the byte of its granule here. */
    uint8_t *stored() const { return granules.at(Address(0)); }

    /** When that ends, memory is handed what was stored in the meantime. */
    void skip(bool skips)
    {
        if (!std::exchange(skipping, skips) || skips)
            return;
        for (Address frame : space.framesUsed()) {
            const uint64_t last = (frame.value + PageSize) / Granule;
            for (uint64_t first = frame.value / Granule, end; first < last;
                 first = end + 1) {
                for (end = first; end < last && stored()[end];)
                    end++;
                if (end > first)
                    written({Address(first * Granule),
                             Bytes((end - first) * Granule)});
            }
        }
    }

    AddressSpace space;
    /** Told of each write by the loader or a system call. */
    std::function<void(Extent)> onFunctionalWrite;

  private:
    /** These bytes must reach the guard, and take no time. */
    virtual void written(Extent extent) = 0;
    virtual void grown(uint64_t pages) = 0;

    bool skipping = false;
    HostMemory granules;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_GUEST_MEMORY_HH__
