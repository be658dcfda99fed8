#ifndef __BUILTIN_DRAM_BANKS_HH__
#define __BUILTIN_DRAM_BANKS_HH__

#include <algorithm>

#include "builtin/dram/part.hh"

namespace cryptoguard::builtin
{

/**
 * The banks on one data bus: which rows are open, and when each command may
 * come. A limit is kept once, at the bank, group or rank that it binds.
 * Banks are numbered through all ranks.
 */
class Banks
{
  public:
    explicit Banks(const DramPart &part);

    /** A bit for each. */
    uint32_t openBanks() const { return open_banks; }
    uint64_t openRow(unsigned bank) const { return banks[bank].row; }
    unsigned rowAccesses(unsigned bank) const { return banks[bank].accesses; }
    Ticks rowToColumn(bool write) const
    {
        return write ? part.tRCD_WR : part.tRCD;
    }
    /** When the bus can take another column command. */
    Ticks busFree() const { return bus_free; }
    /** The last moment to choose a burst whose row miss the bus can hide. */
    Ticks nextChoice() const { return bus_free - lead; }

    Ticks columnAt(unsigned bank, bool write) const
    {
        const Rank &rank = ranks[rankOf(bank)];
        return std::max({banks[bank].column[write], rank.column[write],
                         rank.groups[groupOf(bank)].column[write]});
    }
    /** When another row could open, as a scheduler would estimate it. */
    Ticks reopenAt(unsigned bank, Ticks now) const
    {
        return openRow(bank) == Closed ? activateAt(bank, now)
                                       : prechargeAt(bank, now) + part.tRP;
    }

    /** Opens the row if need be. @return The end of the burst's data. */
    Ticks access(unsigned bank, uint64_t row, bool write, Ticks now);
    void close(unsigned bank, Ticks now);

    /** Catches up with refresh. @return A bit for each bank that is in one. */
    uint32_t refreshing(Ticks now);
    /** When the first of the ranks that are refreshing is done. */
    Ticks refreshEnd(Ticks now) const;

    /** Add what it has done since this was last called. */
    void takeUse(DramUse &sum, Ticks now);

  private:
    static constexpr uint64_t Closed = ~uint64_t(0);

    /** Each time is the earliest for that command. Columns are by `write`. */
    struct Limits
    {
        Ticks activate, column[2];
    };
    struct Bank : Limits
    {
        Ticks precharge;
        uint64_t row = Closed;
        unsigned accesses = 0;
    };
    struct Rank : Limits
    {
        Ticks precharge, last_burst, refreshed;
        /** Its active time is counted up to here. */
        Ticks counted;
        /** The latest precharge so far. */
        Ticks closed;
        /** A ring of the last four activations, each plus tFAW. */
        Ticks window[4];
        unsigned oldest = 0;
        Limits groups[DramPart::MaxGroups];
    };

    unsigned rankOf(unsigned bank) const { return bank >> log2Of(part.banks); }
    unsigned groupOf(unsigned bank) const { return bank & (part.groups - 1); }
    Ticks activateAt(unsigned bank, Ticks now) const
    {
        const Rank &rank = ranks[rankOf(bank)];
        return std::max({now, banks[bank].activate, rank.activate,
                         rank.groups[groupOf(bank)].activate});
    }
    Ticks prechargeAt(unsigned bank, Ticks now) const
    {
        return std::max(
            {now, banks[bank].precharge, ranks[rankOf(bank)].precharge});
    }
    uint32_t banksOf(unsigned rank) const
    {
        return ((uint64_t(1) << part.banks) - 1) << rank * part.banks;
    }
    void countActive(Rank &rank, Ticks until);
    void open(unsigned bank, uint64_t row, Ticks now);
    void refresh(unsigned rank, Ticks due);

    const DramPart part;
    const Ticks lead;
    Ticks bus_free, refresh_due;
    unsigned last_rank = 0;
    uint32_t open_banks = 0;
    DramUse use;
    Rank ranks[DramPart::MaxRanks];
    Bank banks[DramPart::MaxBanks];
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_DRAM_BANKS_HH__
