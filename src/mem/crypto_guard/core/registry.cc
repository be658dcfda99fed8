#include "mem/crypto_guard/core/registry.hh"

#include <algorithm>
#include <cctype>

#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

namespace
{

std::vector<SchemeType> &
registry()
{
    static std::vector<SchemeType> types;
    return types;
}

template <typename Named>
const Named *
findNamed(const std::vector<Named> &all, const std::string &name)
{
    for (const Named &each : all) {
        if (each.name == name)
            return &each;
    }
    return nullptr;
}

template <typename Named>
std::vector<Named>
gather(std::vector<Named> all, std::vector<Named> SchemeType::*list)
{
    for (const SchemeType &type : registry()) {
        for (const Named &each : type.*list) {
            if (!findNamed(all, each.name))
                all.push_back(each);
        }
    }
    return all;
}

/** Names become attributes, statistics, columns and folders. */
void
requireName(const std::string &name, const std::string &extras, bool capitals)
{
    auto allowed = [&](unsigned char c) {
        return std::islower(c) || std::isdigit(c) ||
               (capitals && std::isupper(c)) || extras.find(c) != extras.npos;
    };
    require(!name.empty() && std::islower(uint8_t(name[0])) &&
                std::all_of(name.begin(), name.end(), allowed),
            "the name '" + name + "' must start with a small letter, and " +
                "go on with " + (capitals ? "" : "small ") +
                "letters, digits or any of " + extras);
}

void
checkParameter(const Parameter &parameter)
{
    requireName(parameter.name, "_", false);
    requireName(parameter.setting, "_.", false);
    parameter.check(parameter.fallback);
    for (const Parameter &known : allParameters()) {
        const bool related =
            known.name == parameter.name || known.setting == parameter.setting;
        require(!related || (known == parameter &&
                             !findNamed(commonParameters(), known.name)),
                "the parameter " + parameter.name +
                    " is already declared in another way, as " + known.name);
    }
}

void
checkCounter(const Counter &counter)
{
    requireName(counter.name, "_", true);
#define CRYPTOGUARD_REFUSE(common, ...)                                       \
    require(counter.name != #common, "every guard has the counter " #common);
    CRYPTOGUARD_COUNTS(CRYPTOGUARD_REFUSE)
    CRYPTOGUARD_TIMES(CRYPTOGUARD_REFUSE)
}

} // anonymous namespace

bool
registerScheme(SchemeType type)
{
    for (Parameter &parameter : type.parameters) {
        if (parameter.setting.empty())
            parameter.setting = parameter.name;
    }
    for (const TrafficKind &kind : type.traffic) {
        for (const Counter &counter : kind.counters()) {
            if (!findNamed(type.counters, counter.name))
                type.counters.push_back(counter);
        }
    }
    for (const Counter &mode : type.modes) {
        if (!findNamed(type.counters, mode.name))
            type.counters.push_back(mode);
    }
    // Sorted, so that the order does not depend on the linker.
    auto &types = registry();
    auto place =
        std::find_if(types.begin(), types.end(), [&](const SchemeType &other) {
            return other.name > type.name;
        });
    types.insert(place, std::move(type));
    return true;
}

void
adoptScheme(SchemeType type)
{
    requireName(type.name, "-_", false);
    require(!findNamed(registry(), type.name),
            "there is already a scheme named " + type.name);
    require(bool(type.make), "the " + type.name + " scheme has no make");
    require(type.traffic.size() <= MostTrafficKinds,
            "a scheme has at most " + std::to_string(MostTrafficKinds) +
                " kinds of traffic of its own");
    std::for_each(type.parameters.begin(), type.parameters.end(),
                  checkParameter);
    std::for_each(type.counters.begin(), type.counters.end(), checkCounter);
    type.ignoresTiming = type.ignoresTiming.value_or(false);
    registerScheme(std::move(type));
}

const std::vector<SchemeType> &
schemeTypes()
{
    return registry();
}

const SchemeType &
schemeType(const std::string &name)
{
    if (const SchemeType *type = findNamed(registry(), name))
        return *type;
    std::string names;
    for (const SchemeType &type : registry())
        names += (names.empty() ? "" : ", ") + type.name;
    throw ConfigError("there is no scheme '" + name + "'; choose from " +
                      names);
}

std::vector<Parameter>
allParameters()
{
    return gather(commonParameters(), &SchemeType::parameters);
}

std::vector<Counter>
allCounters()
{
    return gather({}, &SchemeType::counters);
}

bool
followsScheme(const Parameter &parameter)
{
    return std::any_of(registry().begin(), registry().end(),
                       [&](const SchemeType &type) {
                           return type.own.count(parameter.name);
                       });
}

Value
ownValue(const SchemeType &type, const Parameter &parameter)
{
    if (type.own.count(parameter.name))
        return type.own.at(parameter.name);
    // Where a shared parameter's default is Own, the next choice is the usual.
    const std::vector<std::string> &choices = parameter.choices;
    if (choices.size() > 1 && choices[0] == Own && followsScheme(parameter) &&
        parameter.fallback == Value(choices[0]))
        return choices[1];
    return parameter.fallback;
}

Values
defaultValues()
{
    Values values;
    for (const Parameter &parameter : allParameters())
        values[parameter.name] =
            followsScheme(parameter) ? Own : toString(parameter.fallback);
    return values;
}

} // namespace cryptoguard
