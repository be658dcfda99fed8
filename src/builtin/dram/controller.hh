#ifndef __BUILTIN_DRAM_CONTROLLER_HH__
#define __BUILTIN_DRAM_CONTROLLER_HH__

#include <vector>

#include "builtin/dram/banks.hh"

namespace cryptoguard::builtin
{

/** The queues of one data bus, and the choice of its next burst. */
class DramController
{
  public:
    /** The static latencies of gem5's MemCtrl: to the queues, and past them.
     */
    static constexpr Ticks FrontEnd{10'000}, BackEnd{10'000};

    /** A burst of a read, and when it is answered. Never stands for none. */
    struct Read
    {
        uint32_t transfer = 0;
        Ticks end = Never;
    };

    /**
     * @param stripe The bytes that it has in a row, between those of others.
     * @param bus_bits How many bits of an address chose this bus.
     */
    DramController(const DramPart &part, Bytes stripe, unsigned bus_bits);

    bool hasRoom(unsigned bursts, bool write, Ticks now);
    /** When a read next leaves its queue, if that is known. */
    Ticks nextReturn() const
    {
        return returned == issued ? Never : returns[returned % MaxReads];
    }
    /**
     * Takes an extent within one burst.
     * @return Whether that answers it. If not, serve() will.
     */
    bool accept(Extent extent, bool write, uint32_t transfer, Ticks now);

    Ticks next() const { return due; }
    /** Starts at most one burst, at next(). */
    Read serve();
    void takeUse(DramUse &sum, Ticks now) { banks.takeUse(sum, now); }
    /** As Dram::settle(). */
    Ticks settle(Ticks now)
    {
        writes = {};
        const Ticks period = part.tREFI - part.tRP;
        return period * (now / period + 1) + part.tRFC * 2;
    }

  private:
    static constexpr unsigned MaxReads = 64;
    /** So that a stream cannot keep a bank from the others. */
    static constexpr unsigned RowAccesses = 16;

    struct Burst
    {
        Address address;
        uint64_t arrival;
        uint32_t bytes, transfer;
    };
    /** Kept by bank, so that a choice looks at few of the bursts. */
    struct Queue
    {
        std::vector<Burst> of_bank[DramPart::MaxBanks];
        uint32_t wanted = 0;
        unsigned size = 0;
    };

    /** Within its bank. */
    uint64_t rowOf(Address a) const { return a.value >> row_shift; }
    unsigned bankOf(Address a) const
    {
        return a.value >> bank_shift & (part.ranks * part.banks - 1);
    }
    bool hasWork() const
    {
        return writing || reads.size || writes.size > part.write_queue / 2;
    }
    const Burst *oldest(const Queue &queue, unsigned bank, bool hit) const;
    const Burst *choose(const Queue &queue, uint32_t candidates,
                        Ticks now) const;
    Burst take(Queue &queue, const Burst *choice);
    bool shouldTurn() const;
    void turn();

    const DramPart part;
    const unsigned bank_shift, row_shift;
    Banks banks;
    Queue reads, writes;
    uint64_t arrivals = 0;
    /** A ring: a read keeps its place in the queue until its data is back. */
    Ticks returns[MaxReads];
    uint64_t issued = 0, returned = 0;

    Ticks due = Never;
    bool writing = false;
    unsigned since_turn = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_DRAM_CONTROLLER_HH__
