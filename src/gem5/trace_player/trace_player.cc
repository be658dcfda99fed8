#include "gem5/trace_player/trace_player.hh"

#include <cinttypes>
#include <cstdio>

#include "base/cast.hh"
#include "sim/sim_exit.hh"
#include "sim/system.hh"

namespace gem5::memory
{

namespace cg = cryptoguard;

namespace
{

/** About so many instructions are handed to the core at once. */
constexpr size_t PlayedAtOnce = 64;

/** A trace has no data. A byte that was written holds this. */
uint8_t
fillerAt(Addr address)
{
    return 1 + address % 251;
}

cg::CpuShape
shapeOf(const TracePlayerParams &p)
{
    fatal_if(!p.mshrs || !p.window, "%s needs an MSHR and a window", p.name);
    cg::CpuShape shape;
    shape.blocking = p.blocking;
    shape.mshrs = p.mshrs;
    shape.width = p.width ? p.width : shape.width;
    shape.window = p.window;
    shape.loadQueue = p.load_queue;
    shape.storeQueue = p.store_queue;
    shape.hasCaches = false;
    shape.line = cg::Bytes(p.system->cacheLineSize());
    return shape;
}

/** The core's number for a packet that it waits for. */
struct Awaited : Packet::SenderState
{
    Awaited(unsigned number, uint64_t cycle) : number(number), cycle(cycle) {}

