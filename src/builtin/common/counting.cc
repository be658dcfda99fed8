#include "builtin/common/counting.hh"

#include <utility>

namespace cryptoguard::builtin
{

Counting::Counting(const RegionSpec &spec, Counted &core)
    : spec(spec), core(core),
      region(!spec.warmFrom(), spec.awaits_marker, spec.measure),
      skipping(spec.skip), timed(!spec.timedFrom())
{
    if (spec.skip)
        core.setSkipping(true);
    if (region.counting())
        core.startCounting();
}

void
Counting::on(Region::Event event, uint64_t instructions)
{
    const Region::Effect effect = region.on(event, instructions);
    atMarker = event < Region::Event::Warm;
    if (effect == Region::Effect::Restart)
        core.startCounting();
    else if (effect == Region::Effect::Keep)
        core.keepCounts(instructions - region.openedAt());
}

uint64_t
Counting::nextDue() const
{
    if (skipping)
        return spec.skip;
    if (!timed)
        return spec.timedFrom();
    return region.isWarm() ? region.fullAt() : spec.warmFrom();
}

void
Counting::advanceTo(uint64_t instructions)
{
    while (instructions == nextDue()) {
        if (std::exchange(skipping, false))
            core.setSkipping(false);
        else if (!std::exchange(timed, true))
            core.startTiming();
        else if (!region.isWarm())
            on(Region::Event::Warm, instructions);
        else
            on(Region::Event::Full, instructions);
    }
}

void
Counting::mark(Region::Event event, uint64_t instructions)
{
    if (spec.marked)
        on(event, instructions);
}

bool
Counting::mark(unsigned function, uint64_t instructions)
{
    static const std::map<unsigned, Region::Event> events = {
        {0x40, Region::Event::Reset},
        {0x41, Region::Event::Dump},
        {0x42, Region::Event::DumpAndReset},
        {0x5a, Region::Event::WorkBegin},
        {0x5b, Region::Event::WorkEnd}};
    const auto found = events.find(function);
    if (found != events.end())
        mark(found->second, instructions);
    return found != events.end();
}

bool
Counting::loops(uint64_t instructions)
{
    if (!spec.loop)
        return false;
    // Each lap is counted as the first is, so its start-up stays out.
    if (marked() && (spec.awaits_marker || !region.counting())) {
        on(Region::Event::Exit, instructions);
        on(Region::Event::Lap, instructions);
    }
    const uint64_t counted =
        region.kept() +
        (region.counting() ? instructions - region.openedAt() : 0);
    const bool in_vain = counted == std::exchange(countedBefore, counted) &&
                         lapStart >= spec.warmFrom() && !full();
    if (instructions == std::exchange(lapStart, instructions) || in_vain)
        throw tooShort(instructions);
    return true;
}

void
Counting::finish(uint64_t instructions)
{
    on(Region::Event::Exit, instructions);
    if (!region.kept())
        throw tooShort(instructions);
}

Failure
Counting::tooShort(uint64_t instructions) const
{
    const std::string ended = "the program ended after " +
                              std::to_string(instructions) + " instructions";
    return Failure("too-short",
                   instructions <= spec.warmFrom()
                       ? ended + ", within its warmup"
                       : ended + ", and none that could be counted lay "
                                 "between its markers; try region=all");
}

} // namespace cryptoguard::builtin
