#include "mem/crypto_guard/trace/trace_player.hh"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "sim/sim_exit.hh"
#include "sim/system.hh"

namespace gem5::memory
{

namespace
{

/** The core looks no further ahead, whatever the trace holds. */
constexpr size_t MostEntries = 256;

bool
isMark(const cryptoguard::Miss &miss)
{
    return !miss.isRead() && miss.kind != cryptoguard::Miss::WriteBack;
}

/** A trace has no data. A line that was written holds these bytes. */
uint8_t
fillerAt(Addr address)
{
    return 1 + address % 251;
}

} // anonymous namespace

TracePlayer::TracePlayer(const Params &p)
    : ClockedObject(p), port(*this), wake([this] { advance(); }, name()),
      requestor(p.system->getRequestorId(this)),
      lineBytes(p.system->cacheLineSize()), file(p.path)
{
    fatal_if(!file, "%s cannot read %s", name(), p.path);
    fatal_if(!p.mshrs, "%s needs at least one MSHR", name());
}

Port &
TracePlayer::getPort(const std::string &if_name, PortID idx)
{
    return if_name == "port" ? port : ClockedObject::getPort(if_name, idx);
}

void
TracePlayer::startup()
{
    // A write-back leaves a cycle before it is due, and never at tick 0.
    clock = clockEdge(Cycles(2));
    next = readRecord();
    wakeAt(curTick());
}

std::optional<TracePlayer::Miss>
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
                        " %" SCNu64 " %" SCNu64,
                        &kind, &m.address, &m.cycles, &m.instructions,
                        &m.loads, &m.stores, &m.needs);
        fatal_if(fields != 7, "%s: '%s' is no record", name(), line);
        m.kind = Miss::Kind(kind);
        return m;
    }
    fatal_if(reached.kind != Miss::Last, "%s: the trace is cut short", name());
    return std::nullopt;
}

std::optional<double>
TracePlayer::shareBehind(const Entry &entry) const
{
    if (!entry.answered)
        return std::nullopt;
    const Miss::Kind kind = entry.miss.kind;
    if (params().blocking || isMark(*next) || kind == Miss::Fetch ||
        kind == Miss::WriteBack)
        return 1;

    std::optional<double> share;
    auto limit = [&](uint64_t Miss::*count, uint64_t room) {
        const uint64_t step = (*next).*count;
        const uint64_t ahead = reached.*count + step - entry.miss.*count;
        if (ahead >= room) {
            const double late =
                double(ahead - room) / std::max<uint64_t>(step, 1);
            share = std::clamp(late, share.value_or(0), 1.0);
        }
    };
    if (kind == Miss::Store) {
        limit(&Miss::stores, params().store_queue);
    } else {
        limit(&Miss::instructions, params().window);
        limit(&Miss::loads, params().load_queue);
    }
    return share;
}

bool
TracePlayer::dispatch()
{
    if (!next || entries.size() >= MostEntries ||
        (!entries.empty() && isMark(entries.back().miss)))
        return false;
    const unsigned width = params().width;
    const double cycles =
        width ? double(next->instructions) / width : next->cycles;
    if (clock + cycles * clockPeriod() >= 0x1p63) {
        exitSimLoop("CryptoGuard: simulated time ran past 2^63 ticks");
        next.reset();
        return false;
    }
    const Tick gap = width ? next->instructions * clockPeriod() / width
                           : next->cycles * clockPeriod();
    Tick when = clock + gap;
    for (const Entry &entry : entries) {
        const std::optional<double> share = shareBehind(entry);
        if (share && entry.done == MaxTick)
            return false;
        if (share)
            when = std::max(
                when, entry.done + (*share == 1 ? gap : Tick(*share * gap)));
    }

    clock = when;
    reached = {next->kind,
               next->address,
               0,
               reached.instructions + next->instructions,
               reached.loads + next->loads,
               reached.stores + next->stores};
    Entry added;
    added.miss = reached;
    added.answered = !isMark(reached) && answers(reached);
    added.ready = roundUpToCycle(when);
    // A victim leaves after the fill that displaces it.
    uint64_t needed = reached.kind == Miss::WriteBack ? reads : 0;
    if (reached.isRead()) {
        added.number = ++reads;
        needed = next->needs && next->needs < reads ? reads - next->needs : 0;
    }
    for (const Entry &entry : entries) {
        if (needed && entry.number == needed && entry.done == MaxTick)
            added.waitsFor = needed;
        else if (needed && entry.number == needed)
            added.ready = std::max(added.ready, entry.done);
    }
    entries.push_back(added);
    next = readRecord();
    return true;
}

