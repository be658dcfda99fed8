#include "mem/crypto_guard/core/config.hh"

#include <algorithm>
#include <initializer_list>

#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

namespace
{

void
requireChoice(const char *name, const std::string &value,
              std::initializer_list<const char *> choices)
{
    std::string list;
    for (const char *choice : choices) {
        if (value == choice)
            return;
        if (*choice)
            list += (list.empty() ? "" : ", ") + std::string(choice);
    }
    throw ConfigError(std::string(name) + " is '" + value + "'; choose from " +
                      list);
}

void
checkGeometry(Config &config, const SchemeType &type)
{
    require(isPowerOfTwo(config.line_bytes) && config.line_bytes >= 16 &&
                config.line_bytes <= MaxGroup.count,
            "the line size must be a power of two from 16 to 4096 bytes");
    if (!config.group_bytes || !type.authenticates)
        config.group_bytes = config.line_bytes;
    require(isPowerOfTwo(config.group_bytes) &&
                config.group_bytes >= config.line_bytes &&
                config.group_bytes <= MaxGroup.count,
            "the group (" + std::to_string(config.group_bytes) +
                " bytes) must be a power of two from the line size (" +
                std::to_string(config.line_bytes) + " bytes) to 4096 bytes");

    require(!config.protected_ranges.empty(), "no address range is protected");
    std::sort(config.protected_ranges.begin(), config.protected_ranges.end());
    uint64_t last_end = 0;
    for (auto [start, end] : config.protected_ranges) {
        const std::string name = "the protected range " +
                                 toString(Address(start)) + ":" +
                                 toString(Address(end));
        require(start < end, name + " is empty");
        require(start >= last_end, name + " overlaps another");
        require((start | end) % config.group_bytes == 0,
                name + " does not hold whole groups");
        last_end = end;
    }
    require(config.metadata_base % 64 == 0,
            "the tag zone must start at a multiple of 64");
}

void
checkEngine(Config &config, const SchemeType &type)
{
    if (config.engine_mode.empty() || type.engineMode == "none")
        config.engine_mode = type.engineMode;
    requireChoice("the engine's mode", config.engine_mode,
                  {"none", "gcm", "ccm", "amp-mp", "xts"});
    require(config.engine_mode == type.engineMode,
            "the " + type.name + " scheme needs " +
                Engine::hardwareFor(type.engineMode) +
                ", but this engine has " +
                Engine::hardwareFor(config.engine_mode));
    requireChoice("the GHASH schedule", config.ghash_schedule,
                  {"logarithmic", "linear", "fixed"});
    require(config.lanes >= 1, "the engine needs at least one lane");
    require(config.engine_mode != "gcm" || isPowerOfTwo(config.lanes),
            "the number of lanes (" + std::to_string(config.lanes) +
                ") must be a power of two");
    for (double cycles :
         {config.aes_interval, config.multiply_cycles, config.drain_cycles})
        require(cycles >= 0 && cycles <= 1e9,
                "an engine's cycle counts must lie between 0 and 1e9");
    require(config.cycle_ticks > 0, "the clock period must not be zero");
    if (!config.engine_ticks)
        config.engine_ticks = config.cycle_ticks;
}

} // anonymous namespace

Config
checked(Config config)
{
    const SchemeType &type = schemeType(config.scheme);
    parseKey(config.key);
    checkGeometry(config, type);
    checkEngine(config, type);
    requireChoice("protect", config.protect, {"data", "all"});
    requireChoice("accounting", config.accounting, {"full", "engine-only"});
    requireChoice("on_overflow", config.on_overflow,
                  {"rekey", "halt", "wrap"});
    requireChoice("counters", config.counters, {"monolithic", "split"});
    requireChoice("attack", config.attack,
                  {"", "spoof", "relocate", "replay"});
    require(config.attack_age >= 1,
            "a replayed copy must be at least one write-back old");
    type.check(config);

    const Extent zone{Address(config.metadata_base),
                      type.storage(config).offChip};
    for (auto [start, end] : config.protected_ranges) {
        require(!zone.size.count ||
                    !zone.overlaps({Address(start), Bytes(end - start)}),
                "the tag zone at " + toString(zone.address) +
                    " overlaps a protected range");
    }
    return config;
}

} // namespace cryptoguard
