#ifndef __MEM_CRYPTO_GUARD_CORE_COUNTERS_HH__
#define __MEM_CRYPTO_GUARD_CORE_COUNTERS_HH__

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/plan.hh"

/** The counts that every guard keeps: statistic name, unit and meaning. */
#define CRYPTOGUARD_COUNTS(X)                                                 \
    X(fills, Count, "Reads that the guard was charged for")                   \
    X(freeFills, Count, "Instruction fills and unprotected reads")            \
    X(writebacks, Count, "Writes to protected memory")                        \
    X(readModifyWrites, Count, "Writes that had to read their group first")   \
    X(functionalReads, Count, "Reads that took no time")                      \
    X(functionalWrites, Count, "Writes that took no time")                    \
    X(dataReads, Count, "Lines or groups read from memory")                   \
    X(dataWrites, Count, "Lines or groups written to memory")                 \
    X(dataBytes, Byte, "Traffic in lines or groups")                          \
    X(tagReads, Count, "Tag transfers from memory")                           \
    X(tagWrites, Count, "Tag transfers to memory")                            \
    X(tagBytes, Byte, "Traffic in tags")                                      \
    X(counterReads, Count, "Counter blocks read from memory")                 \
    X(counterWrites, Count, "Counter blocks written to memory")               \
    X(counterBytes, Byte, "Traffic in counter blocks")                        \
    X(nodeReads, Count, "Tree nodes read from memory")                        \
    X(nodeWrites, Count, "Tree nodes written to memory")                      \
    X(nodeBytes, Byte, "Traffic in tree nodes")                               \
    X(level1Bytes, Byte, "Traffic in the nodes of level 1")                   \
    X(level2Bytes, Byte, "Traffic in the nodes of level 2")                   \
    X(level3Bytes, Byte, "Traffic in the nodes of level 3")                   \
    X(level4Bytes, Byte, "Traffic in the nodes of level 4")                   \
    X(level5Bytes, Byte, "Traffic in the nodes of level 5")                   \
    X(level6Bytes, Byte, "Traffic in the nodes of level 6")                   \
    X(level7Bytes, Byte, "Traffic in the nodes of level 7")                   \
    X(level8Bytes, Byte, "Traffic in the nodes of level 8 and above")         \
    X(level0Reads, Count, "Counter blocks read, as any traffic")              \
    X(level0Writes, Count, "Counter blocks written, as any traffic")          \
    X(level1Reads, Count, "Nodes of level 1 read, as any traffic")            \
    X(level1Writes, Count, "Nodes of level 1 written, as any traffic")        \
    X(level2Reads, Count, "Nodes of level 2 read, as any traffic")            \
    X(level2Writes, Count, "Nodes of level 2 written, as any traffic")        \
    X(level3Reads, Count, "Nodes of level 3 read, as any traffic")            \
    X(level3Writes, Count, "Nodes of level 3 written, as any traffic")        \
    X(level4Reads, Count, "Nodes of level 4 read, as any traffic")            \
    X(level4Writes, Count, "Nodes of level 4 written, as any traffic")        \
    X(level5Reads, Count, "Nodes of level 5 read, as any traffic")            \
    X(level5Writes, Count, "Nodes of level 5 written, as any traffic")        \
    X(level6Reads, Count, "Nodes of level 6 read, as any traffic")            \
    X(level6Writes, Count, "Nodes of level 6 written, as any traffic")        \
    X(level7Reads, Count, "Nodes of level 7 read, as any traffic")            \
    X(level7Writes, Count, "Nodes of level 7 written, as any traffic")        \
    X(level8Reads, Count, "Nodes of level 8 and above read, as any traffic")  \
    X(level8Writes, Count,                                                    \
      "Nodes of level 8 and above written, as any traffic")                   \
    X(reencryptionReads, Count, "Reads that an overflow caused")              \
    X(reencryptionWrites, Count, "Writes that an overflow caused")            \
    X(reencryptionBytes, Byte, "Traffic that an overflow caused")             \
    X(parityReads, Count, "Parity transfers from memory")                     \
    X(parityWrites, Count, "Parity transfers to memory")                      \
    X(parityBytes, Byte, "Traffic in parity")                                 \
    X(engineBusyCycles, Cycle, "Engine cycles in which it took no new work")  \
    X(cipherSteps, Count, "Blocks of AES or PRINCE, or rounds of Ascon")      \
    X(hashProducts, Count, "Multiplications of GHASH")                        \
    X(attacksPlanted, Count, "Changes made to off-chip memory")               \
    X(attacksDetected, Count, "Changed groups that failed their check")       \
    X(attacksMissed, Count, "Changed groups that were accepted")              \
    X(crashTrials, Count, "Cuts of the power that were scored")               \
    X(crashRecoveries, Count, "Cuts after which every byte was right")        \
    X(crashCheckedBytes, Byte, "Data that memory held, over all cuts")        \
    X(crashLostBytes, Byte, "Data that was unreadable or wrong after them")   \
    X(crashWrongBytes, Byte, "The part of that which passed its check")       \
    X(maxCrashLostBytes, Byte, "The most that one cut lost")

