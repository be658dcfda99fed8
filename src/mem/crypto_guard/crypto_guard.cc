#include "mem/crypto_guard/crypto_guard.hh"

#include <cstring>
#include <fstream>

#include "base/trace.hh"
#include "debug/CryptoGuard.hh"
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
    cg::Config config;
#define COPY_PARAMETER(type, name) config.name = p.name;
    CRYPTOGUARD_PARAMETERS(COPY_PARAMETER)
    config.line_bytes = p.system->cacheLineSize();
    config.cycle_ticks = cycle;
    config.engine_ticks = p.engine_clock;

    Addr top = 0;
    for (const AddrRange &range : p.ranges)
        top = std::max(top, range.end());
    config.metadata_base = p.metadata_base == MaxAddr ? top : p.metadata_base;

    try {
        cg::require(p.queue_entries > 0, "queue_entries must be at least 1");
        for (const AddrRange &range :
             p.protected_ranges.empty() ? p.ranges : p.protected_ranges) {
            cg::require(!range.interleaved(),
                        "its ranges must not be interleaved; connect each "
                        "channel to one guard");
            cg::require(std::any_of(p.ranges.begin(), p.ranges.end(),
                                    [&](const AddrRange &r) {
                                        return range.isSubset(r);
                                    }),
                        "the protected range " + range.to_string() +
                            " is outside its ranges");
            config.protected_ranges.emplace_back(range.start(), range.end());
        }
        return std::make_unique<cg::Guard>(config, memory);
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

} // anonymous namespace

CryptoGuard::CryptoGuard(const Params &p)
    : ClockedObject(p), ranges(p.ranges.begin(), p.ranges.end()),
      cpuSidePort(*this),
      memorySide(name(), p.port_mem_side_port_connection_count, *p.system,
                 p.system->getRequestorId(this)),
      guard(makeGuard(p, clockPeriod(), memorySide)),
      sequencer(guard->config, guard->counters, *this),
      // After the tick's arrivals, so that their order in the queue is moot.
      advanceEvent([this] { advance(); }, name() + ".advance", false,
                   Event::Default_Pri + 1),
      stats(this, guard->counters, clockPeriod(), guard->config.engine_ticks)
{
    memorySide.expect(tagZone());
    const std::string &warning = cg::schemeType(p.scheme).warning;
    if (!warning.empty())
        warn("%s: %s", name(), warning);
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
        return cpuSidePort;
    if (if_name == "mem_side_port" && size_t(idx) < memorySide.channels())
        return memorySide.port(idx);
    return ClockedObject::getPort(if_name, idx);
}

void
CryptoGuard::init()
{
    fatal_if(!cpuSidePort.isConnected() || !memorySide.channels(),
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
    cpuSidePort.sendRangeChange();
}

void
CryptoGuard::startup()
{
    // Not in init(), when the memories may not have announced their ranges.
    memorySide.require(tagZone());
    for (const AddrRange &range : ranges)
        memorySide.require(
            {cg::Address(range.start()), cg::Bytes(range.size())});
}

void
CryptoGuard::accessData(PacketPtr pkt, cg::Plan *plan)
{
    const cg::Extent extent{cg::Address(pkt->getAddr()),
                            cg::Bytes(pkt->getSize())};
    if (!pkt->isWrite()) {
        if (pkt->isLLSC() && plan)
            reservations.reserve(pkt);
        guard->read(extent, pkt->getPtr<uint8_t>(), plan,
                    pkt->req->isInstFetch());
    } else if (plan && (pkt->cmd == MemCmd::WritebackClean ||
                        !reservations.admit(pkt))) {
        guard->passWrite(extent, *plan);
    } else if (pkt->isRead()) {
        guard->modify(extent, plan,
                      [pkt](uint8_t *bytes) { swapInPlace(pkt, bytes); });
    } else if (pkt->isMaskedWrite()) {
        guard->modify(extent, plan,
                      [pkt](uint8_t *bytes) { pkt->writeData(bytes); });
    } else {
        guard->write(extent, pkt->getConstPtr<uint8_t>(), plan);
    }
}

bool
CryptoGuard::access(PacketPtr pkt, cg::Plan *plan)
{
    fatal_if(pkt->cacheResponding() || !(pkt->isRead() || pkt->isWrite()),
             "%s must be below the point of coherency, but saw %s", name(),
             pkt->print());
    DPRINTF(CryptoGuard, "%s %s\n", plan ? "timed" : "functional",
            pkt->print());
    if (plan)
        plan->acknowledged = pkt->isWrite() && pkt->needsResponse();
    try {
        accessData(pkt, plan);
    } catch (const cg::Halt &reason) {
        halt(reason);
        return false;
    }
    if (guard->counters.timestampWraps)
        warn_once(
            "%s: a timestamp wrapped, so pads repeat and replays can pass",
            name());
    return true;
}

/** An error response would panic the CPU, so the simulation exits instead. */
void
CryptoGuard::halt(const cg::Halt &reason)
{
    if (halted)
        return;
    halted = true;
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
        for (const auto &entry : held)
            pkt->trySatisfyFunctional(entry.second);
        for (PacketPtr response : responses)
            pkt->trySatisfyFunctional(response);
    }
    access(pkt, nullptr);
    pkt->makeResponse();
}

