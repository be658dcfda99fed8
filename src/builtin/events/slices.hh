#ifndef __BUILTIN_EVENTS_SLICES_HH__
#define __BUILTIN_EVENTS_SLICES_HH__

#include "builtin/common/measurement.hh"
#include "machine/regions/shared_regions.hh"

namespace cryptoguard::builtin
{

/** The figures that cores share, in slices of the time in which any counts. */
class Slices
{
  public:
    void add(const Figures &slice) { regions.add(Some{{{count++, slice}}}); }
    void begin(unsigned core) { regions.begin(core); }
    void keep(unsigned core) { regions.keep(core); }

    /** In the order of time. */
    std::vector<Figures> kept() const
    {
        std::vector<Figures> all;
        for (const auto &[number, slice] : regions.kept.numbered)
            all.push_back(slice);
        return all;
    }

  private:
    struct Some
    {
        std::map<uint64_t, Figures> numbered;

        void add(const Some &more)
        {
            numbered.insert(more.numbered.begin(), more.numbered.end());
        }
    };

    SharedRegions<Some> regions;
    uint64_t count = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_SLICES_HH__
