#include "mem/crypto_guard/core/tree/merkle_tree.hh"

#include <algorithm>

#include "mem/crypto_guard/core/archive.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard::tree
{

namespace
{

bool
isZero(const uint8_t *bytes, Bytes size)
{
    return std::all_of(bytes, bytes + size.count,
                       [](uint8_t byte) { return !byte; });
}

Key
nodeKey(const Config &config)
{
    return deriveKey(parseKey(config.key), KeyUse::TreeNodes);
}

} // anonymous namespace

MerkleTree::MerkleTree(const Scheme::Context &context,
                       const Geometry &geometry)
    : geometry(geometry), memory(context.memory), counters(context.counters),
      aes(nodeKey(context.config)),
      ghash(Aes(deriveKey(nodeKey(context.config), KeyUse::TreeNodes))
                .encrypt({})),
      hashing(Engine(context.config).node(BlockSize.count / 16)),
      cache(Bytes(context.config.metadata_cache_bytes),
            context.config.metadata_cache_assoc)
{}

/** A universal hash under a block cipher: a MAC that needs no nonce. */
Block
MerkleTree::hashOf(BlockId id, const BlockBytes &bytes) const
{
    Block state = ghash.update({}, {bytes.data(), bytes.size()});
    Block place{};
    storeBig(place.data(), 8, geometry.extentOf(id).address.value);
    state = aes.encrypt(xored(state, place));
    if (isZero(state.data(), geometry.hashSize))
        state[0] = 1;
    return state;
}

Transfer
MerkleTree::transferOf(BlockId id) const
{
    const Traffic kind = id.level == BlockId::Macs ? Traffic::Tag
                         : id.level == 0           ? Traffic::Counter
                                                   : Traffic::Node;
    return {geometry.extentOf(id), kind};
}

BlockBytes
MerkleTree::readChecked(BlockId id, Plan *plan)
{
    const Extent extent = geometry.extentOf(id);
    BlockBytes bytes{};
    if (plan)
        plan->reads.push_back(transferOf(id));
    if (id.level == BlockId::Macs) {
        memory.read(extent, bytes.data());
        return bytes;
    }

    if (plan)
        plan->late += hashing;
    const BlockBytes parent =
        geometry.isUnderRoot(id) ? root : read(geometry.parentOf(id), plan);
    const uint8_t *expected = &parent[geometry.hashOffsetOf(id)];
    if (isZero(expected, geometry.hashSize))
        return bytes;
    memory.read(extent, bytes.data());
    if (!std::equal(expected, expected + geometry.hashSize.count,
                    hashOf(id, bytes).begin())) {
        throw Violation(
            extent.address,
            std::string(id.level ? "a tree node" : "a counter block") +
                " does not match the hash in its parent");
    }
    return bytes;
}

MerkleTree::Line &
MerkleTree::fetch(BlockId id, Plan &plan)
{
    const Address address = geometry.extentOf(id).address;
    if (Line *line = cache.inCache(address)) {
        cache.touch(*line);
        if (line->fetchedBy != plan.serial)
            plan.after = std::max(plan.after, line->fetchedBy);
        return *line;
    }
    if (Line *line = cache.inBuffer(address))
        return *line;
    return cache.insert(
        {id, address, readChecked(id, &plan), false, plan.serial});
}

BlockBytes
MerkleTree::read(BlockId id, Plan *plan)
{
    const Address address = geometry.extentOf(id).address;
    const Line *line = cache.inCache(address);
    if (!plan)
        return line ? line->bytes : readChecked(id, nullptr);
    if (line)
        counters.metadataHits++;
    else if (!cache.inBuffer(address))
        counters.metadataMisses++;
    return fetch(id, *plan).bytes;
}

void
MerkleTree::write(BlockId id, size_t offset, ByteView bytes, Plan *plan)
{
    if (plan) {
        Line &line = fetch(id, *plan);
        std::copy_n(bytes.data, bytes.size, &line.bytes[offset]);
        line.dirty = true;
        return;
    }
    // Written through, since a line made dirty would cost time later.
    BlockBytes block = read(id, nullptr);
    std::copy_n(bytes.data, bytes.size, &block[offset]);
    Line *line = cache.inCache(geometry.extentOf(id).address);
    if (line)
        line->bytes = block;
    if (!line || !line->dirty)
        writeOut(id, block, nullptr);
}

void
MerkleTree::update(BlockId id, size_t offset, ByteView bytes, Plan *plan)
{
    if (plan)
        read(id, plan);
    write(id, offset, bytes, plan);
}

void
MerkleTree::writeOut(BlockId id, const BlockBytes &bytes, Plan *plan)
{
    memory.write(geometry.extentOf(id), bytes.data());
    if (plan)
        plan->writes.push_back(transferOf(id));
    if (id.level == BlockId::Macs)
        return;

    if (plan)
        plan->late += hashing;
    const Block hash = hashOf(id, bytes);
    const size_t offset = geometry.hashOffsetOf(id);
    if (geometry.isUnderRoot(id)) {
        std::copy_n(hash.begin(), geometry.hashSize.count, &root[offset]);
        return;
    }
    update(geometry.parentOf(id), offset,
           {hash.data(), geometry.hashSize.count}, plan);
}

void
MerkleTree::settle(Plan &plan)
{
    while (const std::optional<Line> line = cache.takeDirty())
        writeOut(line->id, line->bytes, &plan);
}

void
MerkleTree::flush()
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
MerkleTree::save(std::ostream &out) const
{
    for (size_t at = 0; at < root.size(); at += 8)
        putWord(out, loadBig(&root[at], 8));
}

void
MerkleTree::restore(std::istream &in)
{
    for (size_t at = 0; at < root.size(); at += 8)
        storeBig(&root[at], 8, getWord(in));
}

} // namespace cryptoguard::tree
