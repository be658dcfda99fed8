#include "mem/crypto_guard/core/tree/counter_tree_scheme.hh"

namespace cryptoguard::tree
{

SchemeType
CounterTreeScheme::type(const std::string &name, const std::string &summary,
                        Designer designer)
{
    SchemeType type;
    type.name = name;
    type.summary = summary;
    type.authenticates = true;
    type.catches = {true, true, true};
    type.parameters = {MetadataCacheBytes, MetadataCacheWays};
    type.counters = {MetadataHits, MetadataMisses, PageReencryptions,
                     NodeOverflows};
    TagStore::declare(type);
    type.make = [designer](const Context &context) {
        return std::make_unique<CounterTreeScheme>(context,
                                                   designer(context.config));
    };
    type.storage = [designer](const Config &config) {
        const Geometry geometry = designer(config).geometry(config);
        const Storage of_tags = TagStore::storage(config, geometry.macSize);
        Storage storage = geometry.storage();
        storage.onChip =
            of_tags.onChip + Bytes(config[MetadataCacheBytes]) + BlockSize;
        storage.ecc = of_tags.ecc;
        return storage;
    };
    type.check = [](const Config &config) {
        checkMetadataCache(config);
        TagStore::check(config);
        GroupCipher::check(config);
    };
    return type;
}

CounterTreeScheme::CounterTreeScheme(const Context &context,
                                     const Design &design)
    : Scheme(context), geometry(design.geometry(config)),
      format(design.formatAt(0)), cipher(config, design.dataMacBits),
      message{groupBlocks()}, speculative(speculates(config)),
      metadata(context, geometry, metadataCacheOf(config),
               std::make_unique<CounterTree>(context, design)),
      tags(context, geometry.macSize)
{}

void
CounterTreeScheme::load(Group group, uint8_t *plain, Plan *plan)
{
    // What the requester will wait for longest is asked for first.
    StepId data = NoStep;
    if (plan && speculative)
        data = plan->read(dataOf(group), Traffic::Data);
    const MetadataStore::Found counter =
        metadata.read(geometry.counterBlockOf(group), plan);
    if (plan && speculative) {
        const Plan::Opened early = plan->openEarly(
            message, counter.arrived, data, tags.fetch(group, *plan));
        plan->deliver(early.decrypted,
                      plan->join({early.checked, counter.checked}));
    } else if (plan) {
        data = plan->read(dataOf(group), Traffic::Data);
        const StepId tag = tags.fetch(group, *plan);
        const StepId opened =
            plan->open(message, counter.arrived, {data, tag});
        plan->deliver(plan->join({opened, counter.checked}));
    }
    if (isWritten(group))
        open(group, format.get(counter.bytes, geometry.slotOf(group)), plain);
    else
        std::fill_n(plain, layout.groupSize.count, 0);
}

void
CounterTreeScheme::store(Group group, const uint8_t *plain, Plan *plan)
{
    const BlockId id = geometry.counterBlockOf(group);
    const MetadataStore::Found found = metadata.read(id, plan);
    uint64_t counter = format.get(found.bytes, geometry.slotOf(group));
    StepId done = NoStep;
    if (plan) {
        const Advance advance(format, found.bytes, geometry.slotOf(group),
                              group.address);
        metadata.write(id, 0, {advance.after.data(), CounterBytes}, plan);
        counter = advance.counter;
        // A pad from a counter that is not yet trusted might be an old one.
        done = plan->seal(message, {plan->verified(), found.checked});
        plan->write(dataOf(group), Traffic::Data, {done});
        tags.send(group, done, *plan);
        if (advance.overflowed)
            reencryptOthers(group, advance, found.checked, *plan);
    }
    uint8_t sealed[MaxGroup.count];
    const Block mac = seal(group, counter, plain, sealed);
    states.at(group.index).written = true;
    stored(group, sealed, mac, done, plan);
}

void
CounterTreeScheme::open(Group group, uint64_t counter, uint8_t *plain)
{
    memory.read(dataOf(group), plain);
    cipher.open(group, counter, tags.get(group), plain);
}

Block
CounterTreeScheme::seal(Group group, uint64_t counter, const uint8_t *plain,
                        uint8_t *sealed)
{
    const Block mac = cipher.seal(group, counter, plain, sealed);
    memory.write(dataOf(group), sealed);
    tags.put(group, mac);
    return mac;
}

void
CounterTreeScheme::reencryptOthers(Group cause, const Advance &advance,
                                   StepId ready, Plan &plan)
{
    counters[PageReencryptions]++;
    std::vector<Extent> rewritten;
    Extent macs{};
    advance.forEachOther([&](unsigned slot, uint64_t was, uint64_t is) {
        const uint64_t index = cause.index - advance.slot + slot;
        if (index >= layout.groups())
            return;
        const Group group = layout.at(index);
        if (rewritten.empty())
            macs.address = tags.of(group).address;
        macs.size = tags.of(group).end() - macs.address;
        rewritten.push_back(dataOf(group));
        if (isWritten(group)) {
            uint8_t bytes[MaxGroup.count];
            open(group, was, bytes);
            seal(group, is, bytes, bytes);
        }
    });
    const uint64_t groups = rewritten.size();
    // The MACs are neighbours, so they move in whole blocks.
    for (Address at = macs.address.alignedDown(BlockSize);
         !tags.inEcc && at < macs.end(); at = at + BlockSize)
        rewritten.push_back({at, BlockSize});
    const StepId read = plan.readAll(rewritten, Traffic::Reencryption, ready);
    plan.writeAll(rewritten, Traffic::Reencryption,
                  plan.reencryptAtOnce(message, groups, {read}));
}

void
CounterTreeScheme::flush()
{
    tags.flush();
    metadata.flush();
}

void
CounterTreeScheme::evict(Group group)
{
    tags.evict(group);
    metadata.evict(geometry.counterBlockOf(group));
}

Footprint
CounterTreeScheme::footprint(Group group) const
{
    return {dataOf(group), tags.of(group),
            geometry.extentOf(geometry.counterBlockOf(group))};
}

uint64_t
CounterTreeScheme::timestamp(Group group)
{
    return format.get(
        metadata.read(geometry.counterBlockOf(group), nullptr).bytes,
        geometry.slotOf(group));
}

void
CounterTreeScheme::save(std::ostream &out) const
{
    tags.requireFlushed();
    metadata.save(out);
    Scheme::save(out);
}

void
CounterTreeScheme::restore(std::istream &in)
{
    metadata.restore(in);
    Scheme::restore(in);
}

} // namespace cryptoguard::tree