/** Times, kept in ticks and reported in cycles of the guard's clock. */
#define CRYPTOGUARD_TIMES(X)                                                  \
    X(lineCycles, "Time that reads spent on their own line in memory")        \
    X(addedEngineCycles, "Time that reads spent in the engine")               \
    X(addedTransferCycles, "Time that reads spent on tags and whole groups")  \
    X(addedRmwCycles, "Time that reads waited for a read-modify-write")       \
    X(addedRekeyCycles, "Time that reads waited for re-encryption")           \
    X(addedWaitCycles, "Other time that reads waited in the guard")           \
    X(writeCycles, "Time to acknowledge the writes that asked for it")        \
    X(unverifiedCycles, "Time that reads were in use before their check")     \
    X(detectionCycles, "Time from change to detection, over all attacks")     \
    X(maxDetectionCycles, "Longest time from change to detection")            \
    X(crashRecoveryCycles, "Time to recover, over all cuts of the power")     \
    X(maxCrashRecoveryCycles, "Longest time to recover")

namespace cryptoguard
{

/** Engines that are busy for more of a run than this set its length. */
constexpr double BusyShare = 0.8;

/** Of several regions, a statistic such as maxDepth keeps the largest. */
inline bool
isMaximum(const std::string &name)
{
    return name.size() > 3 && name.compare(0, 3, "max") == 0 &&
           name[3] >= 'A' && name[3] <= 'Z';
}

/** Declares a scheme's own count, and is the key to it: counters[Rekeys]. */
struct Counter
{
    /** In gem5's statistics. */
    std::string name;
    std::string help;
    /** In results. If empty, it is "scheme." and the name in snake case. */
    std::string column{};
};

/** Declares a kind of traffic, and is the key to it: counters[Prefetches]. */
struct TrafficKind
{
    /** Its statistics add Reads, Writes and TrafficBytes to this. */
    std::string name;
    std::string help;

    std::array<Counter, 3> counters() const
    {
        return {{{name + "Reads", help + ": reads"},
                 {name + "Writes", help + ": writes"},
                 {name + "TrafficBytes", help + ": bytes"}}};
    }
};

constexpr size_t MostTrafficKinds = 8;

struct CommonCounters
{
    /** For each of the scheme's own kinds, in the order of its counters. */
    std::array<std::array<uint64_t, 3>, MostTrafficKinds> ownTraffic{};
#define CRYPTOGUARD_DECLARE(name, unit, description) uint64_t name = 0;
    CRYPTOGUARD_COUNTS(CRYPTOGUARD_DECLARE)
#undef CRYPTOGUARD_DECLARE
#define CRYPTOGUARD_DECLARE(name, description) Ticks name;
    CRYPTOGUARD_TIMES(CRYPTOGUARD_DECLARE)
#undef CRYPTOGUARD_DECLARE
};

struct Counters : CommonCounters
{
    /** Those of every scheme, by name, so that all guards report the same. */
    std::map<std::string, uint64_t> declared;

    /**
     * The reference outlasts a reset.
     *
     * @throws ConfigError if no scheme lists the counter.
     */
    uint64_t &operator[](const Counter &counter)
    {
        const auto found = declared.find(counter.name);
        require(found != declared.end(),
                "the scheme uses " + counter.name +
                    ", but does not list that counter");
        return found->second;
    }

    /** The scheme's own, in the order in which its type lists them. */
    std::vector<TrafficKind> kinds;

    /** @throws ConfigError if the scheme does not list the kind. */
    Traffic operator[](const TrafficKind &kind) const
    {
        for (size_t i = 0; i < kinds.size(); i++) {
            if (kinds[i].name == kind.name)
                return Traffic(FirstOwnTraffic + i);
        }
        throw ConfigError("the scheme uses " + kind.name +
                          ", but does not list that kind of traffic");
    }

    /** The declared counts, with the traffic that was booked in `booked`. */
    std::map<std::string, uint64_t> named(const CommonCounters &booked) const
    {
        std::map<std::string, uint64_t> all = declared;
        for (size_t i = 0; i < kinds.size(); i++) {
            const uint64_t *count = booked.ownTraffic[i].data();
            for (const Counter &counter : kinds[i].counters())
                all[counter.name] = *count++;
        }
        return all;
    }

    void reset()
    {
        static_cast<CommonCounters &>(*this) = {};
        for (auto &entry : declared)
            entry.second = 0;
    }
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_COUNTERS_HH__
