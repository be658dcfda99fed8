#ifndef __MEM_CRYPTO_GUARD_CORE_SPARSE_ARRAY_HH__
#define __MEM_CRYPTO_GUARD_CORE_SPARSE_ARRAY_HH__

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace cryptoguard
{

/** An array of zeros that takes host memory only where it was written. */
template <typename T>
class SparseArray
{
  public:
    T get(uint64_t index) const
    {
        const uint64_t page = index / PageItems;
        if (page >= pages.size() || !pages[page])
            return T{};
        return (*pages[page])[index % PageItems];
    }

    T &at(uint64_t index)
    {
        const uint64_t page = index / PageItems;
        if (page >= pages.size())
            pages.resize(page + 1);
        if (!pages[page])
            pages[page] = std::make_unique<Page>();
        return (*pages[page])[index % PageItems];
    }

    /** Calls visit(index, item), in order, for at least every written item. */
    template <typename Visit>
    void forEach(Visit visit) const
    {
        for (uint64_t page = 0; page < pages.size(); page++) {
            for (uint64_t i = 0; pages[page] && i < PageItems; i++)
                visit(page * PageItems + i, (*pages[page])[i]);
        }
    }

  private:
    /** The lines of one of a guest's pages, which may lie far from the rest.
     */
    static constexpr uint64_t PageItems = 64;
    using Page = std::array<T, PageItems>;
    std::vector<std::unique_ptr<Page>> pages;
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_SPARSE_ARRAY_HH__
