#include "builtin/dram/controller.hh"

namespace cryptoguard::builtin
{

DramController::DramController(const DramPart &part, Bytes stripe,
                               unsigned bus_bits)
    : part(part),
      bank_shift(log2Of((part.spreads_stripes ? stripe : part.row).count) +
                 bus_bits),
      row_shift(log2Of(part.row.count * part.ranks * part.banks) + bus_bits),
      banks(part)
{}

bool
DramController::hasRoom(unsigned bursts, bool write, Ticks now)
{
    if (write)
        return writes.size + bursts <= part.write_queue;
    while (nextReturn() <= now)
        returned++;
    return reads.size + (issued - returned) + bursts <= part.read_queue;
}

bool
DramController::accept(Extent extent, bool write, uint32_t transfer, Ticks now)
{
    const unsigned bank = bankOf(extent.address);
    for (const Burst &queued : writes.of_bank[bank]) {
        if ((queued.address.value ^ extent.address.value) >= part.burst.count)
            continue;
        // A write merges with any to its burst; a read needs all its bytes.
        if (write || (queued.address <= extent.address &&
                      extent.end() <= queued.address + Bytes(queued.bytes)))
            return true;
    }
    Queue &queue = write ? writes : reads;
    queue.of_bank[bank].emplace_back() = {
        extent.address, arrivals++, uint32_t(extent.size.count), transfer};
    queue.wanted |= 1u << bank;
    queue.size++;
    if (hasWork())
        due = std::max(now, banks.nextChoice());
    return write;
}

const DramController::Burst *
DramController::oldest(const Queue &queue, unsigned bank, bool hit) const
{
    const uint64_t open = banks.openRow(bank);
    for (const Burst &burst : queue.of_bank[bank]) {
        if ((rowOf(burst.address) == open) == hit)
            return &burst;
    }
    return nullptr;
}

/**
 * First ready, first come, first served. The order is: a hit that leaves no
 * gap on the bus; a miss whose row opens behind other bursts; any hit; a miss
 * in the bank that is ready first. The oldest wins among equals.
 */
const DramController::Burst *
DramController::choose(const Queue &queue, uint32_t candidates,
                       Ticks now) const
{
    if (queue.size == 1)
        return queue.of_bank[__builtin_ctz(candidates)].data();
    const auto keepOlder = [](const Burst *&kept, const Burst *burst) {
        if (burst && (!kept || burst->arrival < kept->arrival))
            kept = burst;
    };
    const Ticks turning =
        since_turn ? Ticks()
                   : std::min(part.tCS, writing ? part.tRTW : part.tWTR);
    const Ticks slot = std::max(now, banks.busFree() + turning);

    const Burst *gapless = nullptr, *hit = nullptr, *miss = nullptr;
    for (uint32_t left = candidates & banks.openBanks(); left;
         left &= left - 1) {
        const unsigned bank = __builtin_ctz(left);
        keepOlder(banks.columnAt(bank, writing) <= slot ? gapless : hit,
                  oldest(queue, bank, true));
    }
    if (gapless)
        return gapless;

    // Banks that can all make the slot are equally good, so they count as 0.
    const Ticks deadline = slot - banks.rowToColumn(writing);
    uint64_t soonest = Never.count;
    uint32_t first = 0;
    for (uint32_t left = candidates; left; left &= left - 1) {
        const unsigned bank = __builtin_ctz(left);
        uint64_t opens = banks.reopenAt(bank, now).count;
        if (opens <= deadline.count && banks.columnAt(bank, writing) <= slot)
            opens = 0;
        // As arithmetic, because the host would mispredict these branches.
        first = first * (opens >= soonest) | uint32_t(opens <= soonest)
                                                 << bank;
        soonest = std::min(soonest, opens);
    }
    if (hit && Ticks(soonest) > std::max(now, deadline))
        return hit;
    for (; first; first &= first - 1)
        keepOlder(miss, oldest(queue, __builtin_ctz(first), false));
    return miss ? miss : hit;
}

DramController::Burst
DramController::take(Queue &queue, const Burst *choice)
{
    const Burst burst = *choice;
    const unsigned bank = bankOf(burst.address);
    std::vector<Burst> &bursts = queue.of_bank[bank];
    bursts.erase(bursts.begin() + (choice - bursts.data()));
    if (bursts.empty())
        queue.wanted &= ~(1u << bank);
    queue.size--;
    return burst;
}

/** Writes interrupt reads at 85% of their queue, and use an idle bus at 50%.
 */
bool
DramController::shouldTurn() const
{
    const bool had_turn = since_turn >= part.turn_bursts;
    if (!writing)
        return writes.size > part.write_queue * 85 / 100 &&
               (had_turn || !reads.size);
    return !writes.size || (reads.size && had_turn) ||
           writes.size + part.turn_bursts < part.write_queue / 2;
}

void
DramController::turn()
{
    writing = !writing;
    since_turn = 0;
}

DramController::Read
DramController::serve()
{
    const Ticks now = due;
    const uint32_t awake = ~banks.refreshing(now);
    if (!writing && !reads.size && (writes.wanted & awake))
        turn();
    Queue &queue = writing ? writes : reads;
    if (!(queue.wanted & awake)) {
        due = banks.refreshEnd(now);
        return {};
    }

    const Burst burst = take(queue, choose(queue, queue.wanted & awake, now));
    const unsigned bank = bankOf(burst.address);
    const Ticks end = banks.access(bank, rowOf(burst.address), writing, now);
    const bool unwelcome = part.closes_rows || !queue.of_bank[bank].empty();
    if (banks.rowAccesses(bank) == RowAccesses ||
        (unwelcome && !oldest(queue, bank, true)))
        banks.close(bank, now);

    Read read;
    if (!writing) {
        returns[issued++ % MaxReads] = end;
        read = {burst.transfer, end + FrontEnd + BackEnd};
    }
    // It saturates, since a long run may never write.
    since_turn = std::min(since_turn + 1, part.turn_bursts);
    if (shouldTurn())
        turn();
    due = hasWork() ? std::max(now, banks.nextChoice()) : Never;
    return read;
}

} // namespace cryptoguard::builtin
