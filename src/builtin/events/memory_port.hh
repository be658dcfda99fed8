#ifndef __BUILTIN_EVENTS_MEMORY_PORT_HH__
#define __BUILTIN_EVENTS_MEMORY_PORT_HH__

#include <deque>
#include <functional>

#include "builtin/dram/link.hh"
#include "builtin/events/checked_guard.hh"
#include "mem/crypto_guard/core/timing/scheduler.hh"

namespace cryptoguard::builtin
{

/** The plans that re-encrypt. Their size is their number of steps. */
struct Overflows
{
    uint64_t count = 0;
    /** It grows until the owner clears it. */
    uint64_t size = 0;
    /** Of those that were timed with nothing else in flight. */
    uint64_t timedSize = 0;
    Ticks time;
};

/**
 * One way out of the last cache: the port on which requests wait when they are
 * refused, a guard or none, and the memories behind it.
 */
class MemoryPort final : private Host, private Dram::Listener
{
  public:
    static constexpr uint64_t Posted = ~uint64_t(0);

    /** The bytes of a line that are written. With no size, it is all. */
    struct Part
    {
        uint16_t offset, size;
    };

    struct Request
    {
        Address line;
        bool write, instruction;
        /** What its answer is given with, or Posted. */
        uint64_t token;
        Part part{};
        /** The core that waits for it, if one does. */
        std::optional<uint8_t> core{};
    };
    /** Called as soon as the time of an answer is known. */
    using Answer = std::function<void(uint64_t token, Ticks when)>;

    /**
     * @param first One of the machine's memories. It has that one's guard, and
     * all others that lie behind the same.
     * @param guest The bytes as the programs see them.
     */
    MemoryPort(const MachineSpec &spec, const MemorySpec &first,
               const HostMemory &guest, bool sampled, Answer answer);

    void send(const Request &request, Ticks now);
    /**
     * It reaches the guard, and takes no time. But a sampled run times some
     * overflows, to learn their cost, and that moves its clock on.
     */
    void warm(const WarmCaches::Traffic &asked, Ticks &now);
    /** So much time passes for its scheme, in which nothing is timed. */
    void pass(Ticks span, Ticks now);
    /** At the guard's nextEpoch(). */
    void endEpoch(Ticks now);

    Ticks next() const
    {
        Ticks due = scheduler ? scheduler->next() : Never;
        for (const auto &dram : drams)
            due = std::min(due, dram->next());
        return link ? std::min(due, link->next()) : due;
    }
    /** Do what is due at next(). */
    void step();
    /** Once nothing is due. Returns when a region may begin. */
    Ticks settle(Ticks now);
    /** Zero if it has no DRAM. */
    Ticks refreshPeriod() const
    {
        return drams.empty() ? Ticks() : drams.front()->refreshPeriod();
    }

    /** Add those of its memories, since this was last called. */
    void takeFigures(Figures &figures, Ticks now);

    std::optional<CheckedGuard> guard;
    Overflows overflows;

  private:
    /** A memory. It has a DRAM, or else it uses its bus. */
    struct Target
    {
        std::string name;
        Extent extent;
        SerialBus bus;
        Dram *dram;
        unsigned firstChannel;
    };

    /** A step of a plan that is in a DRAM. */
    struct Transfer
    {
        Transaction *transaction;
        StepId step;
    };

    Extent extentOf(const Request &r) const
    {
        return {r.line + Bytes(r.part.offset),
                r.part.size ? Bytes(r.part.size) : lineSize};
    }
    /** It is the last, if none holds the address. */
    size_t targetOf(Address address) const
    {
        size_t index = 0;
        while (index + 1 < targets.size() &&
               !targets[index].extent.contains(address))
            index++;
        return index;
    }

    void drain(Ticks now);
    void submit(Dram &dram, Extent extent, bool write, uint64_t token,
                Ticks now);
    bool hasRoomFor(const Request &request) const;
    void accept(const Request &request, Ticks now);
    /** Returns whether it is an overflow. */
    bool countOverflow(const Access &access);
    void timeAlone(const Access &overflow, Ticks &now);

    Ticks issue(Transaction &t, StepId step, Ticks now) override;
    void respond(Transaction &t, Ticks now) override;
    void retire(const Transaction &t) override { inFlight[t.channel]--; }
    unsigned channelOf(Address address) const override;
    Ticks turnOf(Extent extent) const override { return turn(extent, false); }
    Ticks turnOfWrite(Extent extent) const override
    {
        return turn(extent, true);
    }
    double peakTimeOf(Extent extent, bool write) const override;
    Ticks turn(Extent extent, bool write) const;
    void ends(uint64_t token, Ticks when) override;

    const Bytes lineSize;
    const Ticks period;
    const bool sampled;
    const Answer answer;
    std::vector<Target> targets;
    std::vector<std::unique_ptr<Dram>> drams;
    /** To a guard, it is one channel. */
    std::optional<Link> link;
    unsigned guardQueue = 0;
    /** The count of overflows at which another is timed alone. */
    uint64_t nextTimed = 0;
    std::optional<Scheduler> scheduler;
    /** Under `none`, a request goes on at once, and memory pushes back. */
    bool prompt = true;

    std::deque<Request> reads, writes;
    /** The request that the port waits to send again. */
    std::optional<Request> refused;

    /** For each channel, in the guard. */
    std::vector<unsigned> inFlight;
    /** The token of each access that is to be answered, by its serial. */
    std::vector<std::pair<uint64_t, uint64_t>> tokens;
    std::vector<Transfer> transfers;
    std::vector<uint64_t> freeTransfers;
    /** The transfer that issue() is submitting, and its end if that is known.
     */
    uint64_t issuing = Posted;
    Ticks issuedEnd;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_MEMORY_PORT_HH__
