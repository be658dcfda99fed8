#ifndef __BUILTIN_TRACE_FORMATS_HH__
#define __BUILTIN_TRACE_FORMATS_HH__

#include <array>
#include <functional>

#include "builtin/trace/input.hh"
#include "mem/crypto_guard/trace/miss.hh"

namespace cryptoguard::builtin
{

// Each reader hands its records to `take`, until that returns false. It throws
// Failure for a damaged one. docs/traces.md has the formats.

using TakeMiss = std::function<bool(const Miss &)>;

void readOwn(Input &input, const TakeMiss &take);
void readRamulator(Input &input, const TakeMiss &take);
/** Ramulator's traces of memory alone, with no instructions between. */
void readRamulatorMemory(Input &input, const TakeMiss &take);
void readUsimm(Input &input, const TakeMiss &take);

/** What a core does, in a trace that has every access. */
struct Action
{
    enum Kind
    {
        /** It begins an instruction, to which the rest belong. */
        Fetch,
        Load,
        Store
    };

    Kind kind;
    uint64_t address;
    unsigned size;
    /** A Fetch's registers, where known. Zero is none. */
    std::array<uint8_t, 2> outputs{};
    std::array<uint8_t, 4> inputs{};
};

using TakeAction = std::function<bool(const Action &)>;

void readChampSim(Input &input, const TakeAction &take);
void readLackey(Input &input, const TakeAction &take);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_TRACE_FORMATS_HH__
