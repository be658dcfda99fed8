#include "mem/crypto_guard/core/parameter.hh"

#include <algorithm>
#include <sstream>
#include <tuple>

#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

namespace
{

template <typename Number>
Number
parseNumber(const std::string &name, const std::string &text)
{
    std::istringstream in(text);
    Number number{};
    require(in >> number && in.eof() && text[0] != '-',
            name + " is '" + text + "', which is not a " +
                (std::is_integral_v<Number> ? "whole " : "") +
                "number of zero or more");
    return number;
}

} // anonymous namespace

std::string
toString(const Value &value)
{
    std::ostringstream text;
    text.precision(17);
    std::visit([&](const auto &each) { text << std::boolalpha << each; },
               value);
    return text.str();
}

Value
Parameter::parse(const std::string &text) const
{
    if (std::holds_alternative<uint64_t>(fallback))
        return parseNumber<uint64_t>(name, text);
    if (std::holds_alternative<double>(fallback))
        return parseNumber<double>(name, text);
    if (std::holds_alternative<std::string>(fallback))
        return text;
    const bool yes = text == "true" || text == "True";
    require(yes || text == "false" || text == "False",
            name + " is '" + text + "', which is neither true nor false");
    return yes;
}

void
Parameter::check(const Value &value) const
{
    require(value.index() == fallback.index(), name + " has the wrong type");
    auto refuse = [&](const std::string &wanted) {
        throw ConfigError(name + " is '" + toString(value) + "'; " + wanted);
    };
    auto within = [&](auto number, bool fits) {
        if (!(fits && number >= low && number <= high)) {
            refuse(std::string("it must be ") +
                   (onlyPowersOfTwo ? "a power of two " : "") + "from " +
                   std::to_string(low) + " to " + std::to_string(high));
        }
    };
    if (const auto *count = std::get_if<uint64_t>(&value))
        within(*count, !onlyPowersOfTwo || isPowerOfTwo(*count));
    if (const auto *real = std::get_if<double>(&value))
        within(*real, true);

    const auto *word = std::get_if<std::string>(&value);
    if (word && !choices.empty() &&
        !std::count(choices.begin(), choices.end(), *word)) {
        std::string list;
        for (const std::string &choice : choices)
            list += (list.empty() ? "" : ", ") + choice;
        refuse("choose from " + list);
    }
}

bool
Parameter::operator==(const Parameter &other) const
{
    auto facts = [](const Parameter &p) {
        return std::tie(p.name, p.fallback, p.setting, p.low, p.high,
                        p.onlyPowersOfTwo, p.choices, p.isSize, p.isStored,
                        p.isTiming);
    };
    return facts(*this) == facts(other);
}

} // namespace cryptoguard
