#include "mem/crypto_guard/core/tree/metadata_store.hh"

#include <algorithm>

namespace cryptoguard::tree
{

namespace
{

Traffic
trafficOf(BlockId id)
{
    return id.level == BlockId::Macs ? Traffic::Tag
           : id.level == 0           ? Traffic::Counter
                                     : Traffic::Node;
}

StepId
booked(BlockId id, StepId transfer, Plan &plan)
{
    return plan.atLevel(std::max(id.level, 0), transfer);
}

} // anonymous namespace

MetadataStore::MetadataStore(const Scheme::Context &context,
                             const Geometry &geometry, MetadataCache cache,
                             std::unique_ptr<IntegrityTree> tree)
    : geometry(geometry), memory(context.memory),
      hits(context.counters[MetadataHits]),
      misses(context.counters[MetadataMisses]), cache(std::move(cache)),
      tree(std::move(tree)), ordered(this->tree->ordersItsSteps())
{}

BlockBytes
MetadataStore::readChecked(BlockId id, Plan *plan)
{
    BlockBytes bytes;
    memory.read(geometry.extentOf(id), bytes.data());
    if (id.level != BlockId::Macs)
        tree->admit(id, bytes, *this, plan);
    return bytes;
}

/** An access counts a block once, however often it comes back to it. */
MetadataStore::Line &
MetadataStore::fetch(BlockId id, Plan &plan)
{
    const Extent extent = geometry.extentOf(id);
    Line *line = cache.inCache(extent.address);
    if (line) {
        cache.touch(*line);
        hits += line->lastPlan != plan.serial();
    } else if (!(line = cache.inBuffer(extent.address))) {
        misses++;
        const StepId read = booked(id, plan.read(extent, trafficOf(id)), plan);
        line = &cache.insert({id, extent.address, readChecked(id, &plan),
                              false, plan.refer(read)});
        if (ordered)
            line->check = plan.refer(plan.last());
    }
    if (!ordered && line->lastPlan != plan.serial())
        plan.waitFor({line->fetch.serial, StepRef::Verified});
    line->lastPlan = plan.serial();
    return *line;
}

MetadataStore::Found
MetadataStore::read(BlockId id, Plan *plan)
{
    if (plan) {
        const Line &line = fetch(id, *plan);
        return {line.bytes, plan->waitFor(line.fetch),
                plan->waitFor(line.check)};
    }
    const Line *line = cache.find(geometry.extentOf(id).address);
    return {line ? line->bytes : readChecked(id, nullptr), NoStep};
}

void
MetadataStore::write(BlockId id, size_t offset, ByteView bytes, Plan *plan)
{
    if (plan) {
        Line &line = fetch(id, *plan);
        std::copy_n(bytes.data, bytes.size, &line.bytes[offset]);
        line.dirty = true;
        return;
    }
    // Written through, since a line made dirty would cost time later.
    BlockBytes block = read(id, nullptr).bytes;
    std::copy_n(bytes.data, bytes.size, &block[offset]);
    Line *line = cache.find(geometry.extentOf(id).address);
    if (line)
        line->bytes = block;
    if (!line || !line->dirty)
        writeOut(id, block, nullptr);
}

void
MetadataStore::writeOut(BlockId id, BlockBytes bytes, Plan *plan)
{
    const Extent extent = geometry.extentOf(id);
    if (plan && !ordered)
        booked(id, plan->write(extent, trafficOf(id)), *plan);
    if (id.level != BlockId::Macs)
        tree->release(id, bytes, *this, plan);
    if (plan && ordered)
        booked(id, plan->write(extent, trafficOf(id), {plan->last()}), *plan);
    memory.write(extent, bytes.data());
}

void
MetadataStore::settle(Plan &plan)
{
    while (const std::optional<Line> line = cache.takeDirty()) {
        if (ordered)
            plan.join({plan.waitFor(line->check)});
        writeOut(line->id, line->bytes, &plan);
    }
}

void
MetadataStore::flush()
{
    // A functional write dirties nothing, so one pass in any order will do.
    for (Line &line : cache.cached()) {
        if (line.dirty) {
            line.dirty = false;
            writeOut(line.id, line.bytes, nullptr);
        }
    }
}

void
MetadataStore::evict(BlockId id)
{
    if (Line *line = cache.find(geometry.extentOf(id).address)) {
        if (line->dirty)
            writeOut(id, line->bytes, nullptr);
        cache.drop(*line);
    }
}

void
MetadataStore::save(std::ostream &out) const
{
    for (const Line &line : cache.cached())
        require(!line.dirty, "the metadata cache was not written back before "
                             "the checkpoint");
    tree->save(out);
}

} // namespace cryptoguard::tree
