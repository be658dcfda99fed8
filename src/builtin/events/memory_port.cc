#include "builtin/events/memory_port.hh"

#include <algorithm>

namespace cryptoguard::builtin
{

namespace
{

/** A cache sends its reads first, until so many write-backs wait. */
constexpr size_t WriteBuffers = 32;
/** The first so many are timed alone, and after that ever fewer. */
constexpr uint64_t OverflowsTimed = 16;

} // anonymous namespace

MemoryPort::MemoryPort(const MachineSpec &spec, const MemorySpec &first,
                       const HostMemory &guest, bool sampled, Answer answer)
    : lineSize(spec.line_bytes), period(spec.cycle_ticks), sampled(sampled),
      answer(std::move(answer))
{
    Dram::Listener &self = *this;
    Dram::Listener &listener =
        first.link ? link.emplace(*first.link, self) : self;
    for (const MemorySpec &each : spec.memories) {
        if (&each != &first && !(first.guard && each.guard == first.guard))
            continue;
        targets.push_back({each.name, each.extent, SerialBus(period, each.bus),
                           nullptr, unsigned(inFlight.size())});
        inFlight.resize(inFlight.size() + each.channels);
        if (each.dram.empty())
            continue;
        drams.push_back(std::make_unique<Dram>(
            each.dram, each.channels, lineSize, listener, each.stock));
        targets.back().dram = drams.back().get();
    }
    if (!first.guard)
        return;
    const GuardSpec &given = spec.guards.at(*first.guard);
    guardQueue = given.queue;
    if (given.metadata_beside_data)
        besideDataFrom = Address(given.config.metadata_base);
    Guard &own = guard.emplace(given, guest, sampled).guard;
    scheduler.emplace(own.config, own.counters, static_cast<Host &>(*this));
    own.watchOver(*this);
    prompt = own.config.engine_mode == "none";
}

void
MemoryPort::send(const Request &request, Ticks now)
{
    if (refused)
        return (request.write ? writes : reads).push_back(request);
    refused = request;
    drain(now);
}

void
MemoryPort::drain(Ticks now)
{
    while (refused && hasRoomFor(*refused)) {
        accept(*std::exchange(refused, std::nullopt), now);
        if (reads.empty() && writes.empty())
            return;
        // No read passes a write-back of its own line.
        auto write = writes.begin();
        if (!reads.empty() && writes.size() < WriteBuffers) {
            write = std::find_if(write, writes.end(), [&](const Request &r) {
                return r.line == reads.front().line;
            });
        }
        if (write != writes.end()) {
            refused = *write;
            writes.erase(write);
        } else {
            refused = reads.front();
            reads.pop_front();
        }
    }
}

bool
MemoryPort::hasRoomFor(const Request &request) const
{
    if (!prompt)
        return inFlight[channelOf(request.line)] < guardQueue;
    const Dram *dram = targets[targetOf(request.line)].dram;
    return !dram || !(link ? link->isBlocked(*dram) : dram->isBlocked());
}

unsigned
MemoryPort::channelOf(Address address) const
{
    const Target &target = targets[targetOf(address)];
    return target.firstChannel +
           (target.dram && !link ? target.dram->channelOf(address) : 0);
}

Ticks
MemoryPort::turn(Extent extent, bool write) const
{
    const Target &target = targets[targetOf(extent.address)];
    return target.dram ? Ticks() : target.bus.duration(extent.size, write);
}

double
MemoryPort::peakTimeOf(Extent extent, bool write) const
{
    const Dram *dram = targets[targetOf(extent.address)].dram;
    return dram ? dram->peakTimeOf(extent) : Host::peakTimeOf(extent, write);
}

void
MemoryPort::takeFigures(Figures &figures, Ticks now)
{
    for (Target &each : targets) {
        if (each.dram)
            each.dram->takeFigures(figures, each.name, now, period);
        else
            figures[stats::busyOf(each.name)] =
                double(std::exchange(each.bus.busy, {}) / period);
    }
}

inline void
MemoryPort::submit(Dram &dram, Extent extent, bool write, uint64_t token,
                   Ticks now)
{
    if (link)
        link->submit(extent, write, token, now);
    else
        dram.submit(extent, write, token, now);
}

inline bool
MemoryPort::countOverflow(const Access &access)
{
    if (!access.plan.stallsReads())
        return false;
    overflows.count++;
    overflows.size += access.plan.steps().size();
    return true;
}

void
MemoryPort::warm(const WarmCaches::Traffic &asked, Ticks &now)
{
    if (!guard || !guard->hears(asked.write))
        return;
    Access &access = scheduler->open(now);
    guard->warm(asked, &access);
    // A read would be answered, and nobody waits for it.
    if (countOverflow(access) && sampled && !access.isRead &&
        overflows.count >= nextTimed) {
        nextTimed = overflows.count + 1 + overflows.count / OverflowsTimed;
        timeAlone(access, now);
    }
}

void
MemoryPort::pass(Ticks span, Ticks now)
{
    if (!guard || !guard->guard.watch)
        return;
    Watch &watch = *guard->guard.watch;
    for (watch.pass(span); watch.hasPassedAnEpoch();)
        guard->guard.endEpoch(scheduler->open(now));
}

void
MemoryPort::endEpoch(Ticks now)
{
    Access &access = scheduler->open(now);
    if (!guard->guard.endEpoch(access))
        return;
    inFlight[channelOf(access.extent.address)]++;
    scheduler->submit();
}

void
MemoryPort::timeAlone(const Access &overflow, Ticks &now)
{
    overflows.timedSize += overflow.plan.steps().size();
    inFlight[channelOf(overflow.extent.address)]++;
    const Ticks from = now;
    for (scheduler->submit(); scheduler->size(); step())
        now = next();
    overflows.time += now - from;
    for (; next() != Never; step())
        now = next();
}

void
MemoryPort::accept(const Request &request, Ticks now)
{
    if (!guard) {
        const Extent extent = extentOf(request);
        Target &only = targets.front();
        if (only.dram)
            return submit(*only.dram, extent, request.write, request.token,
                          now);
        return ends(request.token,
                    only.bus.reserve(now, extent.size, request.write));
    }

    Access &access = scheduler->open(now);
    access.acknowledged = request.write && request.token != Posted;
    guard->take(
        {extentOf(request), request.write, request.instruction, request.core},
        access);
    countOverflow(access);
    if (request.token != Posted)
        tokens.emplace_back(access.plan.serial(), request.token);
    inFlight[channelOf(request.line)]++;
    scheduler->submit();
    while (prompt && scheduler->step(now)) {
    }
}

void
MemoryPort::step()
{
    const Ticks now = next();
    if (!scheduler || !scheduler->step(now)) {
        auto is_due = [now](const auto &dram) { return dram->next() == now; };
        const auto due = std::find_if(drams.begin(), drams.end(), is_due);
        if (due != drams.end())
            (*due)->step();
        else
            link->step(*drams.front());
    }
    while (scheduler && scheduler->step(now)) {
    }
    if (refused)
        drain(now);
}

Ticks
MemoryPort::settle(Ticks now)
{
    Ticks settled = now;
    for (const auto &dram : drams)
        settled = std::max(settled, dram->settle(now));
    return settled;
}

Ticks
MemoryPort::issue(Transaction &t, StepId id, Ticks now)
{
    const Extent extent = placeOf(t, id);
    const bool write = t.plan().steps()[id].op == Op::Write;
    Target &target = targets[targetOf(extent.address)];
    if (!target.dram)
        return target.bus.reserve(now, extent.size, write);
    if (freeTransfers.empty()) {
        freeTransfers.push_back(transfers.size());
        transfers.emplace_back();
    }
    issuing = freeTransfers.back();
    freeTransfers.pop_back();
    transfers[issuing] = {&t, id};
    issuedEnd = Never;
    submit(*target.dram, extent, write, issuing, now);
    issuing = Posted;
    return issuedEnd;
}

void
MemoryPort::ends(uint64_t token, Ticks when)
{
    if (!guard) {
        if (token != Posted)
            answer(token, when);
        return;
    }
    freeTransfers.push_back(token);
    if (token == issuing)
        issuedEnd = when;
    else
        scheduler->completed(*transfers[token].transaction,
                             transfers[token].step, when);
}

void
MemoryPort::respond(Transaction &t, Ticks now)
{
    const auto found =
        std::find_if(tokens.begin(), tokens.end(), [&](const auto &each) {
            return each.first == t.serial();
        });
    answer(found->second, now);
    tokens.erase(found);
}

} // namespace cryptoguard::builtin
