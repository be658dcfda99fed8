#include "machine/regions/region.hh"

namespace cryptoguard
{

Region::Effect
Region::open()
{
    lap.marked = lap.inside = true;
    return warm ? Effect::Restart : Effect::None;
}

Region::Effect
Region::close()
{
    const bool counted = counting();
    lap.marked = true;
    lap.inside = false;
    lap.kept |= counted;
    return counted ? Effect::Keep : Effect::None;
}

Region::Effect
Region::effectOf(Event event)
{
    switch (event) {
    case Event::WorkBegin:
        lap.workMarked = true;
        return lap.depth++ ? Effect::None : open();
    case Event::WorkEnd:
        lap.workMarked = true;
        return lap.depth && --lap.depth ? Effect::None : close();
    case Event::Reset:
        return lap.workMarked ? Effect::None : open();
    case Event::Dump:
        return lap.workMarked ? Effect::None : close();
    case Event::DumpAndReset:
        return effectOf(lap.marked && lap.inside ? Event::Dump : Event::Reset);
    case Event::Warm:
        warm = true;
        break;
    case Event::Full:
        return close();
    case Event::Exit:
        // Programs often reset once more after their last dump.
        return lap.kept && !lap.depth ? Effect::None : close();
    case Event::Lap:
        lap = {!awaitsMarker};
        break;
    }
    return counting() ? Effect::Restart : Effect::None;
}

Region::Effect
Region::on(Event event, uint64_t instructions)
{
    seenMarker |= event < Event::Warm;
    const Effect effect = full() ? Effect::None : effectOf(event);
    if (effect == Effect::Restart)
        from = instructions;
    else if (effect == Effect::Keep)
        keptInstructions += instructions - from;
    return effect;
}

} // namespace cryptoguard
