#include "mem/crypto_guard/memory_side.hh"

#include <algorithm>

#include "base/cast.hh"
#include "base/chunk_generator.hh"
#include "base/logging.hh"
#include "mem/dram_interface.hh"
#include "mem/simple_mem.hh"
#include "sim/cur_tick.hh"

namespace gem5
{

namespace cg = cryptoguard;

MemorySide::MemorySide(const std::string &owner, unsigned channels,
                       const System &system, RequestorID requestor,
                       std::function<void()> unblocked)
    : owner(owner), system(system), requestor(requestor),
      unblocked(std::move(unblocked))
{
    for (unsigned i = 0; i < channels; i++)
        ports.push_back(std::make_unique<Channel>(
            csprintf("%s.mem_side_port[%d]", owner, i), *this));
}

template <typename Visit>
void
MemorySide::route(cg::Extent extent, Visit visit)
{
    auto visit_from = [&](Addr at) -> Addr {
        for (auto &channel : ports) {
            for (const AddrRange &range : channel->ranges) {
                if (!range.contains(at))
                    continue;
                Addr end = std::min(extent.end().value, range.end());
                if (range.interleaved())
                    end = std::min(end, (at | (range.granularity() - 1)) + 1);
                visit(*channel,
                      cg::Extent{cg::Address(at), cg::Bytes(end - at)});
                return end;
            }
        }
        fatal("%s has no memory below it at %#x. It needs its own ranges, and "
              "%d bytes for tags "
              "from %#x.",
              owner, at, tagZone.size.count, tagZone.address.value);
    };
    for (Addr at = extent.address.value; at < extent.end().value;)
        at = visit_from(at);
}

void
MemorySide::require(cg::Extent extent)
{
    if (!extent.size.count)
        return;
    for (Addr at : {extent.address.value, extent.end().value - 1})
        route({cg::Address(at), cg::Bytes(1)}, [](Channel &, cg::Extent) {});
}

RequestPtr
MemorySide::requestFor(cg::Extent extent) const
{
    return std::make_shared<Request>(extent.address.value, extent.size.count,
                                     0, requestor);
}

PacketPtr
MemorySide::packetFor(cg::Extent extent, MemCmd command) const
{
    PacketPtr pkt = new Packet(requestFor(extent), command);
    pkt->allocate();
    return pkt;
}

void
MemorySide::read(cg::Extent extent, uint8_t *bytes)
{
    if (apart && apart->holds(extent))
        return apart->read(extent, bytes);
    route(extent, [&](Channel &channel, cg::Extent part) {
        Packet pkt(requestFor(part), MemCmd::ReadReq);
        pkt.dataStatic(bytes + (part.address - extent.address).count);
        channel.sendFunctional(&pkt);
    });
}

void
MemorySide::write(cg::Extent extent, const uint8_t *bytes)
{
    if (apart && apart->holds(extent))
        return apart->write(extent, bytes);
    route(extent, [&](Channel &channel, cg::Extent part) {
        Packet pkt(requestFor(part), MemCmd::WriteReq);
        pkt.dataStaticConst(bytes + (part.address - extent.address).count);
        channel.sendFunctional(&pkt);
    });
}

/** A write that had to wait must not undo a later change to its bytes. */
void
MemorySide::refresh(PacketPtr pkt)
{
    if (pkt->isWrite())
        read({cg::Address(pkt->getAddr()), cg::Bytes(pkt->getSize())},
             pkt->getPtr<uint8_t>());
}

Tick
MemorySide::sendAtomic(cg::Extent extent, bool is_read)
{
    Tick latency = 0;
    route(timedAt(extent), [&](Channel &channel, cg::Extent part) {
        const std::unique_ptr<Packet> pkt(
            packetFor(part, is_read ? MemCmd::ReadReq : MemCmd::WriteReq));
        refresh(pkt.get());
        latency += channel.sendAtomic(pkt.get());
    });
    return latency;
}

unsigned
MemorySide::channelOf(cg::Address address) const
{
    for (unsigned i = 0; i < ports.size(); i++) {
        for (const AddrRange &range : ports[i]->ranges) {
            if (range.contains(address.value))
                return i;
        }
    }
    return 0;
}

const memory::AbstractMemory *
MemorySide::memoryAt(Addr at) const
{
    const memory::AbstractMemory *found = nullptr;
    for (const memory::AbstractMemory *each : system.params().memories) {
        const auto *serial = dynamic_cast<const SerialTiming *>(each);
        if (serial && serial->serves(at))
            return each;
        if (each->getAddrRange().contains(at))
            found = each;
    }
    return found;
}

Tick
MemorySide::turnOf(cg::Extent extent, bool write) const
{
    const memory::AbstractMemory *found = memoryAt(extent.address.value);
    if (const auto *serial = dynamic_cast<const SerialTiming *>(found))
        return serial->duration(extent.size.count, write);
    if (!dynamic_cast<const memory::SimpleMemory *>(found))
        return 0;
    // Its bandwidth is in ticks for each byte.
    return extent.size.count *
           static_cast<const SimpleMemoryParams &>(found->params()).bandwidth;
}

double
MemorySide::peakTimeOf(cg::Extent given, bool write) const
{
    const cg::Extent extent = timedAt(given);
    const memory::AbstractMemory *found = memoryAt(extent.address.value);
    const double channels = found ? found->getAddrRange().stripes() : 1;
    const auto *dram = dynamic_cast<const memory::DRAMInterface *>(found);
    if (!dram)
        return turnOf(extent, write) / channels;
    // Bursts that interleave come in pairs.
    const auto &p = static_cast<const DRAMInterfaceParams &>(found->params());
    return divCeil(extent.size.count, dram->bytesPerBurst()) *
           std::min(p.tBURST + p.tBURST_MIN, 2 * p.tBURST_MAX) /
           (2 * channels);
}

Addr
MemorySide::wideBurstAt(Addr at) const
{
    const auto *dram =
        dynamic_cast<const memory::MemInterface *>(memoryAt(at));
    return dram && dram->bytesPerBurst() > system.cacheLineSize()
               ? dram->bytesPerBurst()
               : 0;
}

void
MemorySide::queue(cg::Extent extent, bool is_read, Manner manner, Done done)
{
    const MemCmd command = is_read         ? MemCmd::ReadReq
                           : manner.posted ? MemCmd::WritebackDirty
                                           : MemCmd::WriteReq;
    auto progress = std::make_shared<Progress>(Progress{std::move(done)});
    const Addr line = system.cacheLineSize();
    route(timedAt(extent), [&](Channel &channel, cg::Extent part) {
        // MemCtrl overruns its statistics if asked for more than a line of
        // one burst. It times whole bursts, so a line stands for each.
        const Addr at = part.address.value, size = part.size.count;
        const Addr burst = size > line ? wideBurstAt(at) : 0;
        const Addr most = burst ? line : size;
        for (ChunkGenerator gen(at, size, burst); !gen.done(); gen.next()) {
            const cg::Extent piece{cg::Address(gen.addr()),
                                   cg::Bytes(std::min(most, gen.size()))};
            PacketPtr pkt = packetFor(piece, command);
            pkt->payloadDelay = manner.delay;
            if (pkt->needsResponse()) {
                auto *state = new PacketState;
                state->progress = progress;
                pkt->pushSenderState(state);
            }
            progress->packets++;
            channel.waiting.emplace_back(pkt, progress);
        }
    });
}

void
MemorySide::send()
{
    for (auto &channel : ports)
        channel->send();
}

void
MemorySide::Channel::send()
{
    while (!refused && !waiting.empty()) {
        const auto [pkt, progress] = waiting.front();
        const bool posted = !pkt->needsResponse();
        side.refresh(pkt);
        refused = !sendTimingReq(pkt);
        if (refused)
            return;
        waiting.pop_front();
        if (posted)
            progress->packetEnded(curTick());
    }
}

void
MemorySide::Channel::recvReqRetry()
{
    refused = false;
    send();
    side.unblocked();
}

bool
MemorySide::Channel::recvTimingResp(PacketPtr pkt)
{
    const std::unique_ptr<Packet> owned(pkt);
    const std::unique_ptr<PacketState> state(
        safe_cast<PacketState *>(pkt->popSenderState()));
    fatal_if(pkt->isError(), "%s: memory answered %s with an error", name(),
             pkt->print());
    state->progress->packetEnded(curTick() + pkt->headerDelay +
                                 pkt->payloadDelay);
    return true;
}

} // namespace gem5
