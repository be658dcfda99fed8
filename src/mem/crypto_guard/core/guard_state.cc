// The two stored forms of a guard: the memory dump and the checkpoint.

#include <ostream>

#include "mem/crypto_guard/core/archive.hh"
#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/guard.hh"

namespace cryptoguard
{

namespace
{

constexpr uint64_t CheckpointFormat = 1;

/** What gives stored bytes their meaning, so that a restore must keep it. */
std::vector<std::pair<std::string, std::string>>
identityOf(const Config &config)
{
    const Key check = deriveKey(parseKey(config.key), KeyUse::CheckValue);
    std::string ranges;
    for (auto [start, end] : config.protected_ranges)
        ranges += (ranges.empty() ? "" : "+") + toString(Address(start)) +
                  ":" + toString(Address(end));
    const bool tree = config.scheme == "tree";
    return {
        {"scheme", config.scheme},
        {"key, by its check value", toHex({check.data(), 8})},
        {"group size", std::to_string(config.group_bytes)},
        {"protected range", ranges},
        {"tag zone", toString(Address(config.metadata_base))},
        {"timestamp width", tree ? "" : std::to_string(config.timestamp_bits)},
        {"tree arity", tree ? std::to_string(config.tree_arity) : ""},
        {"MAC size", tree ? std::to_string(config.mac_bytes) : ""},
        {"kind of counter", tree ? config.counters : ""}};
}

} // anonymous namespace

void
Guard::dump(std::ostream &out)
{
    flush();
    auto hex = [this](Extent extent) {
        std::vector<uint8_t> bytes(extent.size.count);
        if (!bytes.empty())
            memory.read(extent, bytes.data());
        return toHex({bytes.data(), bytes.size()});
    };
    scheme->forEachWritten([&](Group group) {
        const Footprint parts = scheme->footprint(group);
        out << "{\"address\": " << group.address.value
            << ", \"timestamp\": " << scheme->timestamp(group)
            << ", \"epoch\": " << scheme->epoch() << ", \"ciphertext\": \""
            << hex(parts.data) << "\", \"tag\": \"" << hex(parts.tag)
            << "\"}\n";
    });
}

void
Guard::save(std::ostream &out) const
{
    putWord(out, CheckpointFormat);
    for (const auto &entry : identityOf(config))
        out << entry.second << '\n';
    scheme->save(out);
}

void
Guard::restore(std::istream &in)
{
    const uint64_t format = getWord(in);
    require(format == CheckpointFormat,
            "the guard's checkpoint has format " + std::to_string(format) +
                ", which this version does not know");
    for (const auto &[name, ours] : identityOf(config)) {
        std::string saved;
        require(bool(std::getline(in, saved)),
                "the guard's checkpoint is truncated");
        require(saved == ours, "the checkpoint was taken with another " +
                                   name + ": " + saved +
                                   ", where this guard has " + ours);
    }
    scheme->restore(in);
}

} // namespace cryptoguard
