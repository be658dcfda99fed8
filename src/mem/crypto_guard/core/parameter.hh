#ifndef __MEM_CRYPTO_GUARD_CORE_PARAMETER_HH__
#define __MEM_CRYPTO_GUARD_CORE_PARAMETER_HH__

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace cryptoguard
{

using Value = std::variant<bool, uint64_t, double, std::string>;
/** Parameters as a host hands them over: text, by name. */
using Values = std::map<std::string, std::string>;

std::string toString(const Value &value);

/**
 * All that is known of a parameter. The SimObject, the settings, results and
 * checkpoints are made from this, and from nothing else.
 */
struct Parameter
{
    /** In the SimObject. */
    std::string name;
    /**
     * It fixes the type. Results that are older than the parameter are read
     * as if they had this value.
     */
    Value fallback;
    std::string help;

    /** After "guard.". A scheme's parameter has its name, if this is empty. */
    std::string setting{};
    uint64_t low = 0, high = std::numeric_limits<uint64_t>::max();
    bool onlyPowersOfTwo = false;
    std::vector<std::string> choices{};
    bool isSize = false;
    /** Whether stored bytes mean something else under another value. */
    bool isStored = false;
    /** Whether it only says how long a plan takes, or what of it counts. */
    bool isTiming = false;

    /** @throws ConfigError */
    Value parse(const std::string &text) const;
    /** @throws ConfigError unless the value is in range. */
    void check(const Value &value) const;

    bool operator==(const Parameter &other) const;
};

/** Declares a parameter, and is the key to its value: config[Arity]. */
template <typename T>
struct Param : Parameter
{
    using Type = T;

    Param(std::string name, T fallback, std::string help)
        : Parameter{std::move(name), std::move(fallback), std::move(help)}
    {}

    Param between(uint64_t least, uint64_t most) const
    {
        return with(&Parameter::low, least).with(&Parameter::high, most);
    }
    Param powersOfTwo(uint64_t least, uint64_t most) const
    {
        return between(least, most).with(&Parameter::onlyPowersOfTwo, true);
    }
    Param oneOf(std::vector<std::string> words) const
    {
        return with(&Parameter::choices, std::move(words));
    }
    Param inBytes() const { return with(&Parameter::isSize, true); }
    Param stored() const { return with(&Parameter::isStored, true); }
    Param timing() const { return with(&Parameter::isTiming, true); }
    Param setAs(std::string key) const
    {
        return with(&Parameter::setting, std::move(key));
    }

  private:
    template <typename Field>
    Param with(Field Parameter::*field, Field value) const
    {
        Param changed = *this;
        changed.*field = std::move(value);
        return changed;
    }
};

using Flag = Param<bool>;
using Count = Param<uint64_t>;
using Real = Param<double>;
using Word = Param<std::string>;

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_PARAMETER_HH__
