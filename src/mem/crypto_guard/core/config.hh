#ifndef __MEM_CRYPTO_GUARD_CORE_CONFIG_HH__
#define __MEM_CRYPTO_GUARD_CORE_CONFIG_HH__

#include <optional>
#include <utility>

#include "mem/crypto_guard/core/parameter.hh"
#include "mem/crypto_guard/core/units.hh"

// clang-format off
/**
 * The parameters that every guard has: type, name, default, help, and the
 * rest of the declaration. A scheme declares its own in its own file. The
 * defaults are AES-GCM on the four-lane engine of Zhang et al. 2021.
 */
#define CRYPTOGUARD_PARAMETERS(X)                                             \
    X(Word, scheme, "gcm", "What is stored and checked", )                    \
    X(Word, key, "000102030405060708090a0b0c0d0e0f",                          \
      "32, 48 or 64 hex digits", .setAs("key"))                               \
    X(Count, group_bytes, 0, "Bytes under one tag; 0 means a line",           \
      .inBytes().setAs("group"))                                              \
    X(Word, protect, "all", "With data, instruction fills cost nothing",      \
      .oneOf({"data", "all"}).setAs("protect"))                               \
    X(Word, accounting, "full",                                               \
      "With engine-only, memory has the baseline's traffic",                  \
      .oneOf({"full", "engine-only"}).setAs("accounting").timing())           \
    X(Flag, overlap, false, "Make the key stream during the memory access",   \
      .setAs("overlap"))                                                      \
    X(Flag, reorder, false,                                                   \
      "Let an access pass a waiting write to another group",                  \
      .setAs("reorder").timing())                                             \
    X(Flag, scatter_pages, false,                                             \
      "Place each page's metadata as if the page lay anywhere in memory",     \
      .setAs("scatter_pages"))                                                \
    X(Count, bus_bytes, 0,                                                    \
      "Bytes a cycle, if known: statistics then book a group's extra bytes "  \
      "as added", .timing())                                                  \
    X(Count, link_rate, 0,                                                    \
      "Bytes a second, each way, of a link to memory: it carries whole "      \
      "lines of 64 bytes, and a scheme sees its load", .timing())             \
    X(Count, read_only_bytes, 0,                                              \
      "Protected bytes that are never written, and so need no timestamps",    \
      .inBytes().timing())                                                    \
                                                                              \
    X(Word, engines, "1", "How many engines: 1 to 256, or per-channel",       \
      .setAs("engines").timing())                                             \
    X(Word, engine_mode, "",                                                  \
      "What the engine computes; empty means what the scheme needs",          \
      .oneOf({"", "none", "gcm", "ccm", "amp-mp", "xts", "ctr", "ascon",      \
              "prince"}))                                                     \
    X(Word, latency, "",                                                      \
      "A fixed time for each job: the engine's cycles, or such as 40ns",      \
      .setAs("latency").timing())                                             \
    X(Count, lanes, 4, "AES or PRINCE cores, and GHASH multipliers (q)",      \
      .between(1, 0xffffffff).setAs("lanes").timing())                        \
    X(Count, timestamp_cycles, 4, "Cycles to look up or advance a timestamp", \
      .between(0, 0xffffffff).setAs("timestamp_cycles").timing())             \
    X(Count, aes_cycles, 12,                                                  \
      "Latency of one block of AES or PRINCE, or of Ascon's 12 rounds",       \
      .between(0, 0xffffffff).setAs("aes_cycles").timing())                   \
    X(Real, aes_interval, 1,                                                  \
      "Cycles between the blocks that enter one AES or PRINCE core",          \
      .between(0, 1000000000).timing())                                       \
    X(Real, multiply_cycles, 1, "Cycles of one GHASH multiplication",         \
      .between(0, 1000000000).timing())                                       \
    X(Word, ghash_schedule, "logarithmic", "How lanes merge",                 \
      .oneOf({"logarithmic", "linear", "fixed"}).timing())                    \
    X(Count, batch_blocks, 0,                                                 \
      "Blocks that GHASH takes before it drains; 0 means all", .timing())     \
    X(Real, drain_cycles, 0, "Cycles that each drain takes",                  \
      .between(0, 1000000000).timing())                                       \
    X(Count, xor_cycles, 1, "Cycles that follow the data in ctr and prince",  \
      .between(0, 1000000).timing())                                          \
    X(Count, sha3_cycles, 24, "Cycles of one permutation of SHA-3",           \
      .between(0, 1000000).setAs("sha3_cycles").timing())                     \
    X(Flag, shared_core, false, "AES and GHASH take turns, as in software",   \
      .timing())                                                              \
    X(Flag, pipelined, false,                                                 \
      "The engine takes a group before the last one is done", .timing())      \
    X(Count, issue_cycles, 0,                                                 \
      "Cycles between groups; 0 means as the other values imply",             \
      .between(0, 0xffffffff).setAs("issue_cycles").timing())                 \
    X(Flag, fixed_key, false, "The key is synthesized into the engine",       \
      .timing())                                                              \
                                                                              \
    X(Word, attack, "", "The kind of attack; empty means none",   \
      .oneOf({"", "spoof", "relocate", "replay", "crash"}))                            \
    X(Count, attack_trials, 1, "Trials to score", )                           \
    X(Count, attack_seed, 0, "Seed of the campaign", )                        \
    X(Real, attack_rate, 0.1,                                                 \
      "Chance that an access to a group starts a trial on it", )              \
    X(Count, attack_age, 1, "How many write-backs old a replayed copy is",    \
      .between(1, ~uint64_t(0)))                                              \
    X(Flag, attack_scripted, false,                                           \
      "Make one injection, at attack_address and attack_cycle", )             \
    X(Count, attack_address, 0, "Physical address of the injection",          \
      .inBytes())                                                             \
    X(Count, attack_cycle, 0, "Cycle of the injection", )                     \
    X(Flag, attack_undo, true,                                                \
      "Undo a change once it is scored; if not, it ends the run", )
