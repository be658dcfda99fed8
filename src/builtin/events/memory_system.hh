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
                 bool sampled, const MemoryPort::Answer &answer)
        : spec(spec), guards(spec.guards.size()), transfers(spec)
    {
        for (const MemorySpec &each : spec.memories) {
            MemoryPort *own = nullptr;
            MemoryPort *&port = each.guard ? guards.at(*each.guard) : own;
            if (!port)
                port = &ports.emplace_back(spec, each, guest, sampled, answer);
            routes.push_back(port);
        }
        for (MemoryPort &port : ports) {
            if (port.guard && port.guard->guard.watch)
                watches.push_back(&port);
        }
    }

    void send(const MemoryPort::Request &request, Ticks now)
    {
        const unsigned memory = spec.memoryOf(request.line);
        transfers.count(memory, request.write);
        routes[memory]->send(request, now);
        findNext();
    }

    /**
     * Once nothing is due.
     *
     * @param span The time that the traffic is taken to be spread over.
     */
    void warm(const std::vector<WarmCaches::Traffic> &traffic, Ticks span,
              Ticks &now)
    {
        if (!hears())
            return;
        const Ticks gap(span.count / (traffic.size() + 1));
        const bool passes = gap.count && !watches.empty();
        for (const WarmCaches::Traffic &each : traffic) {
            if (passes)
                pass(gap, now);
            portOf(each.extent.address).warm(each, now);
        }
        if (passes)
            pass(gap, now);
    }

    /** The schemes' clocks run only while the machine is timed. */
    void startClocks(Ticks now)
    {
        for (MemoryPort *port : watches)
            port->guard->guard.watch->start(now);
        findNextEpoch();
    }
    void stopClocks()
    {
        for (MemoryPort *port : watches)
            port->guard->guard.watch->stop();
        findNextEpoch();
    }

    /** It is no part of next(), since epochs go on while all is idle. */
    Ticks nextEpoch() const { return epochDue; }
    void endEpoch()
    {
        for (MemoryPort *port : watches) {
            if (port->guard->guard.nextEpoch() == epochDue)
                port->endEpoch(epochDue);
        }
        findNextEpoch();
        findNext();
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
        if (!hears())
            return;
        const Bytes size(spec.line_bytes);
        for (Address line = extent.address.alignedDown(size);
             line < extent.end(); line = line + size) {
            if (auto &guard = portOf(line).guard)
                guard->warm({{line, size}, true, false}, nullptr);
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

    /** The next time that lies so far from one refresh to the next. */
    Ticks atPhase(double share, Ticks now) const
    {
        const uint64_t period = ports.front().refreshPeriod().count;
        if (!period)
            return now;
        const uint64_t offset = share * period;
        return now + Ticks((offset + period - now.count % period) % period);
    }

    /** What it and its guards have counted since this was last called. */
    Figures takeFigures(Ticks now)
    {
        Figures figures = transfers.take();
        for (MemoryPort &port : ports)
            port.takeFigures(figures, now);
        Tally all;
        all.add(figures);
        for (size_t i = 0; i < guards.size(); i++) {
            Counters &counters = guards[i]->guard->guard.counters;
            Figures own;
            addCounters(own, counters, counters, Ticks(spec.cycle_ticks));
            if (guards.size() > 1) {
                for (const char *name : stats::OfEachGuard)
                    own[stats::ofGuard(i, name)] = own[name];
            }
            all.add(own);
            counters.reset();
        }
        return all.measurement().figures;
    }

    /** The cycles that its overflows take for each step, as far as is known.
     */
    double overflowCost() const
    {
        double cycles = 0, steps = 0;
        for (const MemoryPort &port : ports) {
            cycles += double(port.overflows.time.count) / spec.cycle_ticks;
            steps += port.overflows.timedSize;
        }
        return steps ? cycles / steps : 0;
    }
    /** Those of the overflows since this was last called. */
    uint64_t takeOverflowSteps()
    {
        uint64_t steps = 0;
        for (MemoryPort &port : ports)
            steps += std::exchange(port.overflows.size, 0);
        return steps;
    }

    template <typename Visit>
    void forEachGuard(Visit visit)
    {
        for (MemoryPort &port : ports) {
            if (port.guard)
                visit(*port.guard);
        }
    }

  private:
    bool hears() const
    {
        return std::any_of(ports.begin(), ports.end(), [](const auto &port) {
            return port.guard && port.guard->hears(true);
        });
    }

    MemoryPort &portOf(Address address) const
    {
        return *routes[spec.memoryOf(address)];
    }

    void pass(Ticks span, Ticks now)
    {
        for (MemoryPort *port : watches)
            port->pass(span, now);
    }

    void findNextEpoch()
    {
        epochDue = Never;
        for (const MemoryPort *port : watches)
            epochDue = std::min(epochDue, port->guard->guard.nextEpoch());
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
    /** For each memory, for each guard, and for each that has a watch. */
    std::vector<MemoryPort *> routes, guards, watches;
    Transfers transfers;
    Ticks due = Never, epochDue = Never;
    MemoryPort *first = nullptr;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_MEMORY_SYSTEM_HH__
