#include "conformance/surges.hh"

#include <cmath>

namespace cryptoguard::conformance
{

namespace
{

/** More than the queues of four channels can be made to hold. */
constexpr uint64_t Flood = 1100;
/** More than those of any machine. */
constexpr uint64_t Deepest = 1 << 16;
/** A prime, so that its multiples reach every group before any comes again. */
constexpr uint64_t Stride = 2654435761;
/** So many in flight keep a memory busy, and pass in an epoch. */
constexpr uint64_t Saturating = 64;
constexpr unsigned Cores = 64;

/** Its time and its utilisation follow from how many are in flight. */
Weather
weatherAt(uint64_t depth, bool is_write, uint64_t number)
{
    Weather weather{Nanosecond * (1 + 100 / (depth + 1)),
                    std::min(1.0, double(depth) / Saturating)};
    weather.epochs = number % Saturating == 0;
    if (!is_write)
        weather.core = number % Cores;
    return weather;
}

} // anonymous namespace

Group
lowGroup(const Layout &layout, Random &random)
{
    const uint64_t any = random() % layout.groups();
    return layout.at(any >> random() % (1 + std::ilogb(layout.groups())));
}

std::vector<Surge>
surgesOver(const Layout &layout, Random &random)
{
    std::vector<Surge> surges;
    std::vector<Group> written;
    auto add = [&](Group group, bool is_write, uint64_t depth) {
        surges.back().push_back(
            {group, is_write, depth,
             weatherAt(depth, is_write, surges.back().size())});
        if (is_write)
            written.push_back(group);
    };
    // A later write to its group would hide what was done at this depth.
    auto scattered = [&](bool is_write, uint64_t depth) {
        add(is_write ? layout.at(written.size() * Stride % layout.groups())
                     : written[random() % written.size()],
            is_write, depth);
    };

    // Nothing ends: a flood of one kind, and then some of the other.
    for (bool writes_first : {true, false}) {
        surges.emplace_back();
        for (uint64_t depth = 0; depth < Flood + 32; depth++)
            scattered(writes_first == (depth < Flood), depth);
    }

    surges.emplace_back();
    for (uint64_t depth = 0; depth < Deepest; depth += 2 + depth / 8) {
        scattered(true, depth);
        scattered(false, depth + 1);
    }

    // The queue grows and drains, with accesses to one group or its neighbour.
    surges.emplace_back();
    for (uint64_t i = 0, depth = 0; i < 300; i++) {
        depth = random() % 24 ? depth + 1 : random() % (depth + 1);
        const uint64_t last = written.back().index, kind = random() % 6;
        if (kind < 2)
            add(written.back(), kind, depth);
        else if (kind < 4)
            add(layout.at((last + 1) % layout.groups()), true, depth);
        else if (kind < 5)
            add(lowGroup(layout, random), true, depth);
        else
            scattered(false, depth);
    }

    // The load rises and falls in steps, slowly enough for any hysteresis. The
    // same few groups are written at each, beside some that are left alone.
    constexpr int Steps = 10, Stay = 16, Shared = 4;
    surges.emplace_back();
    for (int step = -Steps; step <= Steps; step++) {
        for (int i = 0; i < Stay; i++) {
            if (i % 4 == 0)
                add(written[i / Shared], true, 1);
            else
                scattered(i % 2, 1);
            Weather &weather = surges.back().back().weather;
            weather.utilisation = 1 - double(std::abs(step)) / Steps;
            weather.epochs = 1;
        }
    }

    // It jumps, with rests from a nanosecond to a quarter of an hour.
    surges.emplace_back();
    for (int i = 0; i < 200; i++) {
        scattered(random() % 2, random() % 4);
        Weather &weather = surges.back().back().weather;
        weather.gap = Nanosecond * (uint64_t(1) << random() % 41);
        weather.utilisation = random() % 3 / 2.0;
        weather.epochs = random() % 32 ? random() % 2 : 100;
        if (random() % 4 == 0)
            weather.core.reset();
    }
    return surges;
}

} // namespace cryptoguard::conformance