    const unsigned number;
    const uint64_t cycle;
};

} // anonymous namespace

TracePlayer::TracePlayer(const Params &p)
    : ClockedObject(p), port(*this), wake([this] { advance(); }, name()),
      afterMark([this] { send(); }, name(), false, Event::Sim_Exit_Pri + 1),
      requestor(p.system->getRequestorId(this)), shape(shapeOf(p)),
      file(p.path), stream(shape, !p.width, instructions)
{
    fatal_if(!file, "%s cannot read %s", name(), p.path);
}

Port &
TracePlayer::getPort(const std::string &if_name, PortID idx)
{
    return if_name == "port" ? port : ClockedObject::getPort(if_name, idx);
}

void
TracePlayer::resume()
{
    isWaiting = false;
    // A write-back leaves a cycle before it is due, and never at tick 0.
    const uint64_t start = curCycle() + 2;
    core = Cpu::make(shape, *this, port, start);
    wakeAt(start - 1);
}

TracePlayer::Miss
TracePlayer::readRecord()
{
    std::string line;
    while (std::getline(file, line)) {
        if (line.empty() || line[0] == '#')
            continue;
        Miss m;
        char kind;
        const int fields =
            std::sscanf(line.c_str(),
                        "%c %" SCNx64 " %" SCNu64 " %" SCNu64 " %" SCNu64
                        " %" SCNu64 " %" SCNu64 " %" SCNu8,
                        &kind, &m.address, &m.cycles, &m.instructions,
                        &m.loads, &m.stores, &m.needs, &m.bytes);
        fatal_if(fields < 7, "%s: '%s' is no record", name(), line);
        m.kind = Miss::Kind(kind);
        if (m.kind != Miss::Loaded)
            return m;
        const std::unique_ptr<Packet> pkt(
            packetFor(m.extent(shape.line), MemCmd::WriteReq));
        port.sendFunctional(pkt.get());
    }
    fatal("%s: the trace is cut short", name());
}

/** Not at start-up, when the memories may not be ready. */
void
TracePlayer::fastForward()
{
    ahead = readRecord();
    for (uint64_t left = params().fast_forward;
         params().fast_forward && ahead->isAccess() &&
         ahead->instructions <= left;
         ahead = readRecord()) {
        left -= ahead->instructions;
        const cg::Extent extent = ahead->extent(shape.line);
        const std::unique_ptr<Packet> pkt(packetFor(
            extent, ahead->isRead() ? MemCmd::ReadReq : postedWrite(extent),
            ahead->kind == Miss::Fetch));
        port.sendAtomic(pkt.get());
    }
}

TracePlayer::Run
TracePlayer::next()
{
    if (!std::exchange(hasStarted, true))
        fastForward();
    instructions.clear();
    // A write-back goes with the read that displaced it.
    for (bool after_read = false;
         ahead && !isWaiting &&
         (instructions.size() < PlayedAtOnce ||
          (ahead->kind == Miss::WriteBack && after_read));) {
        const Miss miss = *ahead;
        after_read = miss.isRead();
        stream.approach(miss);
        hasAccesses |= miss.isAccess();
        if (miss.isAccess())
            stream.access(miss);
        else if (!isOver)
            stream.mark(miss.kind == Miss::Begin ? cg::Mark::Begin
                        : miss.kind == Miss::End ? cg::Mark::End
                                                 : cg::Mark::Done);
        if (miss.kind == Miss::Begin && std::exchange(mustWait, false)) {
            isWaiting = true;
            ahead = Miss{Miss::Begin};
            break;
        }
        if (miss.kind == Miss::Last) {
            isOver = true;
            ahead.reset();
            if (!params().again || !hasAccesses)
                break;
            file.clear();
            file.seekg(0);
        }
        ahead = readRecord();
    }
    return {instructions.data(), instructions.data() + instructions.size()};
}

/** A write-back is a whole line, from a cache that those below can snoop. */
MemCmd::Command
TracePlayer::postedWrite(cg::Extent written) const
{
    return params().above_cache || written.size != shape.line
               ? MemCmd::WriteReq
               : MemCmd::WritebackDirty;
}

PacketPtr
TracePlayer::packetFor(cg::Extent extent, MemCmd command, bool fetch) const
{
    const Addr start = extent.address.value, size = extent.size.count;
    PacketPtr pkt =
        new Packet(std::make_shared<Request>(
                       start, size, fetch * Request::INST_FETCH, requestor),
                   command);
    pkt->allocate();
    for (unsigned i = 0; pkt->isWrite() && i < size; i++)
        pkt->getPtr<uint8_t>()[i] = fillerAt(start + i);
    return pkt;
}

void
TracePlayer::MemoryPort::request(unsigned number, cg::Address line,
                                 Cpu::Need need, uint64_t, uint64_t cycle)
{
    PacketPtr pkt = player.packetFor({line, player.shape.line},
                                     MemCmd::ReadReq, need == Cpu::Need::Code);
    pkt->req->setContext(player.params().core);
    pkt->pushSenderState(new Awaited(number, cycle));
    player.queue({cycle, pkt});
}

void
TracePlayer::MemoryPort::writeBack(int number, cg::Extent written,
                                   uint64_t cycle)
{
    PacketPtr pkt = player.packetFor(
        written, number < 0 ? player.postedWrite(written) : MemCmd::WriteReq);
    if (number >= 0)
        pkt->pushSenderState(new Awaited(number, cycle));
    player.queue({cycle, pkt});
}

void
TracePlayer::queue(const Outgoing &outgoing)
{
    auto place = outbox.end();
    while (place != outbox.begin() + refused &&
           place[-1].cycle > outgoing.cycle)
        --place;
    outbox.insert(place, outgoing);
}

void
TracePlayer::advance()
{
    core->advance(curTick() / clockPeriod());
    send();
    wakeAt(core->next());
}

void
TracePlayer::send()
{
    for (; !outbox.empty() && !refused && !afterMark.scheduled();
         outbox.pop_front()) {
        const auto [cycle, pkt, mark] = outbox.front();
        if (cycle > curTick() / clockPeriod())
            return wakeAt(cycle);
        if (pkt && (refused = !port.sendTimingReq(pkt)))
            return;
        if (pkt)
            continue;
        exitSimLoop(mark == cg::Mark::Begin ? "trace begin"
                    : mark == cg::Mark::End ? "trace end"
                                            : "trace over",
                    params().core);
        schedule(afterMark, curTick());
    }
}

void
TracePlayer::receive(PacketPtr pkt)
{
    const std::unique_ptr<Packet> owned(pkt);
    if (!pkt->senderState)
        return;
    const std::unique_ptr<Awaited> awaited(
        safe_cast<Awaited *>(pkt->popSenderState()));
    for (unsigned i = 0; pkt->isRead() && i < pkt->getSize(); i++) {
        const uint8_t *bytes = pkt->getConstPtr<uint8_t>();
        fatal_if(bytes[i] && bytes[i] != fillerAt(pkt->getAddr() + i),
                 "%s: the line at %#x came back with other bytes", name(),
                 pkt->getAddr());
    }
    // The crossbar has passed the answer on a tick late.
    if (pkt->isRead() && !params().above_cache) {
        ++misses;
        missTicks += curTick() - 1 - awaited->cycle * clockPeriod();
    }
    core->filled(awaited->number,
                 ticksToCycles(curTick() - 1) + params().cache_cycles);
    wakeAt(0);
}

void
TracePlayer::wakeAt(uint64_t cycle)
{
    if (cycle == Cpu::Unknown)
        return;
    if (cycle >= MaxTick / 2 / clockPeriod())
        return exitSimLoop("CryptoGuard: simulated time ran past 2^63 ticks");
    const Tick when = std::max(curTick(), cycle * clockPeriod());
    if (!wake.scheduled() || when < wake.when())
        reschedule(wake, when, true);
}

} // namespace gem5::memory
