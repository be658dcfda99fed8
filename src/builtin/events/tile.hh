#ifndef __BUILTIN_EVENTS_TILE_HH__
#define __BUILTIN_EVENTS_TILE_HH__

#include "builtin/common/feed.hh"
#include "builtin/common/tally.hh"
#include "builtin/events/shared_caches.hh"

namespace cryptoguard::builtin
{

/** One core with its feed and the tags of its L1s, and what it has counted. */
class Tile final : private Cpu::Port
{
  public:
    using OnMark = std::function<void(Mark, uint64_t cycle)>;

    Tile(const MachineSpec &spec, const CpuShape &shape, unsigned number,
         SharedCaches &shared, OnMark on_mark);

    /** Once it has its feed. */
    void start() { core = Cpu::make(shape, *feed, *this); }
    void warm(const Instruction &in);
    void deliver(const SharedCaches::Miss &miss, uint64_t state,
                 uint64_t cycle);

    std::unique_ptr<Feed> feed;
    std::unique_ptr<Cpu> core;
    /** The sums of its regions. */
    Tally tally;

  private:
    bool holds(Address line, Cpu::Need need) override;
    void request(unsigned mshr, Address line, Cpu::Need need, uint64_t pc,
                 uint64_t cycle) override;
    void writeBack(int mshr, Extent written, uint64_t cycle) override;
    void reached(Mark mark, uint64_t cycle) override;

    void install(Address line, Cpu::Need need, uint64_t state, uint64_t cycle);
    Figures figuresOfCaches() const;

    const CpuShape shape;
    const uint16_t number;
    SharedCaches &shared;
    const OnMark onMark;
    /** A trace of misses has none. */
    std::optional<Cache> icache, dcache;
    /** What the caches that it lacks would add to each of its reads. */
    uint64_t cacheCycles = 0;
    uint64_t countingFrom = 0, writebacks = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_TILE_HH__
