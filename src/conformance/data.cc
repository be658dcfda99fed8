// That a scheme keeps what it is given, and shows it to nobody.

#include <algorithm>
#include <sstream>

#include "conformance/checks.hh"
#include "mem/crypto_guard/core/crypto/block.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::conformance
{

namespace
{

/** Some values of a parameter besides the one that it has. */
std::vector<Value>
alternatives(const Parameter &parameter, const Value &value)
{
    if (const bool *flag = std::get_if<bool>(&value))
        return {!*flag};
    if (const uint64_t *count = std::get_if<uint64_t>(&value))
        return {*count / 2, *count * 2};
    if (const double *real = std::get_if<double>(&value))
        return {*real / 2, *real * 2};
    return {parameter.choices.begin(), parameter.choices.end()};
}

bool
isUsable(const Config &config)
{
    try {
        checked(config);
        return true;
    } catch (const ConfigError &) {
        return false;
    }
}

void
refusesDamage(const Config &config, Subject &source)
{
    std::stringstream saved;
    source.guard.flush();
    source.guard.save(saved);
    const std::string whole = saved.str();
    for (size_t size : {size_t(0), whole.size() / 2, whole.size() - 1}) {
        std::stringstream state(whole.substr(0, size));
        try {
            Subject(config, 0).guard.restore(state);
        } catch (const ConfigError &) {
            continue;
        }
        throw Fault("it restored from a checkpoint that was cut short");
    }
}

} // anonymous namespace

void
roundTrips(const Config &config, uint64_t seed)
{
    Subject subject(config, seed);
    subject.run(2500);
    subject.readBack();
}

void
survivesOverflows(const Config &config, uint64_t seed)
{
    // One counter runs far ahead, and then others must find room beside it.
    for (bool timed : {false, true}) {
        Subject subject(config, seed);
        for (uint64_t crowd : {17, 40, 70, 128}) {
            for (int i = 0; i < LongLife; i++)
                subject.perform(subject.line(0, true));
            subject.writeFirst(crowd, timed);
            subject.readBack();
        }
    }
}

void
hidesPlaintext(const Config &config, uint64_t seed)
{
    Subject subject(config, seed);
    const Bytes size(config.group_bytes);
    const Extent first{Address(0), size}, second{Address(HotLine), size};
    const Data secret(size.count, 'S');
    subject.write(first, secret, subject.alone());
    subject.write(second, secret, subject.alone());
    subject.write({Address(4 * HotLine), size}, secret, nullptr);
    subject.guard.flush();

    const Data &all = subject.memory.bytes;
    expect(std::search_n(all.begin(), all.end(), 8, 'S') == all.end(),
           "it leaves plaintext in memory");
    expect(subject.stored(first) != subject.stored(second),
           "equal data at two addresses has equal ciphertext");
}

void
hidesRewrites(const Config &config, uint64_t seed)
{
    Subject subject(config, seed);
    const Extent group{Address(HotLine), Bytes(config.group_bytes)};
    auto next_pad = [&] {
        Data bytes = randomData(subject.random, group.size.count);
        subject.write(group, bytes, subject.alone());
        subject.guard.flush();
        xorBytes(bytes.data(), bytes.data(), subject.memory.at(group),
                 bytes.size());
        return bytes;
    };
    const Data first = next_pad(), second = next_pad();
    // Piece by piece, since a duplex repeats only its first block's pad.
    for (size_t at = 0; at < first.size(); at += 8) {
        expect(loadBig(&first[at], 8) != loadBig(&second[at], 8),
               "a rewrite uses the same pad again, so declare it readOnly");
    }
}

void
survivesCheckpoints(const Config &config, uint64_t seed)
{
    Subject before(config, seed), after(config, seed + 1);
    before.run(1200);
    after.restoreFrom(before);
    after.readBack();
    after.run(600);
    refusesDamage(config, before);

    for (const Parameter &parameter : schemeType(config.scheme).parameters) {
        const Value &value = config.option(parameter.name);
        for (const Value &other : alternatives(parameter, value)) {
            Config changed = config;
            changed.options[parameter.name] = other;
            if (parameter.isStored || other == value || !isUsable(changed))
                continue;
            try {
                Subject restored(changed, seed);
                restored.restoreFrom(before);
                restored.readBack();
            } catch (const std::exception &) {
                throw Fault("a checkpoint is unreadable under another " +
                            parameter.name + ", so declare it stored()");
            }
        }
    }
}

} // namespace cryptoguard::conformance
