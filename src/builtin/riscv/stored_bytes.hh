#ifndef __BUILTIN_RISCV_STORED_BYTES_HH__
#define __BUILTIN_RISCV_STORED_BYTES_HH__

#include <array>
#include <deque>

#include "builtin/common/address_space.hh"

namespace cryptoguard::builtin
{

/** Which bytes a guest has stored while it skipped, to the shortest line. */
class StoredBytes
{
  public:
    static constexpr uint64_t Granule = 16;
    using Page = std::array<bool, PageSize / Granule>;

    explicit StoredBytes(Bytes memory)
        : numbers(Bytes(memory.count / PageSize * sizeof(uint32_t)))
    {}

    /** It lasts until takeEach(). */
    Page &around(Address address)
    {
        uint32_t &number = numberOf(address);
        if (!number) {
            pages.emplace_back();
            number = pages.size();
        }
        return pages[number - 1];
    }

    /** Calls visit(extent) for each run of them in those frames. */
    template <typename Visit>
    void takeEach(const std::set<Address> &frames, Visit visit)
    {
        for (Address frame : frames) {
            const uint32_t number = std::exchange(numberOf(frame), 0);
            if (!number)
                continue;
            const Page &page = pages[number - 1];
            for (auto first = page.begin(), end = first; end != page.end();) {
                first = std::find(end, page.end(), true);
                end = std::find(first, page.end(), false);
                if (first != end)
                    visit({frame + Bytes(Granule * (first - page.begin())),
                           Bytes(Granule * (end - first))});
            }
        }
        pages.clear();
    }

  private:
    uint32_t &numberOf(Address address) const
    {
        return reinterpret_cast<uint32_t *>(
            numbers.at(Address(0)))[address.value / PageSize];
    }

    /** For each frame, from 1. Frames lie far apart, and their pages do not.
     */
    HostMemory numbers;
    std::deque<Page> pages;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_STORED_BYTES_HH__