void
TracePlayer::send(Entry &entry)
{
    const Miss &miss = entry.miss;
    entry.sent = true;
    if (isMark(miss)) {
        entry.done = clock;
        exitSimLoop(miss.kind == Miss::Begin ? "trace begin"
                    : miss.kind == Miss::End ? "trace end"
                                             : "trace over");
        return;
    }

    const Addr line = miss.address - miss.address % lineBytes;
    const auto request = std::make_shared<Request>(
        line, lineBytes, miss.kind == Miss::Fetch ? Request::INST_FETCH : 0,
        requestor);
    PacketPtr pkt =
        new Packet(request, miss.isRead()    ? MemCmd::ReadReq
                            : entry.answered ? MemCmd::WriteReq
                                             : MemCmd::WritebackDirty);
    pkt->allocate();
    for (unsigned i = 0; !miss.isRead() && i < lineBytes; i++)
        pkt->getPtr<uint8_t>()[i] = fillerAt(line + i);
    if (entry.answered)
        pkt->pushSenderState(&entry);
    else
        entry.done = 0;
    inFlight += miss.isRead();
    if (!port.sendTimingReq(pkt))
        refused = pkt;
}

void
TracePlayer::advance()
{
    for (bool moved = true; moved;) {
        // What is done before the core's clock can hold nothing back.
        entries.remove_if([&](const Entry &e) { return e.done <= clock; });
        moved = dispatch();
        bool all_sent = true;
        for (Entry &entry : entries) {
            if (entry.sent)
                continue;
            const bool may_go =
                !refused && !entry.waitsFor &&
                (entry.miss.isRead() ? inFlight < params().mshrs
                                     : all_sent || !isMark(entry.miss));
            // A line takes a cycle to cross the crossbar.
            const Tick due = entry.ready - clockPeriod() * (entry.miss.kind ==
                                                            Miss::WriteBack);
            if (may_go && due <= curTick()) {
                send(entry);
                moved = true;
                continue;
            }
            all_sent = false;
            if (may_go)
                wakeAt(due);
        }
    }
}

void
TracePlayer::receive(PacketPtr pkt)
{
    Entry &entry = *safe_cast<Entry *>(pkt->popSenderState());
    // The crossbar has passed the answer on a tick late.
    entry.done = roundUpToCycle(curTick() - 1);
    if (entry.miss.isRead()) {
        inFlight--;
        entry.done += cyclesToTicks(params().cache_cycles);
        const uint8_t *bytes = pkt->getConstPtr<uint8_t>();
        for (unsigned i = 0; i < lineBytes; i++) {
            fatal_if(bytes[i] != (bytes[0] ? fillerAt(pkt->getAddr() + i) : 0),
                     "%s: the line at %#x came back with other bytes", name(),
                     pkt->getAddr());
        }
    }
    for (Entry &other : entries) {
        if (entry.number && other.waitsFor == entry.number) {
            other.waitsFor = 0;
            other.ready = std::max(other.ready, entry.done);
        }
    }
    delete pkt;
    wakeAt(curTick());
}

void
TracePlayer::retry()
{
    if (port.sendTimingReq(refused)) {
        refused = nullptr;
        wakeAt(curTick());
    }
}

void
TracePlayer::wakeAt(Tick when)
{
    if (!wake.scheduled() || when < wake.when())
        reschedule(wake, when, true);
}

} // namespace gem5::memory
