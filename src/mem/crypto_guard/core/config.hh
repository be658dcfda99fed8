#ifndef __MEM_CRYPTO_GUARD_CORE_CONFIG_HH__
#define __MEM_CRYPTO_GUARD_CORE_CONFIG_HH__

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

/**
 * The parameters that a host copies from the SimObject by name.
 * CryptoGuard.py documents them and holds their defaults.
 */
#define CRYPTOGUARD_PARAMETERS(X)                                             \
    X(std::string, scheme)                                                    \
    X(std::string, key)                                                       \
    X(uint64_t, group_bytes)                                                  \
    X(std::string, protect)                                                   \
    X(std::string, accounting)                                                \
    X(bool, overlap)                                                          \
    X(bool, reorder)                                                          \
    X(uint64_t, timestamp_bits)                                               \
    X(std::string, on_overflow)                                               \
    X(uint64_t, bus_bytes)                                                    \
    X(std::string, engine_mode)                                               \
    X(uint64_t, lanes)                                                        \
    X(uint64_t, timestamp_cycles)                                             \
    X(uint64_t, aes_cycles)                                                   \
    X(double, aes_interval)                                                   \
    X(double, multiply_cycles)                                                \
    X(std::string, ghash_schedule)                                            \
    X(uint64_t, batch_blocks)                                                 \
    X(double, drain_cycles)                                                   \
    X(bool, shared_core)                                                      \
    X(bool, pipelined)                                                        \
    X(uint64_t, issue_cycles)                                                 \
    X(bool, fixed_key)                                                        \
    X(uint64_t, tree_arity)                                                   \
    X(uint64_t, mac_bytes)                                                    \
    X(std::string, counters)                                                  \
    X(uint64_t, metadata_cache_bytes)                                         \
    X(uint64_t, metadata_cache_assoc)                                         \
    X(bool, cache_macs)                                                       \
    X(std::string, attack)                                                    \
    X(uint64_t, attack_trials)                                                \
    X(uint64_t, attack_seed)                                                  \
    X(double, attack_rate)                                                    \
    X(uint64_t, attack_age)                                                   \
    X(bool, attack_scripted)                                                  \
    X(uint64_t, attack_address)                                               \
    X(uint64_t, attack_cycle)                                                 \
    X(bool, attack_undo)

/** What a host works out from the system around the guard. */
#define CRYPTOGUARD_SURROUNDINGS(X)                                           \
    X(uint64_t, line_bytes)                                                   \
    X(uint64_t, cycle_ticks)                                                  \
    X(uint64_t, engine_ticks)                                                 \
    X(uint64_t, metadata_base)                                                \
    X(::cryptoguard::RangeList, protected_ranges)

namespace cryptoguard
{

/** Start addresses with their ends, which are exclusive. */
using RangeList = std::vector<std::pair<uint64_t, uint64_t>>;

struct Config
{
#define CRYPTOGUARD_DECLARE(type, name) type name{};
    CRYPTOGUARD_PARAMETERS(CRYPTOGUARD_DECLARE)
    CRYPTOGUARD_SURROUNDINGS(CRYPTOGUARD_DECLARE)
#undef CRYPTOGUARD_DECLARE
};

/**
 * Check a configuration, and fill in what it leaves to the scheme.
 *
 * @throws ConfigError with the reason.
 */
Config checked(Config config);

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CONFIG_HH__
