#include "mem/crypto_guard/core/scheme.hh"

#include <algorithm>

#include "mem/crypto_guard/core/archive.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

namespace
{

constexpr uint64_t EndOfGroups = ~uint64_t(0);

std::vector<SchemeType> &
registry()
{
    static std::vector<SchemeType> types;
    return types;
}

} // anonymous namespace

Scheme::Scheme(const Context &context)
    : layout(context.config), config(context.config), memory(context.memory),
      counters(context.counters)
{}

void
Scheme::forEachWritten(const std::function<void(Group)> &visit) const
{
    states.forEach([&](uint64_t index, GroupState state) {
        if (state.written)
            visit(layout.at(index));
    });
}

void
Scheme::save(std::ostream &out) const
{
    forEachWritten([&](Group group) {
        putWord(out, group.index);
        putWord(out, states.get(group.index).timestamp);
    });
    putWord(out, EndOfGroups);
}

void
Scheme::restore(std::istream &in)
{
    for (uint64_t index; (index = getWord(in)) != EndOfGroups;) {
        require(index < layout.groups(), "the guard's checkpoint is damaged");
        states.at(index) = {uint32_t(getWord(in)), true};
    }
}

bool
registerScheme(SchemeType type)
{
    // Sorted, so that the order does not depend on the linker.
    auto &types = registry();
    auto place =
        std::find_if(types.begin(), types.end(), [&](const SchemeType &other) {
            return other.name > type.name;
        });
    types.insert(place, std::move(type));
    return true;
}

const std::vector<SchemeType> &
schemeTypes()
{
    return registry();
}

const SchemeType &
schemeType(const std::string &name)
{
    std::string names;
    for (const SchemeType &type : registry()) {
        if (type.name == name)
            return type;
        names += (names.empty() ? "" : ", ") + type.name;
    }
    throw ConfigError("there is no scheme '" + name + "'; choose from " +
                      names);
}

} // namespace cryptoguard
