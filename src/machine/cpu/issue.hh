#ifndef __MACHINE_CPU_ISSUE_HH__
#define __MACHINE_CPU_ISSUE_HH__

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "machine/cpu/instruction.hh"

namespace cryptoguard
{

/** The functional units of gem5's O3, and the cycles in which they are taken.
 */
class Units
{
  public:
    explicit Units(unsigned width) : idle(roomFor(Any, width))
    {
        for (unsigned unit = 0; unit < std::size(Counts); unit++)
            idle |= roomFor(unit, Counts[unit]);
    }

    static unsigned latencyOf(Instruction::Kind kind)
    {
        return Work[kind].latency;
    }

    /** Take the first cycle, from that one on, that has room. */
    uint64_t issue(Instruction::Kind kind, uint64_t cycle)
    {
        const auto [unit, latency, pipelined] = Work[kind];
        const uint64_t one = oneOf(unit) | oneOf(Any);
        uint64_t *use = &useAt(cycle);
        while ((*use + one) & Overflows)
            use = &useAt(++cycle);
        *use += one;
        for (unsigned later = 1; !pipelined && later < latency; later++) {
            use = &useAt(cycle + later);
            *use += (*use + oneOf(unit)) & Overflows ? 0 : oneOf(unit);
        }
        return cycle;
    }

  private:
    enum Unit : uint8_t
    {
        Alu,
        Multiplier,
        FloatAlu,
        FloatMultiplier,
        MemoryPort,
        /** The width of the core bounds them all. */
        Any
    };
    static constexpr uint8_t Counts[] = {6, 2, 4, 2, 4};

    struct Cost
    {
        Unit unit;
        uint8_t latency;
        bool pipelined;
    };
    /** By kind, up to Marker. */
    static constexpr Cost Work[] = {{Alu, 1, true},
                                    {Multiplier, 3, true},
                                    {Multiplier, 20, false},
                                    {FloatAlu, 2, true},
                                    {FloatMultiplier, 4, true},
                                    {FloatMultiplier, 5, true},
                                    {FloatMultiplier, 3, true},
                                    {FloatMultiplier, 12, false},
                                    {FloatMultiplier, 24, false},
                                    {MemoryPort, 1, true},
                                    {MemoryPort, 1, true},
                                    {MemoryPort, 1, true},
                                    {Alu, 1, true}};
    static_assert(std::size(Work) == Instruction::Marker + 1);

    // A cycle's use is a word. It has a byte for each kind of unit, which
    // reaches its top bit with one too many, and above those the round of the
    // ring that it is for.
    static constexpr uint64_t Overflows = 0x808080808080;
    static constexpr unsigned RoundAt = 48;
    static constexpr uint64_t oneOf(unsigned unit)
    {
        return uint64_t(1) << 8 * unit;
    }
    static constexpr uint64_t roomFor(unsigned unit, unsigned count)
    {
        return (127 - std::min(count, 127u)) * oneOf(unit);
    }

    uint64_t &useAt(uint64_t cycle)
    {
        uint64_t &use = uses[cycle % uses.size()];
        const uint64_t round = (cycle / uses.size() + 1) << RoundAt;
        use = (use ^ round) >> RoundAt ? round | idle : use;
        return use;
    }

    uint64_t idle;
    std::array<uint64_t, 1024> uses{};
};

/**
 * The entries of an issue queue, by the cycle from which each is free. One
 * whose instruction still waits for memory is not among them.
 */
class FreeEntries
{
  public:
    explicit FreeEntries(unsigned count) : free(count), cycles(count) {}

    bool empty() const { return !free && !later; }
    /** The first cycle, from that one on, in which one is known to be free. */
    uint64_t firstFrom(uint64_t cycle) const
    {
        return free ? cycle : std::max(cycle, earliest);
    }
    /** If so, that entry may be free before any that is known to be. */
    bool awaitsMemory() const { return free + later < cycles.size(); }
    /** In a cycle that firstFrom() has given. */
    void take(uint64_t cycle)
    {
        if (!free) {
            uint64_t *const all = cycles.data();
            uint64_t least = Never;
            unsigned kept = 0;
            for (unsigned i = 0, count = later; i < count; i++) {
                const uint64_t each = all[kept] = all[i];
                kept += each > cycle;
                least = std::min(least, each - cycle - 1);
            }
            // Those that are free by now have wrapped round, above all others.
            earliest = kept ? least + cycle + 1 : Never;
            free = std::exchange(later, kept) - kept;
        }
        free--;
    }
    void give(uint64_t cycle)
    {
        cycles[later++] = cycle;
        earliest = std::min(earliest, cycle);
    }

  private:
    static constexpr uint64_t Never = ~uint64_t(0);

    uint64_t earliest = Never;
    /** How many were free at the last look, and how many have a cycle here. */
    unsigned free, later = 0;
    std::vector<uint64_t> cycles;
};

} // namespace cryptoguard

#endif // __MACHINE_CPU_ISSUE_HH__
