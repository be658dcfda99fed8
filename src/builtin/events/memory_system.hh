#ifndef __BUILTIN_EVENTS_MEMORY_SYSTEM_HH__
#define __BUILTIN_EVENTS_MEMORY_SYSTEM_HH__

#include <list>

#include "builtin/common/tally.hh"
#include "builtin/events/memory_port.hh"

namespace cryptoguard::builtin
{

/**
 * All that lies below the last cache. Each guard has a port, and so has each
 * memory that lies behind none, so that no one of them holds another up.
 */
class MemorySystem
{
  public:
    /** The specification outlives this. The rest is as for a port. */
    MemorySystem(const MachineSpec &spec, const HostMemory &guest,
                 const MemoryPort::Answer &answer)
        : spec(spec), transfers(spec)
    {
        std::vector<MemoryPort *> guarded(spec.guards.size());
        for (const MemorySpec &each : spec.memories) {
            MemoryPort *own = nullptr;
            MemoryPort *&port = each.guard ? guarded.at(*each.guard) : own;
            if (!port)
                port = &ports.emplace_back(spec, each, guest, answer);
            routes.push_back(port);
        }
    }

    void send(const MemoryPort::Request &request, Ticks now)
    {
        const unsigned memory = spec.memoryOf(request.line);
        transfers.count(memory, request.write);
        routes[memory]->send(request, now);
        findNext();
    }

    void warm(const MemoryPort::Request &request)
    {
        portOf(request.line).warm(request);
    }

    /** A request for that line will soon be sent. */
    void expect(Address line) const
    {
        if (const auto &guard = portOf(line).guard)
            guard->expect(line);
    }

    /** The loader or a system call changed bytes, cached or not. */
    void functionalWrite(Extent extent)
    {
        const Bytes size(spec.line_bytes);
        for (Address line = extent.address.alignedDown(size);
             line < extent.end(); line = line + size) {
            if (auto &guard = portOf(line).guard)
                guard->write({line, size}, nullptr);
        }
    }

    Ticks next() const { return due; }

    /** Do what is due at next(). */
    void step()
    {
        first->step();
        findNext();
    }

    /** Once nothing is due. Returns when a region may begin. */
    Ticks settle(Ticks now)
    {
        Ticks settled = now;
        for (MemoryPort &port : ports)
            settled = std::max(settled, port.settle(now));
        findNext();
        return settled;
    }

    bool hasDram() const
    {
        return std::any_of(
            spec.memories.begin(), spec.memories.end(),
            [](const MemorySpec &each) { return !each.dram.empty(); });
    }

    /** What it and its guards have counted since this was last called. */
    Figures takeCounters()
    {
        Tally all;
        all.add(transfers.take());
        for (MemoryPort &port : ports) {
            if (!port.guard)
                continue;
            Counters &counters = port.guard->guard.counters;
            Figures own;
            addCounters(own, counters, counters, Ticks(spec.cycle_ticks));
            all.add(own);
            counters.reset();
        }
        return all.measurement().figures;
    }

    void dump()
    {
        for (MemoryPort &port : ports) {
            if (port.guard)
                port.guard->dump();
        }
    }

  private:
    MemoryPort &portOf(Address address) const
    {
        return *routes[spec.memoryOf(address)];
    }

    void findNext()
    {
        due = Never;
        for (MemoryPort *port : routes) {
            if (const Ticks its = port->next(); its < due) {
                due = its;
                first = port;
            }
        }
    }

    const MachineSpec &spec;
    std::list<MemoryPort> ports;
    /** For each memory. */
    std::vector<MemoryPort *> routes;
    Transfers transfers;
    Ticks due = Never;
    MemoryPort *first = nullptr;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_MEMORY_SYSTEM_HH__
