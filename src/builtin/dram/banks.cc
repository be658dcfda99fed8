#include "builtin/dram/banks.hh"

#include <utility>

namespace cryptoguard::builtin
{

namespace
{

void
delay(Ticks &limit, Ticks until)
{
    limit = std::max(limit, until);
}

} // namespace

Banks::Banks(const DramPart &part)
    : part(part), lead(part.tRP + std::max(part.tRCD, part.tRCD_WR)),
      bus_free(lead), refresh_due(part.tREFI - part.tRP)
{}

inline void
Banks::countActive(Rank &rank, Ticks until)
{
    delay(until, rank.counted);
    use.active += until - std::exchange(rank.counted, until);
}

void
Banks::takeUse(DramUse &sum, Ticks now)
{
    // A refresh closes every row, even if none has caught up with it yet.
    for (unsigned rank = 0; rank < part.ranks; rank++) {
        if (open_banks & banksOf(rank))
            countActive(ranks[rank], std::min(now, refresh_due));
    }
    const DramUse own = std::exchange(use, {});
    sum.bursts[0] += own.bursts[0];
    sum.bursts[1] += own.bursts[1];
    sum.activations += own.activations;
    sum.active += own.active;
}

void
Banks::close(unsigned index, Ticks now)
{
    Bank &bank = banks[index];
    bank.row = Closed;
    open_banks &= ~(1u << index);
    bank.precharge = prechargeAt(index, now);
    delay(bank.activate, bank.precharge + part.tRP);
    Rank &rank = ranks[rankOf(index)];
    delay(rank.closed, bank.precharge);
    if (!(open_banks & banksOf(rankOf(index))))
        countActive(rank, rank.closed);
}

void
Banks::open(unsigned index, uint64_t row, Ticks now)
{
    Bank &bank = banks[index];
    Rank &rank = ranks[rankOf(index)];
    if (bank.row != Closed) {
        // Only this precharge is a command of its own; others ride on a burst.
        close(index, now);
        rank.precharge = bank.precharge + part.tPPD;
    }
    const Ticks at = activateAt(index, now);
    if (!(open_banks & banksOf(rankOf(index))))
        delay(rank.counted, at);
    use.activations++;
    bank.row = row;
    open_banks |= 1u << index;
    bank.accesses = 0;
    bank.precharge = at + part.tRAS;
    bank.column[false] = at + part.tRCD;
    bank.column[true] = at + part.tRCD_WR;

    rank.groups[groupOf(index)].activate = at + part.tRRD_L;
    rank.window[rank.oldest++ % 4] = at + part.tFAW;
    rank.activate = std::max(at + part.tRRD, rank.window[rank.oldest % 4]);
}

Ticks
Banks::access(unsigned index, uint64_t row, bool write, Ticks now)
{
    Bank &bank = banks[index];
    Rank &rank = ranks[last_rank = rankOf(index)];
    Limits &group = rank.groups[groupOf(index)];
    if (bank.row != row)
        open(index, row, now);
    bank.accesses++;
    use.bursts[write]++;

    // A burst either fills the hole in the one before exactly, or follows it.
    Ticks at = std::max({now, bus_free, columnAt(index, write)});
    const bool fills_hole = at == rank.last_burst + part.tBURST_MIN;
    if (!fills_hole)
        delay(at, rank.last_burst + part.tBURST);
    rank.last_burst = at;
    bus_free = at + (fills_hole ? part.tBURST : part.tBURST_MIN);

    const Ticks data = write ? at + part.tCWL : at;
    delay(rank.column[write], bus_free);
    delay(rank.column[!write],
          data + part.tBURST + (write ? part.tWTR : part.tRTW));
    delay(group.column[write], at + part.tCCD_L);
    delay(group.column[!write],
          data + part.tBURST_MAX + (write ? part.tWTR_L : part.tRTW));
    for (unsigned other = 0; other < part.ranks; other++) {
        if (other == last_rank)
            continue;
        for (Ticks &column : ranks[other].column)
            delay(column, at + part.tBURST + part.tCS);
    }

    const Ticks end = at + (write ? part.tCWL : part.tCL) + part.tBURST;
    delay(bank.precharge, write ? end + part.tWR : at + part.tRTP);
    return end;
}

void
Banks::refresh(unsigned rank, Ticks due)
{
    // The rank that has the bus keeps it until the scheduler next looks.
    if (rank == last_rank)
        delay(due, nextChoice());
    Ticks start = due;
    for (unsigned i = rank * part.banks; i < (rank + 1) * part.banks; i++) {
        if (banks[i].row != Closed)
            close(i, due);
        delay(start, banks[i].precharge + part.tRP);
    }
    ranks[rank].refreshed = ranks[rank].activate = start + part.tRFC;
}

uint32_t
Banks::refreshing(Ticks now)
{
    while (refresh_due <= now) {
        for (unsigned rank = 0; rank < part.ranks; rank++)
            refresh(rank, refresh_due);
        // gem5 takes tRP off every interval, and not just off the first. Of
        // the refreshes in an idle spell, only the last leaves a trace.
        const Ticks period = part.tREFI - part.tRP;
        refresh_due +=
            period * std::max<uint64_t>(1, (now - refresh_due) / period);
    }
    uint32_t mask = 0;
    for (unsigned rank = 0; rank < part.ranks; rank++) {
        if (now < ranks[rank].refreshed)
            mask |= banksOf(rank);
    }
    return mask;
}

Ticks
Banks::refreshEnd(Ticks now) const
{
    Ticks end = Never;
    for (const Rank &rank : ranks) {
        if (now < rank.refreshed)
            end = std::min(end, rank.refreshed);
    }
    return end;
}

} // namespace cryptoguard::builtin
