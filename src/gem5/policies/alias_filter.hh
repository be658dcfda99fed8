#ifndef __GEM5_POLICIES_ALIAS_FILTER_HH__
#define __GEM5_POLICIES_ALIAS_FILTER_HH__

#include <deque>

#include "cpu/o3/dyn_inst_ptr.hh"
#include "machine/cpu/store_sets.hh"
#include "mem/cache/tags/indexing_policies/base.hh"
#include "params/AliasFilter.hh"
#include "sim/probe/probe.hh"

namespace gem5::o3
{

/**
 * Puts cryptoguard::AliasRates before an O3's store sets, whose only hook is
 * the indexing of their table. A load that is kept out is shown a spare entry,
 * which is emptied at each look.
 */
class AliasFilter : public BaseIndexingPolicy
{
  public:
    explicit AliasFilter(const AliasFilterParams &p);

    void regProbeListeners() override;

    std::vector<ReplaceableEntry *>
    getPossibleEntries(const Addr &pc) const override;
    Addr regenerateAddr(const Addr &tag,
                        const ReplaceableEntry *entry) const override
    {
        return tag << tagShift | entry->getSet() << setShift;
    }

  private:
    void committed(const DynInstPtr &inst);

    const unsigned window;
    ProbeListenerPtr<> listener;

    cryptoguard::AliasRates rates;
    uint64_t instructions = 0;
    /** Those within the window: the number and the block of each. */
    std::deque<std::pair<uint64_t, Addr>> stores;
};

} // namespace gem5::o3

#endif // __GEM5_POLICIES_ALIAS_FILTER_HH__
