#include "builtin/events/memory_system.hh"

#include <algorithm>

#include "builtin/common/serial_host.hh"

namespace cryptoguard::builtin
{

namespace
{

/** A cache sends its reads first, until so many write-backs wait. */
constexpr size_t WriteBuffers = 32;

} // anonymous namespace

MemorySystem::MemorySystem(const EventSpec &spec, const HostMemory &guest,
                           Answer answer)
    : lineSize(spec.machine.line_bytes), guardQueue(spec.guard_queue),
      answer(std::move(answer)),
      bus(busesOf(spec.machine, Ticks(spec.machine.cycle_ticks)).front()),
      inFlight(spec.channels)
{
    if (!spec.memory.empty())
        dram.emplace(spec.memory, spec.channels, lineSize,
                     static_cast<Dram::Listener &>(*this), spec.stock_memory);
    if (!spec.machine.guard)
        return;
    Guard &own = guard.emplace(*spec.machine.guard, guest).guard;
    scheduler.emplace(own.config, own.counters, static_cast<Host &>(*this));
    prompt = own.config.engine_mode == "none";
}

void
MemorySystem::send(const Request &request, Ticks now)
{
    if (refused)
        return (request.write ? writes : reads).push_back(request);
    refused = request;
    drain(now);
}

void
MemorySystem::drain(Ticks now)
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
MemorySystem::hasRoomFor(const Request &request) const
{
    return prompt ? !dram || !dram->isBlocked()
                  : inFlight[channelOf(request.line)] < guardQueue;
}

Access &
MemorySystem::open(const Request &request, Ticks now)
{
    Access &access = scheduler->open(now);
    access.acknowledged = request.write && request.token != Posted;
    if (request.write)
        guard->write(extentOf(request), &access);
    else
        guard->read(request.line, access, request.instruction);
    return access;
}

void
MemorySystem::warm(const Request &request)
{
    if (guard)
        open(request, Ticks());
}

void
MemorySystem::accept(const Request &request, Ticks now)
{
    if (!guard && dram)
        return dram->submit(extentOf(request), request.write, request.token,
                            now);
    if (!guard)
        return ends(request.token, bus.reserve(now, extentOf(request).size));

    const Access &access = open(request, now);
    if (request.token != Posted)
        tokens.emplace_back(access.plan.serial(), request.token);
    inFlight[channelOf(request.line)]++;
    scheduler->submit();
    while (prompt && scheduler->step(now)) {
    }
}

void
MemorySystem::step()
{
    const Ticks now = next();
    if (!scheduler || !scheduler->step(now))
        dram->step();
    while (scheduler && scheduler->step(now)) {
    }
    if (refused)
        drain(now);
}

Ticks
MemorySystem::issue(Transaction &t, StepId id, Ticks now)
{
    const Step &step = t.plan().steps()[id];
    if (!dram)
        return bus.reserve(now, step.extent.size);
    if (freeTransfers.empty()) {
        freeTransfers.push_back(transfers.size());
        transfers.emplace_back();
    }
    issuing = freeTransfers.back();
    freeTransfers.pop_back();
    transfers[issuing] = {&t, id};
    issuedEnd = Never;
    dram->submit(step.extent, step.op == Op::Write, issuing, now);
    issuing = Posted;
    return issuedEnd;
}

void
MemorySystem::ends(uint64_t token, Ticks when)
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
MemorySystem::respond(Transaction &t, Ticks now)
{
    const auto found =
        std::find_if(tokens.begin(), tokens.end(), [&](const auto &each) {
            return each.first == t.serial();
        });
    answer(found->second, now);
    tokens.erase(found);
}

} // namespace cryptoguard::builtin
