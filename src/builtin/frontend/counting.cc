#include "builtin/frontend/counting.hh"

namespace cryptoguard::builtin
{

Counting::Counting(const Window &window, TimingCore &core)
    : window(window), core(core),
      region(!window.skip && !window.warmup, window.awaits_marker),
      warm(!window.skip && !window.warmup)
{
    if (window.skip)
        core.startSkipping();
}

void
Counting::on(Region::Event event, uint64_t instructions)
{
    const Region::Effect effect = region.on(event);
    if (effect == Region::Effect::Restart) {
        from = instructions;
        core.startCounting();
    } else if (effect == Region::Effect::Keep) {
        kept += instructions - from;
        core.keepCounts(instructions - from);
    }
}

uint64_t
Counting::nextDue() const
{
    if (core.isSkipping())
        return window.skip;
    if (!warm)
        return window.skip + window.warmup;
    return window.measure && region.counting() ? from + window.measure - kept
                                               : ~uint64_t(0);
}

void
Counting::advanceTo(uint64_t instructions)
{
    while (instructions == nextDue()) {
        if (core.isSkipping())
            core.stopSkipping();
        else if (!std::exchange(warm, true))
            on(Region::Event::Warm, instructions);
        else
            on(Region::Event::Full, instructions);
    }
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
    if (found != events.end() && window.marked)
        on(found->second, instructions);
    return found != events.end();
}

void
Counting::finish(uint64_t instructions)
{
    on(Region::Event::Exit, instructions);
    if (kept)
        return;
    const std::string ended = "the program ended after " +
                              std::to_string(instructions) + " instructions";
    throw Failure("too-short",
                  instructions <= window.skip + window.warmup
                      ? ended + ", within its warmup"
                      : ended + ", and none that could be counted lay "
                                "between its markers; try region=all");
}

} // namespace cryptoguard::builtin
