#ifndef __BUILTIN_EVENTS_SHARED_CACHES_HH__
#define __BUILTIN_EVENTS_SHARED_CACHES_HH__

#include <deque>
#include <unordered_set>

#include "builtin/common/coherence.hh"
#include "builtin/common/stride_prefetcher.hh"
#include "builtin/events/memory_system.hh"
#include "machine/regions/shared_regions.hh"

namespace cryptoguard::builtin
{

/**
 * The L2s and the L3 below the cores, if there are any, with many misses in
 * flight. Times are cycles of the cores.
 */
class SharedCaches
{
  public:
    /** What asks for a line. */
    struct Miss
    {
        Address line;
        Cpu::Need need;
        uint64_t pc;
        uint16_t core;
        /** That of the MSHR which waits, in the core or the level above. */
        uint16_t number;
        /** Whether it goes straight to memory, as a trace's misses do. */
        bool direct;
        bool isPrefetch = false;
    };

    class Cores
    {
      public:
        virtual ~Cores() = default;
        /** @param state Whether it comes dirty or shared, as bits of a Tag. */
        virtual void deliver(const Miss &miss, uint64_t state,
                             uint64_t cycle) = 0;
    };

    SharedCaches(const MachineSpec &spec, unsigned core_count,
                 const HostMemory &guest, bool sampled, Cores &cores);

    /** The cores' D-caches, which outlive this, are to be kept coherent. */
    void shareMemory(const MachineSpec &spec, const std::vector<Cache *> &l1s);

    void read(const Miss &miss, uint64_t cycle);
    /** Take the line that an L1 has given up, dirty or not. */
    void evict(unsigned core, Tag tag, uint64_t cycle)
    {
        evict(0, core, tag, cycle);
    }
    /** A trace's. If it has a miss, that is answered. */
    void writeDirect(Extent written, const Miss *awaited, uint64_t cycle);

    /** Once nothing is due. */
    void copyTagsOf(const WarmCaches &warm);

    /** When step() next has something to do, or Never. */
    Ticks next() const { return events.back().due; }
    void step();

    size_t depth() const { return levels.depth(); }
    OuterCache::Counts &countsOf(size_t level, unsigned core)
    {
        return levels.at(level, core).counts[core];
    }
    /** Those of its misses and its memories, since this was last called. */
    Figures takeFigures(Ticks now);

    MemorySystem memory;
    /** For each core, as its Port has it. */
    std::array<uint64_t, MostCores> lastHits{};
    /** If this is set, no other line is written back to memory. */
    const std::unordered_set<uint64_t> *mayLeave = nullptr;

  private:
    struct Mshr
    {
        /** The first is the one that was sent on. Empty while it is free. */
        std::vector<Miss> targets;
    };

    struct Level : OuterCache
    {
        std::vector<Counts> counts;
        size_t mostMshrs;
        /** The line of each MSHR that is in use, and otherwise no line. */
        std::vector<Address> lines{};
        std::vector<Mshr> mshrs{};
        std::vector<uint16_t> free{};
        std::deque<Miss> refused{};
        std::optional<StridePrefetcher> prefetcher{};

        size_t room() const { return mostMshrs - mshrs.size() + free.size(); }
    };

    /** What memory has yet to answer. */
    struct Sent
    {
        Miss miss;
        /** It is Never for a write. */
        Ticks when;
    };

    struct Event
    {
        enum Kind : uint8_t
        {
            /** The level of that depth has a line; 0 is a core. */
            Arrival,
            Read,
            Write
        };

        Ticks due;
        uint64_t cycle;
        Kind kind;
        uint8_t depth;
        /** Of an arrival, as for deliver(). Of a write, whether it is awaited.
         */
        uint8_t state;
        MemoryPort::Part part;
        Miss miss;
    };

    /** A D-cache's miss that has snooped the others, and is on its way. */
    struct Claim
    {
        Address line;
        uint16_t core;
        bool write;
        uint8_t state;
    };

    bool isSnooped(const Miss &miss) const
    {
        return coherence && miss.need != Cpu::Need::Code;
    }
    void snoop(const Miss &miss, uint64_t cycle);
    void deliverClaimed(const Event &event);

    void read(size_t depth, const Miss &miss, uint64_t cycle);
    void allocate(size_t depth, const Miss &miss, uint64_t cycle);
    void fill(size_t depth, const Miss &sent, uint64_t state, uint64_t cycle);
    void evict(size_t depth, unsigned core, Tag tag, uint64_t cycle);
    void prefetch(uint16_t core, uint64_t cycle);

    void toMemory(const Event &event);
    void answered(uint64_t token, Ticks when);
    void schedule(Event::Kind kind, size_t depth, const Miss &miss,
                  uint64_t state, uint64_t cycle, MemoryPort::Part part = {});

    const Ticks period, network;
    const Bytes lineSize;
    Cores &cores;
    OuterLevels<Level> levels;
    std::optional<Coherence> coherence;
    std::vector<Claim> claims;
    /** Those that wait for another core's claim, the oldest first. */
    std::vector<Miss> deferred;
    uint64_t misses = 0;
    Ticks missTime;

    /** The next is last. The first is never due. */
    std::vector<Event> events;
    /** By token. */
    std::vector<Sent> inMemory;
    std::vector<uint64_t> freeTokens;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_SHARED_CACHES_HH__
