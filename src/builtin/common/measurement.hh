#ifndef __BUILTIN_COMMON_MEASUREMENT_HH__
#define __BUILTIN_COMMON_MEASUREMENT_HH__

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "machine/statistics.hh"

namespace cryptoguard::builtin
{

using Figures = std::map<std::string, double>;

/** Cycles by virtual address: those that a guard added, or all of a run. */
struct Profile
{
    /** Of the instruction that waited, and of what it waited for. */
    std::map<uint64_t, int64_t> code, data;
    /** The part of `code` that waited for the instruction itself. */
    std::map<uint64_t, int64_t> fetches;
    /** Each page, with each frame that it ever had. */
    std::set<std::pair<uint64_t, uint64_t>> frames;
};

struct Measurement
{
    /** "ok", or the kind of failure. */
    std::string status = "ok";
    std::string message;
    int exit_status = 0;
    Figures figures;
    Profile profile = {};
    /** If it was asked for: the shared figures of one slice after another. */
    std::vector<Figures> timeline = {};
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_MEASUREMENT_HH__
