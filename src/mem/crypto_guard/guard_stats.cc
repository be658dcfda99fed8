#include "mem/crypto_guard/guard_stats.hh"

#include "sim/stats.hh"

namespace gem5
{

#define ADD_COUNT(name, unit, description)                                    \
    ADD_STAT(name, statistics::units::unit::get(), description),
#define ADD_TIME(name, description) ADD_COUNT(name, Cycle, description)

GuardStats::GuardStats(statistics::Group *parent, cryptoguard::Counters &core,
                       Tick cycle, Tick engine_cycle)
    // clang-format off
    : statistics::Group(parent),
      CRYPTOGUARD_COUNTS(ADD_COUNT)
      CRYPTOGUARD_TIMES(ADD_TIME)
      ADD_COUNT(engineUtilization, Ratio, "Share of time that it was busy")
      ADD_COUNT(refusals, Count, "Requests pushed back by a full queue")
      ADD_TIME(readLatency, "Time from a read's arrival to its response")
      core(core), cycle(cycle)
// clang-format on
{
    engineUtilization =
        engineBusyCycles * statistics::constant(engine_cycle) / simTicks;
    engineUtilization.flags(statistics::nonan);
    readLatency.init(16).flags(statistics::nozero);
}

void
GuardStats::preDumpStats()
{
    statistics::Group::preDumpStats();
#define COPY_COUNT(name, ...) name = core.name;
#define COPY_TIME(name, ...) name = double(core.name.count) / cycle;
    CRYPTOGUARD_COUNTS(COPY_COUNT)
    CRYPTOGUARD_TIMES(COPY_TIME)
}

void
GuardStats::resetStats()
{
    statistics::Group::resetStats();
    core = {};
}

} // namespace gem5
