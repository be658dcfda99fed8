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
      message{groupBlocks(), cipher_type.masked},
      lastTimestamp((uint64_t(1) << config[TimestampBits]) - 1),
      key(parseKey(config.key)), cipher(cipher_type.make(key))
{}

Storage
TimestampedScheme::storage(const Config &config)
{
    const uint64_t groups = Layout(config).groups();
    const Bytes timestamps(divideUp(groups * config[TimestampBits], 8));
    const Bytes written_bits(divideUp(groups, 8));
    return {timestamps, timestamps + written_bits, TagSize * groups,
            TagSize * groups};
}

void
TimestampedScheme::check(const Config &config)
{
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
    Block stored;
    memory.read(dataOf(group), plain);
    memory.read(tagOf(group), stored.data());
    if (stored != with.apply(Direction::Decrypt, nonceOf(group, timestamp),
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
        cipher->apply(Direction::Encrypt, nonceOf(group, timestamp),
                      {plain, layout.groupSize.count}, sealed);
    memory.write(dataOf(group), sealed);
    memory.write(tagOf(group), tag.data());
    states.at(group.index) = {timestamp, true};
}

void
TimestampedScheme::load(Group group, uint8_t *plain, Plan *plan)
{
    if (plan) {
        const StepId data = plan->read(dataOf(group), Traffic::Data);
        const StepId tag = plan->read(tagOf(group), Traffic::Tag);
        plan->deliver(plan->open(message, NoStep, {data, tag}));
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
        const std::vector<Extent> rewritten = advance(group);
        StepId ready = plan->verified();
        if (!rewritten.empty()) {
            std::vector<StepId> reads;
            for (Extent extent : rewritten)
                reads.push_back(
                    plan->read(extent, Traffic::Reencryption, {ready}));
            ready = plan->reencrypt(message, rewritten.size() / 2,
                                    {plan->join(reads)});
        }
        const StepId sealed = plan->seal(message, {ready});
        for (Extent extent : rewritten)
            plan->write(extent, Traffic::Reencryption, {sealed});
        plan->write(dataOf(group), Traffic::Data, {sealed});
        plan->write(tagOf(group), Traffic::Tag, {sealed});
    }
    seal(group, states.get(group.index).timestamp, plain);
}

std::vector<Extent>
TimestampedScheme::advance(Group group)
{
    std::vector<Extent> rewritten;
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

std::vector<Extent>
TimestampedScheme::rekey()
{
    const std::unique_ptr<Cipher> old = std::move(cipher);
    nextKey();
    counters[Rekeys]++;
    std::vector<Extent> rewritten;
    forEachWritten([&](Group group) {
        uint8_t plain[MaxGroup.count];
        open(*old, group, states.get(group.index).timestamp, plain);
        seal(group, 0, plain);
        rewritten.insert(rewritten.end(), {dataOf(group), tagOf(group)});
    });
    return rewritten;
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
