// What a tree does in an access. tree_type.cc puts one together.

#include "mem/crypto_guard/core/tree/tree_scheme.hh"

#include <algorithm>
#include <typeinfo>

namespace cryptoguard::tree
{

namespace
{

constexpr uint8_t NoBytes[MaxGroup.count] = {};

} // anonymous namespace

void
TreeScheme::load(Group group, uint8_t *plain, Plan *plan)
{
    // What the requester will wait for longest is asked for first.
    const StepId data = plan && speculative
                            ? plan->read(dataOf(group), Traffic::Data)
                            : NoStep;
    const MetadataStore::Found found =
        metadata.read(geometry.counterBlockOf(group), plan);
    const Block mac = plan ? planLoad(group, data, found, *plan)
                           : macs->read(group, nullptr, Traffic::Tag).mac;
    open(group, format.get(found.bytes, geometry.slotOf(group)), mac, plain);
    if (plan)
        loaded(group, *plan);
}

/** Returns the MAC. A key stream needs its counter, but not the check. */
Block
TreeScheme::planLoad(Group group, StepId data,
                     const MetadataStore::Found &counter, Plan &plan)
{
    if (staged && speculative)
        plan.deliver(
            plan.openEarly(message, counter.arrived, data, NoStep).decrypted,
            NoStep);
    else if (staged)
        plan.open(message, counter.arrived, {});
    if (!speculative)
        data = plan.read(dataOf(group), Traffic::Data);
    const auto [mac, tag] = macs->read(group, &plan, Traffic::Tag);

    if (!staged && speculative) {
        const Plan::Opened early =
            plan.openEarly(message, counter.arrived, data, tag);
        plan.deliver(early.decrypted,
                     plan.join({early.checked, counter.checked}));
    } else if (!staged) {
        const StepId opened = plan.open(message, counter.arrived, {data, tag});
        plan.deliver(plan.join({opened, counter.checked}));
    }
    return mac;
}

void
TreeScheme::store(Group group, const uint8_t *plain, Plan *plan)
{
    const BlockId id = geometry.counterBlockOf(group);
    const unsigned slot = geometry.slotOf(group);
    const MetadataStore::Found found = metadata.read(id, plan);
    if (!plan) {
        const uint64_t counter = format.get(found.bytes, slot);
        if (counter || !staged) {
            states.at(group.index).written = true;
            return seal(group, counter, plain, NoStep, nullptr, Traffic::Data,
                        nullptr);
        }
    }

    const Advance advance(format, found.bytes, slot, group.address);
    metadata.put(id, advance.after, plan);
    if (advance.overflowed && staged)
        reencryptInStages(group, advance, plan);
    // A pad from a counter that is not yet trusted might be an old one.
    const StepId sealed =
        !plan    ? NoStep
        : staged ? plan->seal(message)
                 : plan->seal(message, {plan->verified(), found.checked});
    states.at(group.index).written = true;
    seal(group, advance.counter, plain, sealed, plan, Traffic::Data, plan);
    if (advance.overflowed && !staged)
        reencryptAtOnce(group, advance, found.checked, *plan);
    advanced(group, advance, plan);
}

/** A hook or a store of MACs that is not ours may look at the bytes. */
Ageing
TreeScheme::ageing() const
{
    return hasOwnMacs || typeid(*this) != typeid(TreeScheme)
               ? Ageing::WithBytes
               : Ageing::LoadsAndStores;
}

void
TreeScheme::age(Group group, bool stores, Plan *plan)
{
    if (!plan && !staged)
        return;
    const BlockId id = geometry.counterBlockOf(group);
    const unsigned slot = geometry.slotOf(group);
    const MetadataStore::Found found = metadata.read(id, plan);
    if (stores && (plan || !format.get(found.bytes, slot))) {
        const Advance advance(format, found.bytes, slot, group.address);
        metadata.put(id, advance.after, plan);
        if (advance.overflowed && staged)
            reencryptInStages(group, advance, plan);
        else if (advance.overflowed)
            reencryptAtOnce(group, advance, found.checked, *plan);
    }
    macs->age(group, stores, plan);
}

void
TreeScheme::open(Group group, uint64_t counter, const Block &mac,
                 uint8_t *plain)
{
    if (staged ? !counter || !memory.has(group.address) : !isWritten(group)) {
        std::fill_n(plain, layout.groupSize.count, 0);
        return;
    }
    memory.read(dataOf(group), plain);
    cipher.open(group, counter, mac, plain);
}

void
TreeScheme::seal(Group group, uint64_t counter, const uint8_t *plain,
                 StepId ready, Plan *plan, Traffic traffic, Plan *timed)
{
    uint8_t sealed[MaxGroup.count];
    Block mac{};
    if (plain) {
        mac = cipher.seal(group, counter, plain, sealed);
        memory.write(dataOf(group), sealed);
    }
    if (timed)
        timed->write(dataOf(group), traffic, {ready});
    macs->write(group, mac, ready, timed,
                traffic == Traffic::Data ? Traffic::Tag : traffic);
    stored(group, plain ? sealed : NoBytes, mac, ready, plan);
}

bool
TreeScheme::isSealedUnder(Group group, uint64_t counter)
{
    uint8_t bytes[MaxGroup.count];
    memory.read(dataOf(group), bytes);
    return cipher.opens(group, counter,
                        macs->read(group, nullptr, Traffic::Tag).mac, bytes);
}

template <typename Visit>
void
TreeScheme::forEachChanged(Group cause, const Advance &advance, Visit visit)
{
    advance.forEachOther([&](unsigned slot, uint64_t was, uint64_t is) {
        const uint64_t index = cause.index - advance.slot + slot;
        if (index < layout.groups())
            visit(layout.at(index), was, is);
    });
}

/** A group's first write moves its counter on, even if it is functional. */
void
TreeScheme::reencryptInStages(Group cause, const Advance &advance, Plan *plan)
{
    uint64_t groups = 0;
    forEachChanged(
        cause, advance, [&](Group group, uint64_t was, uint64_t is) {
            if (plan)
                plan->read(dataOf(group), Traffic::Reencryption);
            const Block mac =
                macs->read(group, plan, Traffic::Reencryption).mac;
            uint8_t plain[MaxGroup.count];
            open(group, was, mac, plain);
            seal(group, is, memory.has(group.address) ? plain : nullptr,
                 NoStep, plan, Traffic::Reencryption, plan);
            groups++;
        });
    if (plan) {
        counters[PageReencryptions] += advance.overflows();
        plan->reencrypt(message, groups);
    }
}

void
TreeScheme::reencryptAtOnce(Group cause, const Advance &advance, StepId ready,
                            Plan &plan)
{
    counters[PageReencryptions] += advance.overflows();
    std::vector<Extent> rewritten, of_macs;
    forEachChanged(cause, advance, [&](Group group, uint64_t, uint64_t) {
        rewritten.push_back(dataOf(group));
        // The MACs are neighbours, so they move in whole blocks.
        const Address block = macs->of(group).address.alignedDown(BlockSize);
        if (!macs->withData &&
            (of_macs.empty() || of_macs.back().address != block))
            of_macs.push_back({block, BlockSize});
    });
    const uint64_t groups = rewritten.size();
    rewritten.insert(rewritten.end(), of_macs.begin(), of_macs.end());
    const StepId read = plan.readAll(rewritten, Traffic::Reencryption, ready);
    const StepId done = plan.reencryptAtOnce(message, groups, {read});
    plan.writeAll(rewritten, Traffic::Reencryption, done);

    forEachChanged(
        cause, advance, [&](Group group, uint64_t was, uint64_t is) {
            if (!memory.has(group.address))
                return stored(group, NoBytes, {}, done, &plan);
            uint8_t bytes[MaxGroup.count];
            if (!isWritten(group)) {
                // Its bytes are never needed, but a hook's cost is.
                std::fill_n(bytes, layout.groupSize.count, 0);
                const Block mac = cipher.seal(group, is, bytes, bytes);
                return stored(group, bytes, mac, done, &plan);
            }
            const Block stale = macs->read(group, nullptr, Traffic::Tag).mac;
            open(group, was, stale, bytes);
            seal(group, is, bytes, done, &plan, Traffic::Reencryption,
                 nullptr);
        });
}

void
TreeScheme::settle(Plan &plan)
{
    metadata.settle(plan);
    if (staged)
        plan.verifyInStages();
}

void
TreeScheme::flush()
{
    macs->flush();
    metadata.flush();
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
    const Extent block = geometry.extentOf(geometry.counterBlockOf(group));
    return {dataOf(group), macs->of(group), block};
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
    macs->requireFlushed();
    metadata.save(out);
    Scheme::save(out);
}

void
TreeScheme::restore(std::istream &in)
{
    metadata.restore(in);
    Scheme::restore(in);
}

void
TreeScheme::saveNonVolatile(std::ostream &out) const
{
    metadata.integrity().save(out);
}

void
TreeScheme::recover(std::istream &kept, Plan &)
{
    metadata.restore(kept);
}

} // namespace cryptoguard::tree
