#include "mem/crypto_guard/core/tree/counter_tree.hh"

#include "mem/crypto_guard/core/archive.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"

namespace cryptoguard::tree
{

namespace
{

constexpr Bytes MacSlot{BlockSize.count - CounterBytes};
constexpr uint32_t AesBlocks = BlockSize.count / 16;

} // anonymous namespace

Geometry
Design::geometry(const Config &config) const
{
    std::vector<uint64_t> arities;
    for (const CounterFormat *format : formats)
        arities.push_back(format->slots());
    return {config, arities, MacSlot};
}

Advance::Advance(const CounterFormat &format, const BlockBytes &before,
                 unsigned slot, Address of)
    : format(format), slot(slot), before(before), after(before),
      overflowed(format.advance(after, slot)), counter(format.get(after, slot))
{
    if (!counter || counter >> CounterFormat::Bits)
        throw Overflow(of, CounterFormat::Bits);
}

CounterTree::CounterTree(const Scheme::Context &context, const Design &design)
    : design(design), geometry(design.geometry(context.config)),
      gmac(deriveKey(parseKey(context.config.key), KeyUse::TreeNodes)),
      memory(context.memory), overflows(context.counters[NodeOverflows])
{}

MetadataStore::Found
CounterTree::parentOf(BlockId id, MetadataStore &store, Plan *plan) const
{
    return geometry.isUnderRoot(id) ? MetadataStore::Found{root, NoStep}
                                    : store.read(geometry.parentOf(id), plan);
}

Block
CounterTree::macOf(BlockId id, uint64_t counter, const BlockBytes &bytes) const
{
    const uint64_t place =
        (geometry.extentOf(id).address - geometry.extentOf({0, 0}).address) /
        BlockSize;
    const auto iv = nonceOf(place, counter).bytes();
    return truncated(gmac.apply(Direction::Encrypt, {iv.data(), iv.size()},
                                {bytes.data(), CounterBytes}, {}, nullptr),
                     design.nodeMacBits);
}

void
CounterTree::verify(BlockId id, uint64_t counter, BlockBytes &bytes) const
{
    if (!counter) {
        bytes = {};
    } else if (!std::equal(bytes.begin() + CounterBytes, bytes.end(),
                           macOf(id, counter, bytes).begin())) {
        throw Violation(
            geometry.extentOf(id).address,
            std::string(id.level ? "a tree node" : "a counter block") +
                " does not match its MAC and the counter in its parent");
    }
}

void
CounterTree::sign(BlockId id, uint64_t counter, BlockBytes &bytes) const
{
    std::copy_n(macOf(id, counter, bytes).begin(), MacSlot.count,
                &bytes[CounterBytes]);
}

/** A check needs the parent's counter, but not yet the parent's own check. */
void
CounterTree::admit(BlockId id, BlockBytes &bytes, MetadataStore &store,
                   Plan *plan)
{
    const StepId arrived = plan ? plan->last() : NoStep;
    const MetadataStore::Found parent = parentOf(id, store, plan);
    if (plan)
        plan->join({plan->node(AesBlocks, {arrived, parent.arrived}),
                    parent.checked});
    verify(id, design.formatAt(id.level + 1).get(parent.bytes, slotOf(id)),
           bytes);
}

void
CounterTree::release(BlockId id, BlockBytes &bytes, MetadataStore &store,
                     Plan *plan)
{
    const StepId ready = plan ? plan->last() : NoStep;
    const MetadataStore::Found parent = parentOf(id, store, plan);
    const Advance advance(design.formatAt(id.level + 1), parent.bytes,
                          slotOf(id), geometry.extentOf(id).address);
    if (geometry.isUnderRoot(id))
        root = advance.after;
    else
        store.write(geometry.parentOf(id), 0,
                    {advance.after.data(), CounterBytes}, plan);
    if (advance.overflowed)
        signSiblings(id, advance, parent.checked, plan);
    sign(id, advance.counter, bytes);
    if (plan)
        plan->node(AesBlocks, {ready, parent.checked});
}

/** Of a cached sibling too, memory has a copy that must stay valid. */
void
CounterTree::signSiblings(BlockId id, const Advance &advance, StepId ready,
                          Plan *plan)
{
    std::vector<Extent> rewritten;
    advance.forEachOther([&](unsigned slot, uint64_t was, uint64_t is) {
        const BlockId sibling{id.level, id.index - advance.slot + slot};
        if (sibling.index >= geometry.blocksAt(id.level))
            return;
        const Extent extent =
            rewritten.emplace_back(geometry.extentOf(sibling));
        BlockBytes bytes;
        memory.read(extent, bytes.data());
        verify(sibling, was, bytes);
        sign(sibling, is, bytes);
        memory.write(extent, bytes.data());
    });
    if (!plan)
        return;
    overflows++;
    const StepId read = plan->readAll(rewritten, Traffic::Reencryption, ready);
    plan->writeAll(rewritten, Traffic::Reencryption,
                   plan->reauthenticate(AesBlocks, rewritten.size(), {read}));
}

void
CounterTree::save(std::ostream &out) const
{
    for (size_t at = 0; at < CounterBytes; at += 8)
        putWord(out, loadBig(&root[at], 8));
}

void
CounterTree::restore(std::istream &in)
{
    for (size_t at = 0; at < CounterBytes; at += 8)
        storeBig(&root[at], 8, getWord(in));
}

} // namespace cryptoguard::tree
