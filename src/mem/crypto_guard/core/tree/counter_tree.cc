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
    uint8_t covered[sizeof bytes];
    std::copy(bytes.spill.begin(), bytes.spill.end(),
              std::copy_n(bytes.begin(), CounterBytes, covered));
    return truncated(gmac.apply(Direction::Encrypt, {iv.data(), iv.size()},
                                {covered, CounterBytes + geometry.spill.count},
                                {}, nullptr),
                     design.nodeMacBits);
}

void
CounterTree::verify(BlockId id, uint64_t counter, BlockBytes &bytes) const
{
    if (!counter) {
        bytes = {};
    } else if (memory.has(geometry.extentOf(id).address) &&
               !std::equal(bytes.begin() + CounterBytes, bytes.end(),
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
    if (memory.has(geometry.extentOf(id).address))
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
        store.put(geometry.parentOf(id), advance.after, plan);
    if (advance.overflowed)
        signSiblings(id, advance, parent.checked, store, plan);
    sign(id, advance.counter, bytes);
    if (plan)
        plan->node(AesBlocks, {ready, parent.checked});
}

/** Of a cached sibling too, memory has a copy that must stay valid. */
void
CounterTree::signSiblings(BlockId id, const Advance &advance, StepId ready,
                          MetadataStore &store, Plan *plan)
{
    std::vector<Extent> reread, rewritten;
    advance.forEachOther([&](unsigned slot, uint64_t was, uint64_t is) {
        const BlockId sibling{id.level, id.index - advance.slot + slot};
        if (sibling.index >= geometry.blocksAt(id.level))
            return;
        rewritten.push_back(geometry.extentOf(sibling));
        BlockBytes bytes;
        if (!design.rereadsCachedChildren && store.holds(sibling)) {
            bytes = store.read(sibling, nullptr).bytes;
        } else {
            reread.push_back(rewritten.back());
            geometry.read(memory, sibling, bytes);
            verify(sibling, was, bytes);
        }
        sign(sibling, is, bytes);
        geometry.write(memory, sibling, bytes);
    });
    if (!plan)
        return;
    overflows += advance.overflows();
    const StepId read =
        reread.empty() ? ready
                       : plan->readAll(reread, Traffic::Reencryption, ready);
    plan->writeAll(rewritten, Traffic::Reencryption,
                   plan->reauthenticate(AesBlocks, rewritten.size(), {read}));
}

void
CounterTree::save(std::ostream &out) const
{
    for (size_t at = 0; at < CounterBytes; at += 8)
        putWord(out, loadBig(&root[at], 8));
    for (size_t at = 0; at < geometry.spill.count; at += 8)
        putWord(out, loadBig(&root.spill[at], 8));
}

void
CounterTree::restore(std::istream &in)
{
    for (size_t at = 0; at < CounterBytes; at += 8)
        storeBig(&root[at], 8, getWord(in));
    for (size_t at = 0; at < geometry.spill.count; at += 8)
        storeBig(&root.spill[at], 8, getWord(in));
}

} // namespace cryptoguard::tree
