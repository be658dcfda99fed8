#include "mem/crypto_guard/core/tree/tree_scheme.hh"

#include <algorithm>

#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard::tree
{

namespace
{

/** The group's index in 40 bits, then its counter in 56. */
Nonce
nonceOf(Group group, uint64_t counter)
{
    return {group.index << 24 | counter >> 32, uint32_t(counter)};
}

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
      macs(parts.macs(metadata)), gcm(parseKey(config.key)),
      message{groupBlocks()}
{}

void
TreeScheme::load(Group group, uint8_t *plain, Plan *plan)
{
    const auto [block, arrived] =
        metadata.read(geometry.counterBlockOf(group), plan);
    // The key stream needs the counter, but not yet its check.
    if (plan)
        plan->open(message, arrived, {});
    open(group, format.get(block, geometry.slotOf(group)), plain, plan,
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
    plan.runInStages();
}

void
TreeScheme::open(Group group, uint64_t counter, uint8_t *plain, Plan *plan,
                 Traffic traffic)
{
    if (plan)
        plan->read(dataOf(group), traffic);
    const Block stored = macs->get(group, macTraffic(traffic), plan);
    if (!counter) {
        std::fill_n(plain, layout.groupSize.count, 0);
        return;
    }
    memory.read(dataOf(group), plain);
    const Block mac = gcm.apply(Direction::Decrypt, nonceOf(group, counter),
                                {plain, layout.groupSize.count}, plain);
    if (!std::equal(mac.begin(), mac.begin() + geometry.macSize.count,
                    stored.begin())) {
        throw Violation(
            group.address,
            "the MAC does not match the data, its address and counter " +
                std::to_string(counter));
    }
}

void
TreeScheme::seal(Group group, uint64_t counter, const uint8_t *plain,
                 Plan *plan, Traffic traffic)
{
    uint8_t sealed[MaxGroup.count];
    const Block mac = gcm.apply(Direction::Encrypt, nonceOf(group, counter),
                                {plain, layout.groupSize.count}, sealed);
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
