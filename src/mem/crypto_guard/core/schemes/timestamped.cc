#include "mem/crypto_guard/core/schemes/timestamped.hh"

#include <algorithm>

#include "mem/crypto_guard/core/archive.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

TimestampedScheme::TimestampedScheme(const Context &context,
                                     CipherType cipher_type)
    : Scheme(context), cipherType(cipher_type),
      job(Engine(config).message(groupBlocks(), cipher_type.masked)),
      lastTimestamp((uint64_t(1) << config.timestamp_bits) - 1),
      key(parseKey(config.key)), cipher(cipher_type.make(key))
{}

Storage
TimestampedScheme::storage(const Config &config)
{
    const uint64_t groups = Layout(config).groups();
    const Bytes timestamps(divideUp(groups * config.timestamp_bits, 8));
    const Bytes written_bits(divideUp(groups, 8));
    return {timestamps, timestamps + written_bits, TagSize * groups,
            TagSize * groups};
}

void
TimestampedScheme::check(const Config &config)
{
    require(config.timestamp_bits >= 1 && config.timestamp_bits <= 32,
            "a timestamp has 1 to 32 bits");
    require(!config.fixed_key || config.on_overflow != "rekey",
            "a key-synthesized engine cannot change its key, so it cannot "
            "rekey; choose halt or wrap on overflow");
}

void
TimestampedScheme::open(const Cipher &with, Group group, uint32_t timestamp,
                        uint8_t *plain)
{
    Block stored;
    memory.read(dataOf(group), plain);
    memory.read(tagOf(group), stored.data());
    if (stored != with.apply(Direction::Decrypt,
                             {group.address.value, timestamp},
                             {plain, layout.groupSize.count}, plain)) {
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
        cipher->apply(Direction::Encrypt, {group.address.value, timestamp},
                      {plain, layout.groupSize.count}, sealed);
    memory.write(dataOf(group), sealed);
    memory.write(tagOf(group), tag.data());
    states.at(group.index) = {timestamp, true};
}

void
TimestampedScheme::load(Group group, uint8_t *plain, Plan *plan)
{
    if (plan) {
        plan->reads.push_back({dataOf(group), Traffic::Data});
        plan->reads.push_back({tagOf(group), Traffic::Tag});
        plan->open(job);
    }
    const GroupState state = states.get(group.index);
    if (state.written)
        open(*cipher, group, state.timestamp, plain);
    else
        std::fill_n(plain, layout.groupSize.count, 0);
}

void
TimestampedScheme::store(Group group, const uint8_t *plain, Plan *plan)
{
    if (plan) {
        advance(group, *plan);
        plan->seal(job);
        plan->writes.push_back({dataOf(group), Traffic::Data});
        plan->writes.push_back({tagOf(group), Traffic::Tag});
    }
    seal(group, states.get(group.index).timestamp, plain);
}

void
TimestampedScheme::advance(Group group, Plan &plan)
{
    if (states.get(group.index).timestamp == lastTimestamp) {
        if (config.on_overflow == "halt")
            throw Overflow(group.address, config.timestamp_bits);
        if (config.on_overflow == "wrap")
            counters.timestampWraps++;
        else
            rekey(plan);
    }
    uint32_t &timestamp = states.at(group.index).timestamp;
    timestamp = (timestamp + 1) & lastTimestamp;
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

void
TimestampedScheme::rekey(Plan &plan)
{
    const std::unique_ptr<Cipher> old = std::move(cipher);
    nextKey();
    counters.rekeys++;
    forEachWritten([&](Group group) {
        uint8_t plain[MaxGroup.count];
        open(*old, group, states.get(group.index).timestamp, plain);
        seal(group, 0, plain);
        for (Extent extent : {dataOf(group), tagOf(group)}) {
            plan.reads.push_back({extent, Traffic::Reencryption});
            plan.writes.push_back({extent, Traffic::Reencryption});
        }
        plan.reencrypt(job);
    });
}

void
TimestampedScheme::save(std::ostream &out) const
{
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