// clang-format on

namespace cryptoguard
{

/** Start addresses with their ends, which are exclusive. */
using RangeList = std::vector<std::pair<uint64_t, uint64_t>>;

/** What a host works out from the system around the guard. */
struct Surroundings
{
    uint64_t line_bytes;
    uint64_t cycle_ticks;
    /** Cycles of the guard's clock in one of the engine's. */
    double engine_ratio;
    uint64_t channels;
    uint64_t metadata_base;
    RangeList protected_ranges;
};

struct Config : Surroundings
{
    /**
     * @throws ConfigError if a parameter of the guard or of its scheme has no
     * value, or if a value belongs to no parameter.
     */
    Config(const Values &values, Surroundings surroundings);

#define CRYPTOGUARD_DECLARE(kind, name, ...) kind::Type name;
    CRYPTOGUARD_PARAMETERS(CRYPTOGUARD_DECLARE)
#undef CRYPTOGUARD_DECLARE

    /** The values of the schemes' own parameters. */
    std::map<std::string, Value> options;

    /** @throws ConfigError if the scheme does not list the parameter. */
    const Value &option(const std::string &name) const;
    template <typename T>
    T operator[](const Param<T> &parameter) const
    {
        return std::get<T>(option(parameter.name));
    }
    /** For a part, whose parameter a scheme need not offer. */
    template <typename T>
    T orDefault(const Param<T> &parameter) const
    {
        return std::get<T>(options.count(parameter.name)
                               ? option(parameter.name)
                               : parameter.fallback);
    }

    /** `latency`, in whole cycles of the engine. @throws ConfigError */
    std::optional<Cycles> fixedLatency() const;
    bool enginesFollowChannels() const { return engines == "per-channel"; }
    uint64_t engineCount() const;
};

const std::vector<Parameter> &commonParameters();

/**
 * Check a configuration, and fill in what it leaves to the scheme.
 *
 * @throws ConfigError with the reason.
 */
Config checked(Config config);

/**
 * Guards for which this is equal store the same bytes and leave the same
 * plans, given the same accesses. It is empty for one that is like no other.
 * The configuration has been checked.
 */
std::string bytesIdentity(const Config &config);

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CONFIG_HH__
