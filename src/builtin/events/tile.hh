#ifndef __BUILTIN_EVENTS_TILE_HH__
#define __BUILTIN_EVENTS_TILE_HH__

#include "builtin/events/core_profile.hh"
#include "builtin/events/shared_caches.hh"

namespace cryptoguard::builtin
{

/** One core, with the tags of its L1s. */
class Tile final : private Cpu::Port
{
  public:
    using OnMark = std::function<void(Mark, uint64_t cycle)>;

    Tile(const MachineSpec &spec, const CpuShape &shape, unsigned number,
         SharedCaches &shared, OnMark on_mark);

    /** With a new core. The source outlives it. */
    void start(InstructionSource &source)
    {
        core = Cpu::make(shape, source, *this);
        core->observer = profile ? &*profile : nullptr;
    }
    void deliver(const SharedCaches::Miss &miss, uint64_t state,
                 uint64_t cycle);
    /** What its caches have counted since this was last called. */
    Figures takeCounts();

    std::unique_ptr<Cpu> core;
    /** A trace of misses has none. */
    std::optional<WarmCaches::L1s> l1s;
    std::optional<CoreProfile> profile;

  private:
    bool holds(Address line, Cpu::Need need) override;
    void request(unsigned mshr, Address line, Cpu::Need need, uint64_t pc,
                 uint64_t cycle) override;
    void writeBack(int mshr, Extent written, uint64_t cycle) override;
    uint64_t lastHit() const override { return shared.lastHits[number]; }
    void reached(Mark mark, uint64_t cycle) override { onMark(mark, cycle); }

    void install(Address line, Cpu::Need need, uint64_t state, uint64_t cycle);

    const CpuShape shape;
    const uint16_t number;
    SharedCaches &shared;
    const OnMark onMark;
    /** What the caches that it lacks would add to each of its reads. */
    uint64_t cacheCycles = 0;
    uint64_t writebacks = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_TILE_HH__
