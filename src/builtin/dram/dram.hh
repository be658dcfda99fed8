#ifndef __BUILTIN_DRAM_DRAM_HH__
#define __BUILTIN_DRAM_DRAM_HH__

#include <cstdint>
#include <string>
#include <vector>

#include "builtin/common/measurement.hh"
#include "builtin/dram/part.hh"

namespace cryptoguard::builtin
{

class DramController;

/**
 * The channels of a DRAM, each with its controller. A tick is a picosecond,
 * and calls come in the order of time.
 */
class Dram
{
  public:
    class Listener
    {
      public:
        virtual ~Listener() = default;
        /**
         * Called once for each transfer, as soon as its end is known, which
         * may be within submit(). It must not call the Dram. A write ends when
         * its controller has acknowledged it.
         */
        virtual void ends(uint64_t token, Ticks when) = 0;
    };

    /**
     * @param part As the setting `memory` names it.
     * @param line That of the caches, which sets how channels interleave.
     * @param stock As `memory.part` has it.
     * @throws ConfigError
     */
    Dram(const std::string &part, unsigned channels, Bytes line,
         Listener &listener, bool stock = false);
    ~Dram();

    /**
     * Start a transfer of any size. If a controller's queue is full, it waits
     * outside, and so do all later ones for that channel.
     */
    void submit(Extent extent, bool write, uint64_t token, Ticks now);
    /** Whether a transfer is waiting outside a controller. */
    bool isBlocked() const { return waiting; }
    size_t waitingOutside() const { return waiting; }

    /** When step() next has something to do, or Never. */
    Ticks next() const { return due; }
    /** Do what is due at next(). */
    void step();

    /**
     * Once nothing is due, finish the writes that are queued. Returns a time
     * just after the next refresh, at which the state is the same whatever
     * came before.
     */
    Ticks settle(Ticks now);

    unsigned channelOf(Address address) const;
    Ticks refreshPeriod() const { return part.tREFI - part.tRP; }
    /** As Host::peakTimeOf(). */
    double peakTimeOf(Extent extent) const;

    /** Add those of the time since this was last called, under that name. */
    void takeFigures(Figures &figures, const std::string &name, Ticks now,
                     Ticks cycle);

  private:
    struct Piece;
    struct Channel;
    struct Transfer
    {
        uint64_t token;
        /** The latest end so far, and how many bursts have none yet. */
        Ticks end;
        uint64_t bursts;
    };

    unsigned busOf(Address address) const;
    uint64_t burstsIn(Extent extent) const;
    bool admit(const Piece &piece, Ticks now);
    void finishBurst(uint32_t transfer, Ticks when);
    Ticks nextOf(unsigned channel) const;
    void stepChannel(unsigned channel, Ticks now);

    Listener &listener;
    const DramPart part;
    Bytes burst, stripe;
    Ticks countedUntil;
    /** A channel has one bus, or one for each pseudo-channel. */
    unsigned pseudo_bits;
    std::vector<DramController> buses;
    std::vector<Channel> channels;
    std::vector<Ticks> channel_due;
    std::vector<Transfer> transfers;
    std::vector<uint32_t> spare;
    Ticks due = Never;
    size_t waiting = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_DRAM_DRAM_HH__
