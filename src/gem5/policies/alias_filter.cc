#include "gem5/policies/alias_filter.hh"

#include "base/cache/cache_entry.hh"
#include "cpu/o3/dyn_inst.hh"

namespace gem5::o3
{

AliasFilter::AliasFilter(const AliasFilterParams &p)
    : BaseIndexingPolicy(p, p.entries, 2), window(p.window)
{
    fatal_if(assoc != 2, "%s needs an SSITAssoc of 2", name());
}

void
AliasFilter::regProbeListeners()
{
    // A parameter that named the parent would be a cycle.
    SimObject &cpu = *find(name().substr(0, name().rfind('.')).c_str());
    using Listener = ProbeListenerArg<AliasFilter, DynInstPtr>;
    listener = cpu.getProbeManager()->connect<Listener>(
        this, "Commit", &AliasFilter::committed);
}

std::vector<ReplaceableEntry *>
AliasFilter::getPossibleEntries(const Addr &pc) const
{
    const std::vector<ReplaceableEntry *> &ways =
        sets[pc >> setShift & setMask];
    if (!rates.isRare(pc))
        return {ways[0]};
    static_cast<CacheEntry *>(ways[1])->invalidate();
    return {ways[1]};
}

void
AliasFilter::committed(const DynInstPtr &inst)
{
    instructions++;
    if (!inst->effAddrValid())
        return;
    while (!stores.empty() && stores.front().first + window < instructions)
        stores.pop_front();
    const Addr block = inst->effAddr / cryptoguard::AliasBytes;
    const auto is_alias = [&](auto &store) { return store.second == block; };
    if (inst->isStore())
        stores.emplace_back(instructions, block);
    else if (inst->isLoad())
        rates.count(inst->pcState().instAddr(),
                    std::any_of(stores.begin(), stores.end(), is_alias));
}

} // namespace gem5::o3