Tick
CryptoGuard::recvAtomic(PacketPtr pkt)
{
    cg::Plan &plan = sequencer.open(cg::Ticks(curTick())).plan;
    const bool passed = access(pkt, &plan);
    if (pkt->needsResponse())
        pkt->makeResponse();
    if (!passed)
        return 0;

    // As everywhere in atomic mode, nothing waits for anything else.
    Tick reading = 0, writing = 0;
    for (const cg::Transfer &transfer : plan.reads)
        reading += memorySide.sendAtomic(transfer.extent, true);
    for (const cg::Transfer &transfer : plan.writes)
        writing += memorySide.sendAtomic(transfer.extent, false);
    return std::max(reading, sequencer.duration(plan.early.latency).count) +
           sequencer.duration(plan.late.latency).count +
           (plan.isRead ? 0 : writing);
}

bool
CryptoGuard::recvTimingReq(PacketPtr pkt)
{
    if (halted)
        return false;
    if (occupancy() >= params().queue_entries) {
        ++stats.refusals;
        owesRetry = true;
        return false;
    }

    cg::Plan &plan =
        sequencer
            .open(cg::Ticks(curTick() + pkt->headerDelay + pkt->payloadDelay))
            .plan;
    if (!access(pkt, &plan))
        return false;
    pkt->headerDelay = pkt->payloadDelay = 0;
    if (pkt->needsResponse()) {
        pkt->makeResponse();
        held[plan.serial] = pkt;
    } else {
        pendingDelete.reset(pkt);
    }
    sequencer.submit();
    wakeAt(sequencer.next().count);
    return true;
}

void
CryptoGuard::recvRespRetry()
{
    // The crossbar keeps its layer for us only if we send at once.
    responseRefused = false;
    sendResponses();
    wakeAt(curTick());
}

void
CryptoGuard::issue(cg::Transaction &t, const cg::Transfer &transfer,
                   size_t index, bool is_read, cg::Ticks)
{
    DPRINTF(CryptoGuard, "access %d %s %d bytes at %#x\n", t.plan.serial,
            is_read ? "reads" : "writes", transfer.extent.size.count,
            transfer.extent.address.value);
    memorySide.queue(transfer.extent, is_read, [this, &t, index](Tick end) {
        sequencer.completed(t, index, cg::Ticks(end));
        wakeAt(sequencer.next().count);
    });
}

void
CryptoGuard::respond(cg::Transaction &t, cg::Ticks now)
{
    const Cycles latency = ticksToCycles((now - t.plan.arrival).count);
    DPRINTF(CryptoGuard, "access %d is done after %d cycles\n", t.plan.serial,
            latency);
    if (t.plan.isRead)
        stats.readLatency.sample(uint64_t(latency));
    responses.push_back(held.extract(t.plan.serial).mapped());
}

void
CryptoGuard::sendResponses()
{
    while (!responseRefused && !responses.empty()) {
        responseRefused = !cpuSidePort.sendTimingResp(responses.front());
        if (!responseRefused)
            responses.pop_front();
    }
}

void
CryptoGuard::wakeAt(Tick when)
{
    if (when != cg::Never.count &&
        (!advanceEvent.scheduled() || when < advanceEvent.when()))
        reschedule(advanceEvent, when, true);
}

void
CryptoGuard::advance()
{
    while (sequencer.step(cg::Ticks(curTick()))) {
    }
    memorySide.send();
    sendResponses();
    if (owesRetry && occupancy() < params().queue_entries) {
        owesRetry = false;
        cpuSidePort.sendRetryReq();
    }
    wakeAt(sequencer.next().count);
    if (!occupancy() && drainState() == DrainState::Draining)
        signalDrainDone();
}

DrainState
CryptoGuard::drain()
{
    return occupancy() ? DrainState::Draining : DrainState::Drained;
}

void
CryptoGuard::memWriteback()
{
    try {
        guard->flush();
    } catch (const cg::Halt &reason) {
        fatal("%s: %s", name(), reason.what());
    }
}

void
CryptoGuard::serialize(CheckpointOut &cp) const
{
    fatal_if(halted, "%s has halted, so its state is not worth saving",
             name());
    const std::string state_file = name() + ".state";
    SERIALIZE_SCALAR(state_file);
    std::ofstream out(CheckpointIn::dir() + "/" + state_file,
                      std::ios::binary);
    guard->save(out);
    fatal_if(!out.flush(), "%s: cannot write %s", name(), state_file);
}

void
CryptoGuard::loadState(CheckpointIn &cp)
{
    fatal_if(!cp.sectionExists(name()),
             "%s: the checkpoint was taken without this guard, so its memory "
             "is not ciphertext",
             name());
    ClockedObject::loadState(cp);
}

void
CryptoGuard::unserialize(CheckpointIn &cp)
{
    std::string state_file;
    UNSERIALIZE_SCALAR(state_file);
    std::ifstream in(cp.getCptDir() + "/" + state_file, std::ios::binary);
    try {
        guard->restore(in);
    } catch (const cg::ConfigError &error) {
        fatal("%s: %s", name(), error.what());
    }
}

void
CryptoGuard::dumpMemory(const std::string &path)
{
    std::ofstream out(path);
    guard->dump(out);
    fatal_if(!out.flush(), "%s: cannot write %s", name(), path);
}

} // namespace gem5
