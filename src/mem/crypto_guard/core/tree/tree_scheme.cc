#include "mem/crypto_guard/core/tree/tree_scheme.hh"

#include <algorithm>

#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/tag_store.hh"

namespace cryptoguard::tree
{

namespace
{

Traffic
macTraffic(Traffic data)
{
    return data == Traffic::Data ? Traffic::Tag : data;
}

} // anonymous namespace

TreeScheme::TreeScheme(const Context &context, Parts parts)
    : Scheme(context), geometry(parts.geometry), format(parts.counters),
      metadata(context, geometry, std::move(parts.cache),
               std::move(parts.tree)),
      macs(parts.macs(metadata)), cipher(config, 8 * geometry.macSize.count),
      message{groupBlocks()}, speculative(speculates(config))
{}

void
TreeScheme::load(Group group, uint8_t *plain, Plan *plan)
{
    const bool early = plan && speculative;
    const StepId data =
        early ? plan->read(dataOf(group), Traffic::Data) : NoStep;
    const MetadataStore::Found found =
        metadata.read(geometry.counterBlockOf(group), plan);
    // The key stream needs the counter, but not yet its check.
    if (early) {
        plan->deliver(
            plan->openEarly(message, found.arrived, data, NoStep).decrypted,
            NoStep);
    } else if (plan) {
        plan->open(message, found.arrived, {});
        plan->read(dataOf(group), Traffic::Data);
    }
    open(group, format.get(found.bytes, geometry.slotOf(group)), plain, plan,
         Traffic::Data);
}

void
TreeScheme::store(Group group, const uint8_t *plain, Plan *plan)
{
    const BlockId id = geometry.counterBlockOf(group);
    const unsigned slot = geometry.slotOf(group);
    const BlockBytes before = metadata.read(id, plan).bytes;
    BlockBytes after = before;
    if (plan || !format.get(before, slot)) {
        const bool overflowed = format.advance(after, slot);
        if (format.get(after, slot) >> CounterFormat::Bits)
            throw Overflow(group.address, CounterFormat::Bits);
        metadata.write(id, 0, {after.data(), after.size()}, plan);
        if (overflowed)
            reencryptPage(group, before, after, *plan);
    }
    if (plan)
        plan->seal(message);
    seal(group, format.get(after, slot), plain, plan, Traffic::Data);
    states.at(group.index).written = true;
}

void
TreeScheme::settle(Plan &plan)
{
    metadata.settle(plan);
    plan.verifyInStages();
}

void
TreeScheme::open(Group group, uint64_t counter, uint8_t *plain, Plan *plan,
                 Traffic traffic)
{
    const Block stored = macs->get(group, macTraffic(traffic), plan);
    if (!counter) {
        std::fill_n(plain, layout.groupSize.count, 0);
        return;
    }
    memory.read(dataOf(group), plain);
    cipher.open(group, counter, truncated(stored, 8 * geometry.macSize.count),
                plain);
}

void
TreeScheme::seal(Group group, uint64_t counter, const uint8_t *plain,
                 Plan *plan, Traffic traffic)
{
    uint8_t sealed[MaxGroup.count];
    const Block mac = cipher.seal(group, counter, plain, sealed);
    memory.write(dataOf(group), sealed);
    if (plan)
        plan->write(dataOf(group), traffic);
    macs->put(group, mac, macTraffic(traffic), plan);
}

void
TreeScheme::reencryptPage(Group cause, const BlockBytes &before,
                          const BlockBytes &after, Plan &plan)
{
    counters[PageReencryptions]++;
    const unsigned own = geometry.slotOf(cause);
    uint64_t groups = 0;
    for (unsigned slot = 0; slot < format.slots(); slot++) {
        const uint64_t was = format.get(before, slot);
        const uint64_t is = format.get(after, slot);
        if (slot == own || is == was)
            continue;
        const Group group = layout.at(cause.index - own + slot);
        uint8_t plain[MaxGroup.count];
        plan.read(dataOf(group), Traffic::Reencryption);
        open(group, was, plain, &plan, Traffic::Reencryption);
        seal(group, is, plain, &plan, Traffic::Reencryption);
        groups++;
    }
    plan.reencrypt(message, groups);
}

void
TreeScheme::evict(Group group)
{
    macs->evict(group);
    metadata.evict(geometry.counterBlockOf(group));
}

Footprint
TreeScheme::footprint(Group group) const
{
    return {dataOf(group), geometry.macOf(group),
            geometry.extentOf(geometry.counterBlockOf(group))};
}

uint64_t
TreeScheme::timestamp(Group group)
{
    return format.get(
        metadata.read(geometry.counterBlockOf(group), nullptr).bytes,
        geometry.slotOf(group));
}

void
TreeScheme::save(std::ostream &out) const
{
    metadata.save(out);
    Scheme::save(out);
}

void
TreeScheme::restore(std::istream &in)
{
    metadata.restore(in);
    Scheme::restore(in);
}

} // namespace cryptoguard::tree
