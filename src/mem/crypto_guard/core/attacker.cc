#include "mem/crypto_guard/core/attacker.hh"

#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

Attacker::Attacker(const Config &config, Memory &memory, Counters &counters)
    : config(config), memory(memory), counters(counters),
      random(config.attack_seed), scriptPending(config.attack_scripted)
{}

void
Attacker::read(Extent extent, uint8_t *bytes)
{
    uncover(extent);
    memory.read(extent, bytes);
}

void
Attacker::write(Extent extent, const uint8_t *bytes)
{
    uncover(extent);
    memory.write(extent, bytes);
}

void
Attacker::uncover(Extent extent)
{
    auto entry = changed.upper_bound(extent.address);
    while (entry != changed.end() && entry->second.first < extent.end()) {
        const Address end = entry->first;
        if (entry->second.second == scoring)
            changeWasRead = true;
        else
            undo(entry->second.second);
        entry = changed.upper_bound(end);
    }
}

void
Attacker::undo(uint64_t group_index)
{
    for (const Patch &patch : trials.at(group_index).originals) {
        memory.write(patch.extent, patch.bytes.data());
        changed.erase(patch.extent.end());
    }
    trials.erase(group_index);
}

/** Not a standard distribution, whose results differ between libraries. */
bool
Attacker::draw()
{
    return (random() >> 11) * 0x1p-53 < config.attack_rate;
}

bool
Attacker::finished() const
{
    return counters.attacksDetected + counters.attacksMissed >=
           config.attack_trials;
}

Attacker::Patch
Attacker::copyOf(Extent extent)
{
    Patch patch{extent, std::vector<uint8_t>(extent.size.count)};
    read(extent, patch.bytes.data());
    return patch;
}

Attacker::Patches
Attacker::spoofed(Group group)
{
    const Footprint parts = scheme->footprint(group);
    Patch patch =
        copyOf(parts.tag.size.count && random() % 2 ? parts.tag : parts.data);
    const uint64_t bit = random() % (8 * patch.bytes.size());
    patch.bytes[bit / 8] ^= 1 << bit % 8;
    return {patch};
}

Attacker::Patches
Attacker::relocated(Group group)
{
    std::vector<Group> sources;
    auto consider = [&](Group other) {
        if (other.index != group.index && !trials.count(other.index))
            sources.push_back(other);
    };
    for (Group other : recent)
        consider(other);
    if (config.attack_scripted)
        scheme->forEachWritten(consider);
    if (sources.empty())
        return {};

    const Footprint from =
        scheme->footprint(sources[random() % sources.size()]);
    const Footprint to = scheme->footprint(group);
    Patches forged{{to.data, copyOf(from.data).bytes}};
    if (to.tag.size.count)
        forged.push_back({to.tag, copyOf(from.tag).bytes});
    return forged;
}

void
Attacker::plant(Group group, const Patches &forged, Ticks now)
{
    if (trials.count(group.index))
        return;
    Trial trial{{}, now};
    for (const Patch &patch : forged) {
        Patch original = copyOf(patch.extent);
        if (original.bytes == patch.bytes)
            continue;
        memory.write(patch.extent, patch.bytes.data());
        trial.originals.push_back(std::move(original));
    }
    if (trial.originals.empty())
        return;
    counters.attacksPlanted++;
    if (!config.attack_undo)
        return;
    for (const Patch &patch : trial.originals)
        changed[patch.extent.end()] = {patch.extent.address, group.index};
    trials[group.index] = std::move(trial);
}

void
Attacker::beforeAccess(Ticks now)
{
    if (!scriptPending || now.count / config.cycle_ticks < config.attack_cycle)
        return;
    scriptPending = false;
    const std::optional<Group> group =
        scheme->layout.find(Address(config.attack_address));
    if (!group || !scheme->isWritten(*group))
        return;
    plant(*group,
          config.attack == "spoof"      ? spoofed(*group)
          : config.attack == "relocate" ? relocated(*group)
                                        : copies[group->index].patches,
          Ticks(config.cycle_ticks) * config.attack_cycle);
}

void
Attacker::beforeLoad(Group group, Plan &plan)
{
    const auto trial = trials.find(group.index);
    if (trial == trials.end())
        return;
    if (!finished()) {
        scoring = group.index;
        changeWasRead = false;
        try {
            uint8_t plain[MaxGroup.count];
            scheme->load(group, plain, nullptr);
            // A change to metadata that is cached on chip is never fetched.
            counters.attacksMissed += changeWasRead;
        } catch (const Violation &) {
            if (!changeWasRead)
                throw;
            counters.attacksDetected++;
            plan.tamperedAt = trial->second.plantedAt;
        }
        scoring.reset();
    }
    undo(group.index);
}

void
Attacker::beforeStore(Group group)
{
    if (config.attack != "replay" || !scheme->isWritten(group))
        return;
    const bool wanted =
        config.attack_scripted
            ? group.address == Address(config.attack_address)
                                   .alignedDown(scheme->layout.groupSize)
            : !finished() && !copies.count(group.index) && draw();
    if (!wanted)
        return;
    const Footprint parts = scheme->footprint(group);
    Copy &copy = copies[group.index] = {};
    for (Extent extent : {parts.data, parts.tag, parts.counter}) {
        if (extent.size.count)
            copy.patches.push_back(copyOf(extent));
    }
}

void
Attacker::afterAccess(Group group, bool stored, Ticks now)
{
    if (config.attack_scripted || finished() || !scheme->isWritten(group))
        return;
    if (config.attack == "replay") {
        const auto copy = copies.find(group.index);
        if (stored && copy != copies.end() &&
            ++copy->second.age == config.attack_age) {
            plant(group, copy->second.patches, now);
            copies.erase(copy);
        }
        return;
    }
    if (draw())
        plant(group,
              config.attack == "spoof" ? spoofed(group) : relocated(group),
              now);
    recent.push_back(group);
    if (recent.size() > 16)
        recent.pop_front();
}

} // namespace cryptoguard
