#include "builtin/memory/memory_system.hh"

#include <fstream>
#include <utility>

#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard::builtin
{

MemorySystem::MemorySystem(const MachineSpec &spec, const HostMemory &guest)
    : SerialHost(
          {Ticks(spec.cycle_ticks), spec.setup_cycles, Bytes(spec.bus_bytes)}),
      guest(guest), period(spec.cycle_ticks), lineSize(spec.line_bytes)
{
    if (!spec.guard)
        return;
    const Config config = checked(*spec.guard);
    const Bytes zone = schemeType(config.scheme).storage(config).offChip;
    offChip = std::make_unique<HostMemory>(
        std::max(guest.size, Bytes(config.metadata_base) + zone));
    guard = std::make_unique<Guard>(config, *offChip);
    scheduler = std::make_unique<Scheduler>(guard->config, guard->counters,
                                            static_cast<Host &>(*this));
    lone = std::make_unique<LoneAccesses>(guard->config, bus);
}

Access *
MemorySystem::open(Ticks arrival)
{
    dispatch(arrival);
    while (scheduler->next() <= arrival)
        scheduler->step(arrival);
    return opened = &scheduler->open(arrival);
}

void
MemorySystem::dispatch(Ticks next_arrival)
{
    const Access *access = std::exchange(opened, nullptr);
    if (!access)
        return;
    const LoneAccesses::Outcome *alone =
        scheduler->idleFrom() <= access->arrival ? lone->outcomeOf(*access)
                                                 : nullptr;
    const bool awaited = access->isRead || access->acknowledged;
    // While the core waits, nothing arrives before its answer.
    if (alone && next_arrival == Never)
        next_arrival = access->arrival + (awaited ? alone->answered : Ticks());
    if (!alone || access->arrival + alone->over > next_arrival)
        return scheduler->submit();
    alone->book(guard->counters);
    if (awaited) {
        answeredAt = access->arrival + alone->answered;
        unanswered--;
    }
}

void
MemorySystem::request(Ticks arrival, Extent extent, bool instruction,
                      bool compare)
{
    if (!guard) {
        answeredAt = bus.reserve(arrival, extent.size);
        readTime += answeredAt - arrival;
        return;
    }
    uint8_t plain[MaxGroup.count];
    guard->read(extent, plain, open(arrival), instruction);
    if (compare &&
        std::memcmp(plain, guest.at(extent.address), extent.size.count)) {
        throw Failure("data-mismatch",
                      "the line at " + toString(extent.address) +
                          " came back from memory with other bytes than the "
                          "program had put there");
    }
    unanswered++;
}

void
MemorySystem::store(Ticks arrival, Extent extent)
{
    if (!guard) {
        answeredAt = bus.reserve(arrival, extent.size);
        return;
    }
    Access *access = open(arrival);
    access->acknowledged = true;
    guard->write(extent, guest.at(extent.address), access);
    unanswered++;
}

void
MemorySystem::writeBack(Ticks arrival, Address line)
{
    if (!guard) {
        bus.reserve(arrival, lineSize);
        return;
    }
    guard->write({line, lineSize}, guest.at(line), open(arrival));
}

void
MemorySystem::functionalWrite(Extent extent)
{
    if (guard)
        guard->write(extent, guest.at(extent.address), nullptr);
}

/** Its engine cycles are counted as it is submitted. */
void
MemorySystem::submitOpened()
{
    if (std::exchange(opened, nullptr))
        scheduler->submit();
}

void
MemorySystem::startCounting()
{
    submitOpened();
    readTime = {};
    if (guard)
        guard->counters.reset();
}

void
MemorySystem::addFigures(Figures &figures)
{
    submitOpened();
    auto in_cycles = [&](Ticks time) {
        return double(time.count) / period.count;
    };
    if (!guard) {
        figures["readCycles"] = in_cycles(readTime);
        return;
    }
    const Counters &counters = guard->counters;
#define COPY_COUNT(name, ...) figures[#name] = counters.name;
#define COPY_TIME(name, ...) figures[#name] = in_cycles(counters.name);
    CRYPTOGUARD_COUNTS(COPY_COUNT)
    CRYPTOGUARD_TIMES(COPY_TIME)
    figures.insert(counters.declared.begin(), counters.declared.end());
}

void
MemorySystem::dump(const std::string &path)
{
    if (!guard)
        return;
    std::ofstream out(path);
    guard->dump(out);
    if (!out.flush())
        throw Failure("error", "cannot write " + path);
}

} // namespace cryptoguard::builtin
