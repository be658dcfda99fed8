#ifndef __MACHINE_CPU_CPU_HH__
#define __MACHINE_CPU_CPU_HH__

#include <algorithm>
#include <deque>
#include <memory>
#include <vector>

#include "machine/cpu/instruction.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

struct CpuShape
{
    /** Whether it stops for each miss. If so, only `mshrs` below matters. */
    bool blocking = true;
    unsigned mshrs = 1;
    unsigned width = 8, window = 192;
    /** Zero is in proportion to the window, as in gem5's O3. */
    unsigned loadQueue = 0, storeQueue = 0;
    /** Whether a load that seldom aliases stays out of the store sets. */
    bool filtersAliases = true;
    /** Without L1s, each access is a miss of its own and leaves at once. */
    bool hasCaches = true;
    Bytes line{64};
    /** Whether other cores write to its memory. */
    bool shares = false;
};

/**
 * A core with the MSHRs of its L1s. It works out times from instruction to
 * instruction, ahead of its host's clock, until it needs one that only memory
 * can tell. Whatever the host must see waits in an agenda for its cycle.
 *
 * All times are cycles of the core.
 */
class Cpu
{
  public:
    static constexpr uint64_t Unknown = ~uint64_t(0);

    enum class Need : uint8_t
    {
        Code,
        Read,
        Write
    };

    static Need needOf(Instruction::Kind kind)
    {
        return kind == Instruction::Fetch   ? Need::Code
               : kind == Instruction::Store ? Need::Write
                                            : Need::Read;
    }

    /** What lies around a core. None of these may call it back. */
    class Port
    {
      public:
        virtual ~Port() = default;
        /** Whether an L1 has the line. If so, the line is used. */
        virtual bool holds(Address line, Need need) { return false; }
        /** Each is answered by filled(), with its number. */
        virtual void request(unsigned number, Address line, Need need,
                             uint64_t pc, uint64_t cycle) = 0;
        /** One that has a number is answered likewise. */
        virtual void writeBack(int number, Extent written, uint64_t cycle) = 0;
        /** When the last line comes that an outer cache or a peer has had. */
        virtual uint64_t lastHit() const { return 0; }
        virtual void reached(Mark mark, uint64_t cycle) = 0;
    };

    class Observer
    {
      public:
        virtual ~Observer() = default;
        /** In the program's order, with the cycles since the one before. */
        virtual void retired(Instruction::Kind kind, uint64_t pc,
                             uint64_t address, uint64_t cycles) = 0;
    };

    struct Misses
    {
        uint64_t fetches = 0, loads = 0, stores = 0;
        /** Those of data that found no other on its way. */
        uint64_t fills = 0;
    };

    /** The source and the port outlive it. It starts at that cycle. */
    static std::unique_ptr<Cpu> make(const CpuShape &shape,
                                     InstructionSource &source, Port &port,
                                     uint64_t start = 0);
    virtual ~Cpu() = default;

    /** When advance() next has something to do, or Unknown. */
    uint64_t next() const { return std::min(agenda.back().due, resumeAt); }
    void advance(uint64_t cycle);
    /** Once it is idle, its source has more. It goes on in that cycle. */
    void resume(uint64_t cycle)
    {
        now = resumeAt = std::max(now, cycle);
        waitUntil(now);
    }
    /** The L1 has the line, and answers the core in that cycle. */
    void filled(unsigned number, uint64_t cycle);

    Misses misses;
    Observer *observer = nullptr;

  protected:
    /** Something for the host to see, when it is due. */
    struct Access
    {
        uint64_t due;
        Instruction::Kind kind;
        uint8_t flags;
        bool wrongPath;
        uint64_t address, pc;
        /** For the derived class to know it by. */
        uint64_t number, serial;
    };

    Cpu(const CpuShape &shape, InstructionSource &source, Port &port,
        uint64_t start);

    /** Take instructions until a time is unknown, or isFarAhead(). */
    virtual void run() = 0;
    virtual void waitUntil(uint64_t cycle) = 0;
    virtual void completed(const Access &access, uint64_t cycle) = 0;
    /** Whether an access that had to wait is still of use. */
    virtual bool wants(const Access &access) const { return true; }

    void plan(const Access &access);
    /** Drop what the wrong path would do from that cycle on. */
    void cancelWrongPath(uint64_t cycle);
    /** If so, run() is called again when the host has caught up. */
    bool isFarAhead(uint64_t cycle);
    /**
     * Whether a cache may answer an access between now and that cycle. If so,
     * run() is called again then.
     */
    bool mayHitBy(uint64_t cycle)
    {
        if (cycle <= now ||
            (agenda.back().due >= cycle && port.lastHit() < now))
            return false;
        resumeAt = cycle;
        return true;
    }
    /** It is far ahead until so many cycles after that one, or after now. */
    uint64_t hold(uint64_t from, uint64_t cycles)
    {
        return heldUntil = std::max(from, now) + cycles;
    }

    Address lineOf(uint64_t address) const
    {
        return Address(address).alignedDown(shape.line);
    }

    const CpuShape shape;
    InstructionSource &source;
    Port &port;

  private:
    struct Mshr
    {
        Address line;
        bool isData = false;
        /** Empty while it is free. */
        std::vector<Access> targets;
    };

    void perform(const Access &access);
    void lookUp(const Access &access, uint64_t cycle);
    unsigned allocate(const Access &access, bool is_data);
    bool isBlocked() const { return dataMshrs >= shape.mshrs || fullMshrs; }

    uint64_t now, resumeAt, heldUntil = 0;
    /** The next is last. The first is never due. */
    std::vector<Access> agenda;

    std::vector<Mshr> mshrs;
    unsigned dataMshrs = 0, fullMshrs = 0;
    /** What the D-cache has refused, oldest first. */
    std::deque<Access> refusedStores, refusedLoads;
};

} // namespace cryptoguard

#endif // __MACHINE_CPU_CPU_HH__
