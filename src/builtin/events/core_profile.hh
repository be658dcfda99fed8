#ifndef __BUILTIN_EVENTS_CORE_PROFILE_HH__
#define __BUILTIN_EVENTS_CORE_PROFILE_HH__

#include <cmath>
#include <unordered_map>

#include "builtin/common/profiler.hh"
#include "machine/cpu/cpu.hh"

namespace cryptoguard::builtin
{

/**
 * Books each counted cycle of a core to the oldest instruction that had not
 * retired, and to the data that this reads or writes.
 */
class CoreProfile final : public Cpu::Observer
{
  public:
    /** A sampled run counts only within its windows. */
    CoreProfile(uint64_t image_end, bool sampled)
        : profiler(image_end), inWindow(!sampled)
    {}

    void mapped(uint64_t page, uint64_t frame)
    {
        profiler.kept.frames.emplace(page, frame);
        pages[frame] = page;
    }

    void retired(Instruction::Kind kind, uint64_t pc, uint64_t address,
                 uint64_t cycles) override
    {
        const bool is_mark = kind == Instruction::Marker;
        lastPc = is_mark ? lastPc : pc;
        if (inRegion && inWindow && cycles) {
            const bool has_data =
                kind == Instruction::Load || kind == Instruction::Store;
            profiler.charge(
                std::llround(total += weight * double(cycles)), lastPc,
                has_data ? pages[pageOf(address)] + address % PageSize
                         : Profiler::Fetch);
        }
        if (is_mark)
            on(Mark(address));
    }

    void on(Mark mark)
    {
        if (mark == Mark::Begin)
            profiler.startCounting();
        else if (mark == Mark::End)
            profiler.keepCounts();
        if (mark == Mark::Begin || mark == Mark::End)
            inRegion = mark == Mark::Begin;
        else if (mark != Mark::Done)
            inWindow = mark == Mark::Open;
    }

    const Profile &kept() const { return profiler.kept; }

    /** How many cycles each one stands for. */
    double weight = 1;

  private:
    Profiler profiler;
    std::unordered_map<uint64_t, uint64_t> pages;
    bool inRegion = false, inWindow;
    uint64_t lastPc = 0;
    double total = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EVENTS_CORE_PROFILE_HH__
