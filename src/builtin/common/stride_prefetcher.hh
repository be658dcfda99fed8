#ifndef __BUILTIN_COMMON_STRIDE_PREFETCHER_HH__
#define __BUILTIN_COMMON_STRIDE_PREFETCHER_HH__

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "builtin/common/address_space.hh"

namespace cryptoguard::builtin
{

/**
 * Learns the stride of each instruction's misses, and asks for the next lines
 * within their page. The sizes are those of gem5's StridePrefetcher.
 */
class StridePrefetcher
{
  public:
    explicit StridePrefetcher(unsigned cores) : tables(cores) {}

    /** Of a miss, or of the first use of a line that it has brought. */
    void observe(unsigned core, uint64_t pc, Address line)
    {
        wanted.erase(std::remove(wanted.begin(), wanted.end(), line),
                     wanted.end());
        Set &set = tables[core][pc / 2 % Sets];
        const auto entry =
            std::find_if(set.begin(), set.end(),
                         [&](const Entry &e) { return e.pc == pc; });
        if (entry == set.end()) {
            std::rotate(set.begin(), set.begin() + 1, set.end());
            set.back() = {pc, line.value};
            return;
        }
        const int64_t stride =
            line.value - std::exchange(entry->last, line.value);
        if (!stride)
            return;
        const int change = stride == entry->stride ? 1 : -1;
        entry->confidence = std::clamp(entry->confidence + change, 0, Certain);
        if (entry->confidence < Confident) {
            entry->stride = stride;
            return;
        }
        for (int ahead = 1; ahead <= Degree; ahead++) {
            const Address next(line.value + ahead * entry->stride);
            if (pageOf(next.value) == pageOf(line.value) &&
                !std::count(wanted.begin(), wanted.end(), next))
                wanted.push_back(next);
        }
        while (wanted.size() > Queue)
            wanted.pop_front();
    }

    /** The lines to ask for, oldest first. */
    std::deque<Address> wanted;

  private:
    static constexpr int Confident = 4, Certain = 7, Degree = 4;
    static constexpr size_t Sets = 16, Queue = 32;

    struct Entry
    {
        uint64_t pc = 1, last = 0;
        int64_t stride = 0;
        int confidence = Confident;
    };
    using Set = std::array<Entry, 4>;

    std::vector<std::array<Set, Sets>> tables;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_STRIDE_PREFETCHER_HH__
