#include "builtin/dram/dram.hh"

#include <utility>

#include "builtin/dram/controller.hh"
#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard::builtin
{

/** The part of a transfer that lies in one stripe, and so on one bus. */
struct Dram::Piece
{
    Extent extent;
    uint32_t transfer;
    bool write;
};

struct Dram::Channel
{
    /** Those from `first` on are waiting. */
    std::vector<Piece> outside;
    size_t first = 0;
};

Dram::Dram(const std::string &name, unsigned count, Bytes line,
           Listener &listener, bool stock)
    : listener(listener), part(dramPart(name, stock))
{
    require(isPowerOfTwo(count),
            "the number of channels must be a power of two, and not " +
                std::to_string(count));
    require(
        isPowerOfTwo(line.count) && line <= part.row &&
            line <= part.burst * part.read_queue,
        "a line of " + std::to_string(line.count) +
            " bytes is not a power of two that fits a row and a queue of " +
            name);
    burst = part.burst;
    // Pseudo-channels take turns every 64 bytes, whatever the line.
    stripe = part.buses > 1 ? Bytes(64) : std::max(line, part.stripe);
    pseudo_bits = log2Of(part.buses);
    channels.resize(count);
    channel_due.assign(count, Never);
    buses.reserve(count * part.buses);
    // Channels that take turns by line gather writes in step. With bursts of
    // one length they would drain together, or always apart, by an accident
    // that can last a whole run. configs/system_builder.py staggers gem5's
    // too.
    const unsigned lengths = stock ? 1 : std::min(count, 8u);
    while (buses.size() < count * part.buses) {
        DramPart own = part;
        own.turn_bursts += (buses.size() >> pseudo_bits) % lengths;
        own.turn_bursts -= (lengths - 1) / 2;
        buses.emplace_back(own, count > 1 ? stripe : burst,
                           log2Of(count * part.buses));
    }
}

Dram::~Dram() = default;

unsigned
Dram::busOf(Address address) const
{
    return address.value >> log2Of(stripe.count) &
           ((channel_due.size() << pseudo_bits) - 1);
}

unsigned
Dram::channelOf(Address address) const
{
    return busOf(address) >> pseudo_bits;
}

void
Dram::submit(Extent extent, bool write, uint64_t token, Ticks now)
{
    while (due < now)
        step();
    if (!extent.size.count)
        return listener.ends(token, now);
    if (spare.empty()) {
        spare.push_back(transfers.size());
        transfers.emplace_back();
    }
    const uint32_t transfer = spare.back();
    spare.pop_back();
    transfers[transfer] = {token, now, burstsIn(extent)};

    for (Address at = extent.address; at < extent.end();) {
        const Address end =
            std::min(at.alignedDown(stripe) + stripe, extent.end());
        const Piece piece{{at, end - at}, transfer, write};
        const unsigned index = channelOf(at);
        Channel &channel = channels[index];
        if (!channel.outside.empty() || !admit(piece, now)) {
            channel.outside.push_back(piece);
            waiting++;
        }
        // An arrival can only bring a channel's next step forward.
        due = std::min(due, channel_due[index] = nextOf(index));
        at = end;
    }
}

uint64_t
Dram::burstsIn(Extent extent) const
{
    const unsigned shift = log2Of(burst.count);
    return ((extent.end().value - 1) >> shift) -
           (extent.address.value >> shift) + 1;
}

bool
Dram::admit(const Piece &piece, Ticks now)
{
    DramController &bus = buses[busOf(piece.extent.address)];
    if (!bus.hasRoom(burstsIn(piece.extent), piece.write, now))
        return false;
    for (Address at = piece.extent.address; at < piece.extent.end();) {
        const Address end =
            std::min(at.alignedDown(burst) + burst, piece.extent.end());
        if (bus.accept({at, end - at}, piece.write, piece.transfer, now))
            finishBurst(piece.transfer, now + DramController::FrontEnd);
        at = end;
    }
    return true;
}

void
Dram::finishBurst(uint32_t index, Ticks when)
{
    Transfer &transfer = transfers[index];
    transfer.end = std::max(transfer.end, when);
    if (--transfer.bursts)
        return;
    spare.push_back(index);
    listener.ends(transfer.token, transfer.end);
}

Ticks
Dram::nextOf(unsigned index) const
{
    Ticks next = Never;
    for (unsigned bus = index << pseudo_bits; bus >> pseudo_bits == index;
         bus++)
        next = std::min(next, buses[bus].next());
    // Room for a write comes with a choice, but for a read with a return.
    const Channel &channel = channels[index];
    if (channel.outside.empty() || channel.outside[channel.first].write)
        return next;
    const Address blocked = channel.outside[channel.first].extent.address;
    return std::min(next, buses[busOf(blocked)].nextReturn());
}

void
Dram::stepChannel(unsigned index, Ticks now)
{
    for (unsigned bus = index << pseudo_bits; bus >> pseudo_bits == index;
         bus++) {
        if (buses[bus].next() != now)
            continue;
        if (const auto read = buses[bus].serve(); read.end != Never)
            finishBurst(read.transfer, read.end);
    }
    auto &[outside, first] = channels[index];
    while (first < outside.size() && admit(outside[first], now))
        first++, waiting--;
    // Only now and then, so that a long wait neither grows nor moves often.
    if (first && first * 2 >= outside.size()) {
        outside.erase(outside.begin(), outside.begin() + first);
        first = 0;
    }
    channel_due[index] = nextOf(index);
}

Ticks
Dram::settle(Ticks now)
{
    Ticks settled;
    for (DramController &bus : buses)
        settled = bus.settle(now);
    return settled;
}

double
Dram::peakTimeOf(Extent extent) const
{
    return double(burstsIn(extent)) * part.peakTicks() / double(buses.size());
}

void
Dram::takeFigures(Figures &figures, const std::string &name, Ticks now,
                  Ticks cycle)
{
    DramUse use;
    for (DramController &bus : buses)
        bus.takeUse(use, now);
    const Ticks elapsed = now - std::exchange(countedUntil, now);
    const auto bursts = double(use.bursts[0] + use.bursts[1]);
    for (const bool write : {false, true})
        figures[stats::bytesOf(name, write)] =
            double((burst * use.bursts[write]).count);
    figures[stats::busyOf(name)] =
        bursts * part.peakTicks() / double(buses.size() * cycle.count);
    figures[stats::dramBursts] += bursts;
    figures[stats::dramRowHits] += bursts - double(use.activations);
    figures[stats::picojoulesOf(name)] =
        part.picojoules(use, elapsed * buses.size());
}

void
Dram::step()
{
    const Ticks now = due;
    if (now == Never)
        return;
    due = Never;
    for (unsigned index = 0; index < channel_due.size(); index++) {
        if (channel_due[index] == now)
            stepChannel(index, now);
        due = std::min(due, channel_due[index]);
    }
}

} // namespace cryptoguard::builtin
