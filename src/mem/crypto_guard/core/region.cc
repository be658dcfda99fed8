#include "mem/crypto_guard/core/region.hh"

namespace cryptoguard
{

Region::Effect
Region::open()
{
    marked = inside = true;
    return warm ? Effect::Restart : Effect::None;
}

Region::Effect
Region::close()
{
    const bool counted = counting();
    marked = true;
    inside = false;
    kept |= counted;
    return counted ? Effect::Keep : Effect::None;
}

Region::Effect
Region::on(Event event)
{
    switch (event) {
    case Event::WorkBegin:
        workMarked = true;
        return depth++ ? Effect::None : open();
    case Event::WorkEnd:
        workMarked = true;
        return depth && --depth ? Effect::None : close();
    case Event::Reset:
        return workMarked ? Effect::None : open();
    case Event::Dump:
        return workMarked ? Effect::None : close();
    case Event::DumpAndReset:
        return workMarked ? Effect::None : marked && inside ? close() : open();
    case Event::Warm:
        warm = true;
        return inside ? Effect::Restart : Effect::None;
    case Event::Full:
        return close();
    case Event::Exit:
        // Programs often reset once more after their last dump.
        return kept && !depth ? Effect::None : close();
    }
    return Effect::None;
}

} // namespace cryptoguard
