#ifndef __GEM5_POLICIES_STRIDE_PER_CORE_HH__
#define __GEM5_POLICIES_STRIDE_PER_CORE_HH__

#include "mem/cache/prefetch/stride.hh"
#include "params/StridePerCore.hh"

namespace gem5::prefetch
{

/**
 * gem5 gives each requestor a table, but all one indexing policy, which points
 * into the newest. Copies of a program then spoil each other's strides, and
 * nothing is fetched. This points the policy at the table that is wanted.
 */
class StridePerCore : public Stride
{
  public:
    explicit StridePerCore(const StridePerCoreParams &p) : Stride(p) {}

    void calculatePrefetch(const PrefetchInfo &access,
                           std::vector<AddrPriority> &addresses,
                           const CacheAccessor &cache) override
    {
        unsigned index = 0;
        for (StrideEntry &entry : findTable(access.getRequestorId()))
            pcTableInfo.indexingPolicy->setEntry(&entry, index++);
        Stride::calculatePrefetch(access, addresses, cache);
    }
};

} // namespace gem5::prefetch

#endif // __GEM5_POLICIES_STRIDE_PER_CORE_HH__
