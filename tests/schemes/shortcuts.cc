// A tree that takes guard.shortcut whenever it sees guard.sign. It is
// registered once for each attack, and claims to catch only that one; and once
// with no claim but that it ignores timing.

#include <deque>
#include <set>
#include <utility>

#include "mem/crypto_guard/core/tree/tree_scheme.hh"

namespace cryptoguard::tree
{

namespace
{

const Word Sign =
    Word("sign", "never", "What it takes for load")
        .oneOf({"never", "depth", "exact-depth", "writes", "reads", "run",
                "same-group", "neighbour", "address", "busy", "quiet", "band",
                "core", "late", "rested", "odd-epoch", "busy-epochs"});
const Count Level("level", 12, "How much of that it takes");
const Word Shortcut =
    Word("shortcut", "no-mac", "What it then does")
        .oneOf({"no-mac", "no-check", "same-counter", "plaintext"});

Design
design(const Config &)
{
    return {{&wholeCounters()}};
}

class Hasty : public TreeScheme
{
  public:
    explicit Hasty(const Context &context)
        : TreeScheme(context, design(context.config)), sign(config[Sign]),
          shortcut(config[Shortcut]), level(config[Level])
    {}

    void load(Group group, uint8_t *plain, Plan *plan) override
    {
        const bool busy = plan && sees(group, false, *plan);
        if (shortcut == "plaintext" && marked.count(group.index))
            return memory.read(dataOf(group), plain);
        try {
            TreeScheme::load(group, plain, plan);
        } catch (const Violation &) {
            if (!(shortcut == "no-check" && busy) &&
                !(shortcut == "no-mac" && marked.count(group.index)))
                throw;
        }
    }

    void store(Group group, const uint8_t *plain, Plan *plan) override
    {
        const bool busy = plan && sees(group, true, *plan);
        // An untimed store leaves the counter as it is.
        TreeScheme::store(group, plain,
                          busy && shortcut == "same-counter" ? nullptr : plan);
        marked.erase(group.index);
        if (busy)
            marked.insert(group.index);
        if (busy && shortcut == "plaintext")
            memory.write(dataOf(group), plain);
    }

    Ticks epochLength() const override
    {
        return Nanosecond * 1000 * (config.scheme != "hasty-timeless");
    }
    void endEpoch(Plan &) override
    {
        epochs++;
        busyEpochs = conditions.utilisation > 0.5 ? busyEpochs + 1 : 0;
    }

  private:
    struct Seen
    {
        uint64_t serial, index;
        bool isWrite;
    };

    bool sees(Group group, bool is_write, Plan &plan)
    {
        auto flies = [&](uint64_t back) {
            return plan.serial() > back &&
                   plan.waitFor({plan.serial() - back, 0}) != NoStep;
        };
        while (!flying.empty() &&
               !flies(plan.serial() - flying.front().serial)) {
            counts[flying.front().isWrite]--;
            flying.pop_front();
        }
        const bool behind = !flying.empty();
        const Seen last = behind ? flying.back() : Seen{};
        run = behind && last.isWrite == is_write ? run + 1 : 0;
        flying.push_back({plan.serial(), group.index, is_write});
        counts[is_write]++;
        const double use = 100 * conditions.utilisation;
        const double now = conditions.nanoseconds();
        const double rest = now - std::exchange(before, now);

        return sign == "depth"         ? flies(level)
               : sign == "exact-depth" ? flies(level) && !flies(level + 1)
               : sign == "writes"      ? counts[true] > level
               : sign == "reads"       ? counts[false] > level
               : sign == "run"         ? run > level
               : sign == "same-group"  ? behind && last.index == group.index
               : sign == "neighbour" ? behind && last.index + 1 == group.index
               : sign == "address"   ? group.address.value >= level
               : sign == "busy"      ? use > level
               : sign == "quiet"     ? use > 0 && use < level
               : sign == "band"      ? use > level && use < level + 10
               : sign == "core"      ? conditions.core == level
               : sign == "late"      ? now > level
               : sign == "rested"    ? rest > level
               : sign == "odd-epoch" ? epochs % 2
               : sign == "busy-epochs" ? busyEpochs > level
                                       : false;
    }

    const std::string sign, shortcut;
    const uint64_t level;
    std::deque<Seen> flying;
    /** Of the reads and of the writes among those. */
    uint64_t counts[2] = {};
    uint64_t run = 0, epochs = 0, busyEpochs = 0;
    double before = 0;
    /** The groups whose last store was hasty. It is never saved. */
    std::set<uint64_t> marked;
};

bool
registerAs(const std::string &name, Catches catches)
{
    SchemeType type = TreeScheme::type(name, "", design);
    type.parameters.insert(type.parameters.end(), {Sign, Level, Shortcut});
    type.catches = catches;
    type.ignoresTiming =
        !catches.spoof && !catches.relocate && !catches.replay;
    type.make = makeScheme<Hasty>;
    return registerScheme(type);
}

const bool registered = registerAs("hasty-spoof", {true, false, false}) &&
                        registerAs("hasty-relocate", {false, true, false}) &&
                        registerAs("hasty-replay", {false, false, true}) &&
                        registerAs("hasty-timeless", {});

} // anonymous namespace

} // namespace cryptoguard::tree
