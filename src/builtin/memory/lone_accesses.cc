#include "builtin/memory/lone_accesses.hh"

namespace cryptoguard::builtin
{

namespace
{

/** A search must cost less than the scheduler would. */
constexpr size_t MostShapes = 16, MostSteps = 16;

} // anonymous namespace

const LoneAccesses::Outcome *
LoneAccesses::outcomeOf(const Access &access)
{
    if (access.tamperedAt != Never)
        return nullptr;
    for (const Known &each : known) {
        if (each.access.isRead == access.isRead &&
            each.access.extent.size == access.extent.size &&
            each.access.plan.hasShapeOf(access.plan))
            return &each.outcome;
    }
    if (known.size() == MostShapes || access.plan.steps().size() > MostSteps)
        return nullptr;

    bus = idleBus;
    counters.reset();
    scheduler.runAlone(access);
    known.push_back({access, {answered, scheduler.idleFrom(), counters}});
    return &known.back().outcome;
}

} // namespace cryptoguard::builtin
