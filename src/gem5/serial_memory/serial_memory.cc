#include "gem5/serial_memory/serial_memory.hh"

#include <utility>

namespace gem5::memory
{

namespace cg = cryptoguard;

SerialMemory::BusStats::BusStats(statistics::Group *parent)
    : statistics::Group(parent, "bus"),
      ADD_STAT(readCycles, statistics::units::Cycle::get(),
               "Time from a read's arrival to its end, over all reads"),
      ADD_STAT(writeCycles, statistics::units::Cycle::get(),
               "The same, over the writes that are acknowledged"),
      ADD_STAT(busyCycles, statistics::units::Cycle::get(),
               "Time in which a transfer had the bus"),
      ADD_STAT(reads, statistics::units::Count::get(), "Timed reads"),
      ADD_STAT(writes, statistics::units::Count::get(), "Timed writes")
{}

SerialMemory::SerialMemory(const Params &p)
    : AbstractMemory(p), port(*this), responses(*this, port),
      bus(cg::Ticks(clockPeriod()),
          {p.setup_cycles, p.write_setup_cycles, std::max(p.bus_bits, 1u),
           p.bus_beats, p.bus_cycles}),
      retryEvent([this] { port.sendRetryReq(); }, name() + ".retry"),
      busStats(this)
{
    fatal_if(!cg::isPowerOfTwo(p.bus_bits),
             "%s: bus_bits must be a power of two", name());
    fatal_if(!p.bus_beats || !p.bus_cycles,
             "%s: bus_beats and bus_cycles must be at least 1", name());
    fatal_if(!p.queue_entries || p.queue_entries > 1024,
             "%s: queue_entries must be 1 to 1024", name());
}

Port &
SerialMemory::getPort(const std::string &if_name, PortID idx)
{
    return if_name == "port" ? port : AbstractMemory::getPort(if_name, idx);
}

void
SerialMemory::init()
{
    AbstractMemory::init();
    if (port.isConnected())
        port.sendRangeChange();
}

AddrRangeList
SerialMemory::MemoryPort::getAddrRanges() const
{
    AddrRangeList ranges{memory.getAddrRange()};
    if (memory.params().extension)
        ranges.push_back(memory.params().extension->getAddrRange());
    return ranges;
}

AbstractMemory &
SerialMemory::storageFor(PacketPtr pkt)
{
    AbstractMemory *extension = params().extension;
    return extension && !range.contains(pkt->getAddr()) ? *extension : *this;
}

Tick
SerialMemory::recvAtomic(PacketPtr pkt)
{
    const Tick latency = duration(pkt->getSize(), pkt->isWrite());
    storageFor(pkt).access(pkt);
    return latency;
}

void
SerialMemory::recvFunctional(PacketPtr pkt)
{
    if (pkt->isWrite())
        responses.trySatisfyFunctional(pkt);
    storageFor(pkt).functionalAccess(pkt);
}

bool
SerialMemory::recvTimingReq(PacketPtr pkt)
{
    panic_if(pkt->cacheResponding() || !(pkt->isRead() || pkt->isWrite()),
             "%s must be below the point of coherency, but saw %s", name(),
             pkt->print());

    while (!ends.empty() && ends.front() <= curTick())
        ends.pop_front();
    if (retryEvent.scheduled())
        return false;
    if (std::max(ends.size(), responses.size()) >= params().queue_entries) {
        schedule(retryEvent, ends.empty() ? nextCycle() : ends.front());
        return false;
    }

    const Tick arrival = curTick() + pkt->headerDelay + pkt->payloadDelay;
    pkt->headerDelay = pkt->payloadDelay = 0;
    Tick end;
    try {
        end = bus.reserve(cg::Ticks(arrival), cg::Bytes(pkt->getSize()),
                          pkt->isWrite())
                  .count;
    } catch (const cg::OutOfTime &error) {
        fatal("%s: %s", name(), error.what());
    }
    ends.push_back(end);
    busStats.busyCycles +=
        double(std::exchange(bus.busy, {}).count) / clockPeriod();
    ++(pkt->isWrite() ? busStats.writes : busStats.reads);
    const bool needs_response = pkt->needsResponse();
    if (needs_response)
        (pkt->isRead() ? busStats.readCycles : busStats.writeCycles) +=
            double(end - arrival) / clockPeriod();
    storageFor(pkt).access(pkt);
    if (needs_response)
        port.schedTimingResp(pkt, end);
    else
        pendingDelete.reset(pkt);
    return true;
}

} // namespace gem5::memory
