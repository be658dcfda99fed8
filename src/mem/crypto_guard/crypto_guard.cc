#include "mem/crypto_guard/crypto_guard.hh"

#include <cstring>
#include <fstream>

#include "base/trace.hh"
#include "debug/CryptoGuard.hh"
#include "mem/crypto_guard/core/registry.hh"
#include "mem/crypto_guard/core/schemes/timestamped.hh"
#include "mem/crypto_guard/guard_config.hh"
#include "mem/crypto_guard/system_check.hh"
#include "sim/sim_exit.hh"

namespace gem5
{

namespace cg = cryptoguard;

namespace
{

std::unique_ptr<cg::Guard>
makeGuard(const CryptoGuardParams &p, Tick cycle, cg::Memory &memory)
{
    try {
        return std::make_unique<cg::Guard>(configOf(p, cycle), memory);
    } catch (const cg::ConfigError &error) {
        fatal("%s: %s", p.name, error.what());
    }
}

/** An atomic operation, a swap or a compare-and-swap, as memory does it. */
void
swapInPlace(PacketPtr pkt, uint8_t *bytes)
{
    std::vector<uint8_t> replacement(pkt->getSize());
    pkt->writeData(replacement.data());
    pkt->setData(bytes);
    if (pkt->isAtomicOp()) {
        (*pkt->getAtomicOp())(bytes);
        return;
    }
    if (pkt->req->isCondSwap()) {
        const uint64_t expected = htole(pkt->req->getExtraData());
        if (std::memcmp(&expected, bytes,
                        std::min<size_t>(pkt->getSize(), sizeof expected)))
            return;
    }
    std::copy(replacement.begin(), replacement.end(), bytes);
}

cg::Extent
extentOf(PacketPtr pkt)
{
    return {cg::Address(pkt->getAddr()), cg::Bytes(pkt->getSize())};
}

/** A request to clean or invalidate caches, which has no data. */
bool
maintainsCaches(PacketPtr pkt)
{
    return !pkt->isRead() && !pkt->isWrite() &&
           (pkt->isClean() || pkt->isInvalidate() || pkt->isFlush());
}

} // anonymous namespace

CryptoGuard::CryptoGuard(const Params &p)
    : ClockedObject(p), ranges(p.ranges.begin(), p.ranges.end()),
      cpuSide(name(), *this, ranges, p.port_cpu_side_ports_connection_count),
      memorySide(name(), p.port_mem_side_port_connection_count, *p.system,
                 p.system->getRequestorId(this),
                 [this] { wakeAt(curTick()); }),
      guard(makeGuard(p, clockPeriod(), memorySide)),
      scheduler(guard->config, guard->counters, *this),
      atomicTimer(guard->config, guard->counters,
                  [this](cg::Extent extent, bool is_read) {
                      return cg::Ticks(memorySide.sendAtomic(extent, is_read));
                  }),
      reservations(*p.system), prompt(guard->config.engine_mode == "none"),
      timestampWraps(guard->counters[cg::TimestampWraps]),
      onlyForReading(cg::schemeType(guard->config.scheme).readOnly),
      // After the tick's arrivals, so that their order in the queue is moot.
      advanceEvent([this] { advance(); }, name() + ".advance", false,
                   Event::Default_Pri + 1),
      stats(this, guard->counters, guard->config)
{
    memorySide.expect(tagZone());
    guard->watchOver(*this);
    fatal_if(p.metadata_beside_data && !p.metadata_apart,
             "%s: metadata_beside_data needs metadata_apart", name());
    if (p.metadata_beside_data)
        besideDataFrom = tagZone().address;
    if (p.metadata_apart) {
        const AddrRange &last =
            *std::max_element(ranges.begin(), ranges.end());
        memorySide.apart.emplace(
            tagZone(),
            cg::Extent{cg::Address(last.start()), cg::Bytes(last.size())});
    }
    const cg::SchemeType &type = cg::schemeType(guard->config.scheme);
    for (const std::string &warning :
         {type.warning, type.caution(guard->config)})
        warn_if(!warning.empty(), "%s: %s", name(), warning);
}

cg::Extent
CryptoGuard::tagZone() const
{
    const cg::Config &config = guard->config;
    return {cg::Address(config.metadata_base),
            cg::schemeType(config.scheme).storage(config).offChip};
}

Port &
CryptoGuard::getPort(const std::string &if_name, PortID idx)
{
    if (if_name == "cpu_side_port")
        return cpuSide.whole();
    if (if_name == "cpu_side_ports")
        return cpuSide.part(idx);
    if (if_name == "mem_side_port" && size_t(idx) < memorySide.channels())
        return memorySide.port(idx);
    return ClockedObject::getPort(if_name, idx);
}

void
CryptoGuard::init()
{
    fatal_if(!cpuSide.isConnected() || !memorySide.channels(),
             "%s: both sides of the guard must be connected", name());
    const cg::Extent zone = tagZone();
    for (const AddrRange &range : ranges) {
        fatal_if(
            zone.size.count && zone.overlaps({cg::Address(range.start()),
                                              cg::Bytes(range.size())}),
            "%s: the program could address the tag zone, which overlaps %s",
            name(), range.to_string());
    }
    refuseBypasses(name(), *params().system, ranges);
    const std::vector<AddrRange> &parts = params().cpu_side_ranges;
    for (unsigned i = 0; i < params().port_cpu_side_ports_connection_count;
         i++)
        cpuSide.part(i).ranges = parts.empty()
                                     ? memorySide.port(i).getAddrRanges()
                                     : AddrRangeList{parts[i]};
    cpuSide.sendRangeChange();
}

void
CryptoGuard::startup()
{
    // Not in init(), when the memories may not have announced their ranges.
    if (!memorySide.apart)
        memorySide.require(tagZone());
    for (const AddrRange &range : ranges)
        memorySide.require(
            {cg::Address(range.start()), cg::Bytes(range.size())});
    adoptIfDue();
    followMode();
}

void
CryptoGuard::followMode()
{
    if (!guard->watch)
        return;
    if (params().system->isTimingMode() && !clockIsHeld)
        guard->watch->start(cg::Ticks(curTick()));
    else
        guard->watch->stop();
    wakeAt(std::max(curTick(), guard->nextEpoch().count));
}

/** A drain would not end if they went on, so they wait until it is over. */
void
CryptoGuard::endEpochs()
{
    if (drainState() != DrainState::Running)
        return;
    while (guard->nextEpoch().count <= curTick()) {
        cg::Access &access = scheduler.open(cg::Ticks(curTick()));
        if (!guard->endEpoch(access))
            continue;
        scheduler.submit();
        pending[access.plan.serial()] = {nullptr, nullptr};
    }
    wakeAt(guard->nextEpoch().count);
}

template <typename Action>
bool
CryptoGuard::guarded(Action action)
{
    try {
        action();
        return true;
    } catch (const cg::Halt &reason) {
        halt(reason);
    } catch (const cg::OutOfTime &reason) {
        halt(reason);
    } catch (const std::logic_error &error) {
        fatal("%s: %s", name(), error.what());
    }
    return false;
}

void
CryptoGuard::accessData(PacketPtr pkt, cg::Access *access, bool executed)
{
    adoptIfDue();
    fatal_if(pkt->cacheResponding() || !(pkt->isRead() || pkt->isWrite()),
             "%s must be below the point of coherency, but saw %s", name(),
             pkt->print());
    DPRINTF(CryptoGuard, "%s %s\n", access ? "timed" : "functional",
            pkt->print());
    if (access) {
        access->acknowledged = pkt->isWrite() && pkt->needsResponse();
        if (pkt->req->hasContextId() && pkt->needsResponse())
            access->core = pkt->req->contextId();
        access->flushes = pkt->cmd == MemCmd::WriteClean;
    }

    const cg::Extent extent = extentOf(pkt);
    if (!pkt->isWrite()) {
        if (pkt->isLLSC() && executed)
            reservations.reserve(pkt);
        guard->read(extent, pkt->getPtr<uint8_t>(), access,
                    pkt->req->isInstFetch());
    } else if (executed && (pkt->cmd == MemCmd::WritebackClean ||
                            !reservations.admit(pkt))) {
        if (access)
            guard->passWrite(extent, *access);
    } else if (pkt->isRead()) {
        guard->modify(extent, access,
                      [pkt](uint8_t *bytes) { swapInPlace(pkt, bytes); });
    } else if (pkt->isMaskedWrite()) {
        guard->modify(extent, access,
                      [pkt](uint8_t *bytes) { pkt->writeData(bytes); });
    } else {
        guard->write(extent, pkt->getConstPtr<uint8_t>(), access);
    }
    if (onlyForReading && guard->counters.writebacks)
        warn_once("%s: %s is safe only for read-only memory, and protects "
                  "memory that is written",
                  name(), guard->config.scheme);
    if (timestampWraps)
        warn_once(
            "%s: a timestamp wrapped, so pads repeat and replays can pass",
            name());
}

/** Returns whether the access has anything to time. */
bool
CryptoGuard::fill(cg::Access &access, PacketPtr pkt)
{
    if (!maintainsCaches(pkt)) {
        accessData(pkt, &access);
        return true;
    }
    access.acknowledged = pkt->needsResponse();
    return (pkt->isClean() || pkt->isFlush()) &&
           guard->flushLine(extentOf(pkt), access);
}

/** An error response would panic the CPU, so the simulation exits instead. */
void
CryptoGuard::halt(const std::exception &reason)
{
    if (halted)
        return;
    halted = true;
    // A drain drops every exit but its own, and would wait for us for ever.
    fatal_if(DrainManager::instance().state() != DrainState::Running,
             "CryptoGuard: %s", reason.what());
    warn("%s: %s", name(), reason.what());
    exitSimLoop(std::string("CryptoGuard: ") + reason.what(),
                dynamic_cast<const cg::Violation *>(&reason) ? 3 : 1);
}

void
CryptoGuard::recvFunctional(PacketPtr pkt)
{
    if (pkt->isPrint())
        return;
    if (pkt->isWrite()) {
        // Reads in flight already hold their plaintext.
        for (const auto &entry : pending) {
            if (entry.second.response)
                pkt->trySatisfyFunctional(entry.second.response);
        }
        cpuSide.patch(pkt);
    }
    guarded([&] { accessData(pkt, nullptr, false); });
    pkt->makeResponse();
}

Tick
CryptoGuard::recvAtomic(PacketPtr pkt)
{
    Tick latency = 0;
    guarded([&] {
        if (timed) {
            cg::Access &access = scheduler.open(cg::Ticks(curTick()));
            if (fill(access, pkt))
                latency = atomicTimer.latencyOf(access).count;
        } else if (!maintainsCaches(pkt)) {
            accessData(pkt, nullptr);
        }
    });
    if (pkt->needsResponse())
        pkt->makeResponse();
    return latency;
}

bool
CryptoGuard::hasRoom(const CpuSide::Port &port, Addr address) const
{
    return prompt ? !memorySide.isBlocked(cg::Address(address))
                  : port.occupancy() < params().queue_entries;
}

void
CryptoGuard::answerAtOnce(PacketPtr pkt, CpuSide::Port &from)
{
    if (pkt->needsResponse()) {
        pkt->makeResponse();
        cpuSide.queue(from, pkt);
        wakeAt(curTick());
    } else {
        pendingDelete.reset(pkt);
    }
}

bool
CryptoGuard::recvTimingReq(PacketPtr pkt, CpuSide::Port &from)
{
    if (halted)
        return false;
    // Ruby flushes and warms its caches on a drained system, and then turns
    // the clock back. Nothing of that may stay in flight or in our caches.
    if (DrainManager::instance().isDrained()) {
        return guarded([&] {
            pkt->headerDelay = pkt->payloadDelay = 0;
            if (!maintainsCaches(pkt))
                accessData(pkt, nullptr);
            answerAtOnce(pkt, from);
        });
    }
    if (!hasRoom(from, pkt->getAddr())) {
        ++stats.refusals;
        from.refusedAt = pkt->getAddr();
        cpuSide.oweRetry(from);
        return false;
    }
    return guarded([&] {
        endEpochs();
        const uint32_t delay = pkt->headerDelay + pkt->payloadDelay;
        cg::Access &access = scheduler.open(cg::Ticks(curTick()) +
                                            cg::Ticks(prompt ? 0 : delay));
        pkt->headerDelay = pkt->payloadDelay = 0;
        if (!fill(access, pkt))
            return answerAtOnce(pkt, from);
        scheduler.submit();
        from.inFlight++;
        Pending &entry = pending[access.plan.serial()] = {&from, nullptr};
        if (pkt->needsResponse()) {
            pkt->makeResponse();
            entry.response = pkt;
        } else {
            pendingDelete.reset(pkt);
        }
        wakeAt(scheduler.next().count);
        if (prompt) {
            entry.onItsWay = cg::Ticks(delay);
            crossbarDelay = delay;
            catchUp();
            crossbarDelay = 0;
            memorySide.send();
        }
    });
}

cg::Ticks
CryptoGuard::issue(cg::Transaction &t, cg::StepId id, cg::Ticks)
{
    const cg::Step &step = t.plan().steps()[id];
    const bool is_read = step.op == cg::Op::Read;
    DPRINTF(CryptoGuard, "access %d %s %d bytes at %#x\n", t.serial(),
            is_read ? "reads" : "writes", step.extent.size.count,
            step.extent.address.value);
    const bool posted = prompt && !is_read && !t.access.acknowledged &&
                        step.extent.size.count == guard->config.line_bytes;
    memorySide.queue(placeOf(t, id), is_read, {crossbarDelay, posted},
                     [this, &t, id, posted](Tick end) {
                         scheduler.completed(t, id, cg::Ticks(end));
                         wakeAt(scheduler.next().count);
                         if (prompt && !posted && catchUp())
                             cpuSide.send();
                     });
    return cg::Never;
}

void
CryptoGuard::respond(cg::Transaction &t, cg::Ticks now)
{
    const Cycles latency = ticksToCycles((now - t.access.arrival).count);
    DPRINTF(CryptoGuard, "access %d is done after %d cycles\n", t.serial(),
            latency);
    if (t.access.isRead)
        stats.readLatency.sample(uint64_t(latency));
    Pending &entry = pending.at(t.serial());
    cg::Counters &counters = guard->counters;
    cg::Ticks &sum =
        t.access.isRead ? counters.lineCycles : counters.writeCycles;
    sum = sum - std::min(sum, entry.onItsWay);
    cpuSide.queue(*entry.from, std::exchange(entry.response, nullptr));
}

void
CryptoGuard::retire(const cg::Transaction &t)
{
    if (CpuSide::Port *from = pending.extract(t.serial()).mapped().from)
        from->inFlight--;
}

void
CryptoGuard::wakeAt(Tick when)
{
    if (when != cg::Never.count &&
        (!advanceEvent.scheduled() || when < advanceEvent.when()))
        reschedule(advanceEvent, when, true);
}

bool
CryptoGuard::catchUp()
{
    return guarded([&] {
        while (scheduler.step(cg::Ticks(curTick()))) {
        }
    });
}

void
CryptoGuard::advance()
{
    if (!guarded([this] { endEpochs(); }) || !catchUp())
        return;
    memorySide.send();
    cpuSide.send();
    cpuSide.sendRetries([this](const CpuSide::Port &port) {
        return hasRoom(port, port.refusedAt);
    });
    wakeAt(scheduler.next().count);
    if (!occupancy() && drainState() == DrainState::Draining)
        signalDrainDone();
}

DrainState
CryptoGuard::drain()
{
    fatal_if(halted, "%s has halted, so the system cannot drain", name());
    return occupancy() ? DrainState::Draining : DrainState::Drained;
}

void
CryptoGuard::dumpMemory(const std::string &path)
{
    std::ofstream out(path);
    guard->dump(out);
    fatal_if(!out.flush(), "%s: cannot write %s", name(), path);
}

} // namespace gem5
