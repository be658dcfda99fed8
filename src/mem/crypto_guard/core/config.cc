#include "mem/crypto_guard/core/config.hh"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "mem/crypto_guard/core/crypto/keys.hh"
#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard
{

namespace
{

Value
valueOf(const Parameter &parameter, const Values &values)
{
    const auto found = values.find(parameter.name);
    require(found != values.end(),
            "the host gave no value for the parameter " + parameter.name);
    return parameter.parse(found->second);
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

std::string
hardwareFor(const std::string &mode)
{
    if (mode == "gcm")
        return "AES in counter mode with a GHASH multiplier";
    if (mode == "ccm")
        return "AES in counter mode with a CBC-MAC chain";
    if (mode == "amp-mp")
        return "AES-CCM behind a matrix compressor";
    if (mode == "xts")
        return "AES with its inverse cipher and no authenticator";
    if (mode == "ctr")
        return "AES in counter mode and no authenticator";
    if (mode == "ascon")
        return "the Ascon permutation";
    if (mode == "prince")
        return "PRINCE in counter mode";
    return "no cryptographic hardware";
}

void
checkEngine(Config &config, const SchemeType &type)
{
    if (config.engine_mode.empty() || type.engineMode == "none")
        config.engine_mode = type.engineMode;
    require(config.engine_mode == type.engineMode,
            "the " + type.name + " scheme needs " +
                hardwareFor(type.engineMode) + ", but this engine has " +
                hardwareFor(config.engine_mode));
    require(config.engine_mode != "gcm" || isPowerOfTwo(config.lanes),
            "the number of lanes (" + std::to_string(config.lanes) +
                ") must be a power of two");
    require(config.cycle_ticks > 0, "the clock period must not be zero");
    require(config.engine_ratio >= 1e-9 && config.engine_ratio <= 1e9,
            "the engine's clock and the guard's must lie within a factor "
            "of 1e9");
    require(config.engineCount() > 0, "the guard has no channel below it");
    config.fixedLatency();
}

} // anonymous namespace

const std::vector<Parameter> &
commonParameters()
{
#define CRYPTOGUARD_DESCRIBE(kind, name, fallback, help, ...)                 \
    kind(#name, fallback, help) __VA_ARGS__,
    static const std::vector<Parameter> parameters{
        CRYPTOGUARD_PARAMETERS(CRYPTOGUARD_DESCRIBE)};
    return parameters;
}

Config::Config(const Values &values, Surroundings surroundings)
    : Surroundings(std::move(surroundings))
{
    auto next = commonParameters().begin();
#define CRYPTOGUARD_READ(kind, name, ...)                                     \
    name = std::get<kind::Type>(valueOf(*next++, values));
    CRYPTOGUARD_PARAMETERS(CRYPTOGUARD_READ)

    const SchemeType &type = schemeType(scheme);
    for (const Parameter &parameter : type.parameters) {
        const auto given = values.find(parameter.name);
        options[parameter.name] = given != values.end() &&
                                          given->second == Own &&
                                          followsScheme(parameter)
                                      ? ownValue(type, parameter)
                                      : valueOf(parameter, values);
    }
    const Values known = defaultValues();
    for (const auto &entry : values)
        require(known.count(entry.first),
                "there is no parameter " + entry.first);
}

const Value &
Config::option(const std::string &name) const
{
    const auto found = options.find(name);
    require(found != options.end(), "the " + scheme + " scheme uses " + name +
                                        ", but does not list that parameter");
    return found->second;
}

std::optional<Cycles>
Config::fixedLatency() const
{
    if (latency.empty())
        return std::nullopt;
    std::istringstream in(latency);
    double amount = -1;
    std::string unit, more;
    const bool read = bool(in >> amount);
    in >> unit >> more;
    require(
        read && more.empty() && amount >= 0 && amount <= 1e6 &&
            (unit == "ns" || (unit.empty() && amount == std::floor(amount))),
        "latency is '" + latency +
            "'; give cycles or nanoseconds, such as 30 or 40ns, up to a "
            "million");
    // Both hosts count picoseconds.
    if (unit == "ns")
        amount *= 1000 / (cycle_ticks * engine_ratio);
    return Cycles(std::ceil(amount - 1e-6));
}

uint64_t
Config::engineCount() const
{
    if (enginesFollowChannels())
        return channels;
    const Count number = Count("engines", 1, "").between(1, 256);
    const Value count = number.parse(engines);
    number.check(count);
    return std::get<uint64_t>(count);
}

Config
checked(Config config)
{
    auto next = commonParameters().begin();
#define CRYPTOGUARD_CHECK(kind, name, ...) next++->check(config.name);
    CRYPTOGUARD_PARAMETERS(CRYPTOGUARD_CHECK)
    const SchemeType &type = schemeType(config.scheme);
    for (const Parameter &parameter : type.parameters) {
        if (config.option(parameter.name) == Value(std::string(Own)) &&
            followsScheme(parameter))
            config.options[parameter.name] = ownValue(type, parameter);
        parameter.check(config.option(parameter.name));
    }
    require(config.attack != "crash" || !config.attack_scripted,
            "the power is cut at random accesses, and not by a script");

    parseKey(config.key);
    checkGeometry(config, type);
    checkEngine(config, type);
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

std::string
bytesIdentity(const Config &config)
{
    // An attacker watches the clock.
    if (!config.attack.empty() || schemeType(config.scheme).watchesTiming())
        return "";
    std::ostringstream out;
    auto next = commonParameters().begin();
#define CRYPTOGUARD_NAME(kind, name, ...)                                     \
    if (!next++->isTiming)                                                    \
        out << std::quoted(toString(config.name));
    CRYPTOGUARD_PARAMETERS(CRYPTOGUARD_NAME)
    for (const auto &option : config.options)
        out << std::quoted(toString(option.second));
    out << config.line_bytes << ' ' << config.metadata_base;
    for (auto [start, end] : config.protected_ranges)
        out << ' ' << start << ':' << end;
    return out.str();
}

} // namespace cryptoguard
