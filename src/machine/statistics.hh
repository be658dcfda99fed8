#ifndef __MACHINE_STATISTICS_HH__
#define __MACHINE_STATISTICS_HH__

#include <string>

#include "mem/crypto_guard/core/counters.hh"

/**
 * What either back end reports of a machine, beside its guard's counters:
 * name, unit and meaning. The caches' are missing where there are none to
 * count. `stats` here and `stat` in Python have the keys of both by name.
 */
// clang-format off
#define CRYPTOGUARD_STATISTICS(X)                                             \
    X(cycles, Cycle, "Time that was counted, on the core that took longest")  \
    X(instructions, Count, "Instructions that were counted, on all cores")    \
    X(stoppedEarly, Flag, "It is there if `measure` stopped the run")         \
    X(threaded, Flag, "Whether the cores ran one program's threads")          \
    X(icacheAccesses, Count, "Fetches from the I-caches")                     \
    X(icacheMisses, Count, "Those that missed")                               \
    X(dcacheReads, Count, "Loads from the D-caches")                          \
    X(dcacheWrites, Count, "Stores to the D-caches")                          \
    X(dcacheReadMisses, Count, "Loads that missed")                           \
    X(dcacheWriteMisses, Count, "Stores that missed, or found a shared line") \
    X(dcacheFills, Count, "Misses that found no other on its way")            \
    X(dcacheWritebacks, Count, "Dirty lines that left the D-caches")          \
    X(l2Accesses, Count, "Look-ups in the L2, without prefetches")            \
    X(l2Misses, Count, "Those that missed")                                   \
    X(l3Accesses, Count, "Look-ups in the L3, without prefetches")            \
    X(l3Misses, Count, "Those that missed")                                   \
    X(cacheInstructions, Count, "Instructions that the caches' figures span") \
    X(traceReads, Count, "A trace's reads")                                   \
    X(traceWrites, Count, "A trace's writes")                                 \
    X(readCycles, Cycle, "Time that reads took in a bare serial memory")      \
    X(misses, Count, "Reads that the last cache sent to memory")              \
    X(missCycles, Cycle, "Time until their lines were back")                  \
    X(dramBursts, Count, "Bursts that the DRAMs read or wrote")               \
    X(dramRowHits, Count, "Those that found their row open")                  \
    X(sharedCycles, Cycle, "Time in which any of several cores counted")      \
    X(sharedInstructions, Count, "Instructions of all cores in that time")    \
    X(workCycles, Cycle, "Counted time at work, if firmware depends on time") \
    X(idleCycles, Cycle, "The rest of its counted time")                      \
    X(sleepCycles, Cycle, "The part of that in wfi")                          \
    X(idleInstructions, Count, "Counted instructions that only waited")       \
    X(runCycles, Cycle, "All its time since counting first began")            \
    X(runWorkCycles, Cycle, "The part of that at work")                       \
    X(stretchCycles, Cycle, "Its longest time at work since it first idled")  \
    X(stretchInterrupts, Count, "The interrupts that came in that time")      \
    X(samples, Count, "Windows that a sampled run measured, on any one core") \
    X(unevenness, Ratio, "How far a sampled thread's pace is from the rest") \
    X(markedRegions, Count, "Firmware's regions that a marker closed")        \
    X(dmaUnderruns, Count, "Lines of DMA that came too late")

/** Those that each of several cores has: name, the end of its key, meaning. */
#define CRYPTOGUARD_CORE_STATISTICS(X)                                        \
    X(cyclesOf, "Cycles", "Time that one core counted")                       \
    X(instructionsOf, "Instructions", "Instructions that it counted")         \
    X(exitOf, "Exit", "Its program's exit status, if that has ended")
// clang-format on

namespace cryptoguard::stats
{

#define CRYPTOGUARD_DECLARE(name, ...)                                        \
    inline constexpr const char *name = #name;
CRYPTOGUARD_STATISTICS(CRYPTOGUARD_DECLARE)
CRYPTOGUARD_TIMES(CRYPTOGUARD_DECLARE)
#undef CRYPTOGUARD_DECLARE

#define CRYPTOGUARD_DECLARE(name, end, ...)                                   \
    inline std::string name(unsigned core)                                    \
    {                                                                         \
        return "core" + std::to_string(core) + end;                           \
    }
CRYPTOGUARD_CORE_STATISTICS(CRYPTOGUARD_DECLARE)
#undef CRYPTOGUARD_DECLARE

/**
 * A sampled run deals its windows to so many groups in turn. Each group is a
 * sample of the whole run, so their spread gives an interval.
 */
constexpr unsigned Groups = 16;

/** The part of a core's cycles that one group's windows stand for. */
inline std::string
groupOf(unsigned core, unsigned group)
{
    return "core" + std::to_string(core) + ".group" + std::to_string(group);
}

/** The transfers that the caches asked of a memory. */
inline std::string
readsOf(const std::string &memory)
{
    return "reads." + memory;
}

inline std::string
writesOf(const std::string &memory)
{
    return "writes." + memory;
}

/** The bytes that a DRAM's bursts moved. */
inline std::string
bytesOf(const std::string &memory, bool written)
{
    return (written ? "bytesWritten." : "bytesRead.") + memory;
}

/** It is zero for a part whose currents are not known. */
inline std::string
picojoulesOf(const std::string &memory)
{
    return "picojoules." + memory;
}

/** The cycles in which its bus was in use, as a mean over its channels. */
inline std::string
busyOf(const std::string &memory)
{
    return "busy." + memory;
}

/** What each of several guards also reports alone, for its energy. */
inline constexpr const char *OfEachGuard[] = {"engineBusyCycles",
                                              "cipherSteps", "hashProducts"};

inline std::string
ofGuard(unsigned guard, const std::string &name)
{
    return "guard" + std::to_string(guard) + "." + name;
}

/** How many marked regions, or interrupts, took so many cycles. */
inline std::string
regionsOf(uint64_t cycles)
{
    return "regions." + std::to_string(cycles);
}

inline std::string
interruptsOf(uint64_t cycles)
{
    return "interrupts." + std::to_string(cycles);
}

} // namespace cryptoguard::stats

#endif // __MACHINE_STATISTICS_HH__
