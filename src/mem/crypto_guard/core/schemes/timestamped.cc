#include "mem/crypto_guard/core/schemes/timestamped.hh"

#include <algorithm>
#include <typeinfo>

#include "mem/crypto_guard/core/archive.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

TimestampedScheme::TimestampedScheme(const Context &context,
                                     CipherType cipher_type)
    : Scheme(context), cipherType(cipher_type),
      message{groupBlocks(), cipher_type.masked},
      lastTimestamp((uint64_t(1) << config[TimestampBits]) - 1),
      speculative(speculates(config)), width(WholeTag.under(config)),
      tags(context, width.slot), key(parseKey(config.key)),
      cipher(cipher_type.make(key))
{}

Storage
TimestampedScheme::storage(const Config &config)
{
    // Memory that is never written has one version, and that from the start.
    const uint64_t all = Layout(config).groups(),
                   groups = all - std::min(all, config.read_only_bytes /
                                                    config.group_bytes);
    const Bytes written_bits(divideUp(groups, 8));
    Storage storage = MacStore::storage(config, WholeTag.under(config).slot);
    storage.timestamps = Bytes(divideUp(groups * config[TimestampBits], 8));
    storage.onChip += storage.timestamps + written_bits;
    return storage;
}

void
TimestampedScheme::check(const Config &config)
{
    MacStore::check(config);
    require(!config.fixed_key || config[OnOverflow] != "rekey",
            "a key-synthesized engine cannot change its key, so it cannot "
            "rekey; choose halt or wrap on overflow");
}

Nonce
TimestampedScheme::nonceOf(Group group, uint32_t timestamp)
{
    return {group.address.value, timestamp};
}

void
TimestampedScheme::open(const Cipher &with, Group group, uint32_t timestamp,
                        uint8_t *plain)
{
    memory.read(dataOf(group), plain);
    const Block stored = tags.get(group);
    const Block due = with.apply(Direction::Decrypt, nonceOf(group, timestamp),
                                 {plain, layout.groupSize.count}, plain);
    if (stored != truncated(due, width.bits)) {
        throw Violation(
            group.address,
            "the tag does not match the data, its address and timestamp " +
                std::to_string(timestamp));
    }
}

void
TimestampedScheme::seal(Group group, uint32_t timestamp, const uint8_t *plain)
{
    uint8_t sealed[MaxGroup.count];
    const Block tag =
        cipher->apply(Direction::Encrypt, nonceOf(group, timestamp),
                      {plain, layout.groupSize.count}, sealed);
    memory.write(dataOf(group), sealed);
    tags.put(group, tag);
    states.at(group.index) = {timestamp, true};
}

/** Apart, so that a load with no plan does not pay for its registers. */
[[gnu::noinline]] void
TimestampedScheme::planLoad(Group group, Plan &plan)
{
    const StepId data = plan.read(dataOf(group), Traffic::Data);
    const StepId tag = tags.fetch(group, plan);
    if (speculative) {
        const Plan::Opened early = plan.openEarly(message, NoStep, data, tag);
        plan.deliver(early.decrypted, early.checked);
    } else {
        plan.deliver(plan.open(message, NoStep, {data, tag}));
    }
}

void
TimestampedScheme::load(Group group, uint8_t *plain, Plan *plan)
{
    if (plan)
        planLoad(group, *plan);
    const GroupState state = states.get(group.index);
    if (state.written)
        open(*cipher, group, state.timestamp, plain);
    else
        std::fill_n(plain, layout.groupSize.count, 0);
}

void
TimestampedScheme::planStore(Group group, Plan &plan)
{
    const std::vector<Group> groups = advance(group);
    std::vector<Extent> rewritten;
    for (Group each : groups) {
        rewritten.push_back(dataOf(each));
        if (!tags.withData)
            rewritten.push_back(tags.of(each));
    }
    StepId ready = plan.verified();
    if (!rewritten.empty()) {
        ready = plan.readAll(rewritten, Traffic::Reencryption, ready);
        ready = plan.reencrypt(message, groups.size(), {ready});
    }
    const StepId sealed = plan.seal(message, {ready});
    plan.writeAll(rewritten, Traffic::Reencryption, sealed);
    plan.write(dataOf(group), Traffic::Data, {sealed});
    tags.send(group, sealed, plan);
}

void
TimestampedScheme::store(Group group, const uint8_t *plain, Plan *plan)
{
    if (plan)
        planStore(group, *plan);
    seal(group, states.get(group.index).timestamp, plain);
}

/** A class that derives from this one may look at the bytes. */
Ageing
TimestampedScheme::ageing() const
{
    return typeid(*this) != typeid(TimestampedScheme) ? Ageing::WithBytes
           : tags.isCached()                          ? Ageing::LoadsAndStores
                                                      : Ageing::Stores;
}

void
TimestampedScheme::age(Group group, bool stores, Plan *plan)
{
    if (!stores)
        return tags.age(group, false, plan);
    if (plan)
        planStore(group, *plan);
    states.at(group.index).written = true;
}

std::vector<Group>
TimestampedScheme::advance(Group group)
{
    std::vector<Group> rewritten;
    if (states.get(group.index).timestamp == lastTimestamp) {
        if (config[OnOverflow] == "halt")
            throw Overflow(group.address, config[TimestampBits]);
        if (config[OnOverflow] == "wrap")
            counters[TimestampWraps]++;
        else
            rewritten = rekey();
    }
    uint32_t &timestamp = states.at(group.index).timestamp;
    timestamp = (timestamp + 1) & lastTimestamp;
    return rewritten;
}

void
TimestampedScheme::nextKey()
{
    Key next =
        cipherType.adjust(deriveKey(key, KeyUse::NextEpoch), key, previousKey);
    previousKey = std::move(key);
    key = std::move(next);
    cipher = cipherType.make(key);
    keyEpoch++;
}

std::vector<Group>
TimestampedScheme::rekey()
{
    const std::unique_ptr<Cipher> old = std::move(cipher);
    nextKey();
    counters[Rekeys]++;
    std::vector<Group> rewritten;
    forEachWritten([&](Group group) {
        rewritten.push_back(group);
        const uint32_t was =
            std::exchange(states.at(group.index).timestamp, 0);
        if (!memory.has(group.address))
            return;
        uint8_t plain[MaxGroup.count];
        open(*old, group, was, plain);
        seal(group, 0, plain);
    });
    return rewritten;
}

void
TimestampedScheme::save(std::ostream &out) const
{
    tags.requireFlushed();
    putWord(out, keyEpoch);
    Scheme::save(out);
}

void
TimestampedScheme::restore(std::istream &in)
{
    const uint64_t saved_epoch = getWord(in);
    require(saved_epoch >> 32 == 0, "the guard's checkpoint is damaged");
    while (keyEpoch < saved_epoch)
        nextKey();
    Scheme::restore(in);
}

} // namespace cryptoguard
