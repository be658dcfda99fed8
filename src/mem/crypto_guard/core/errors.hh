#ifndef __MEM_CRYPTO_GUARD_CORE_ERRORS_HH__
#define __MEM_CRYPTO_GUARD_CORE_ERRORS_HH__

#include <sstream>
#include <stdexcept>
#include <string>

#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

inline std::string
toString(Address address)
{
    std::ostringstream text;
    text << "0x" << std::hex << address.value;
    return text.str();
}

/** The parameters, or a checkpoint, do not describe a usable guard. */
struct ConfigError : std::invalid_argument
{
    using std::invalid_argument::invalid_argument;
};

inline void
require(bool condition, const std::string &message)
{
    if (!condition)
        throw ConfigError(message);
}

/** The modelled hardware refuses to go on. */
struct Halt : std::runtime_error
{
    using std::runtime_error::runtime_error;
};

/** Off-chip memory does not hold what the guard put there. */
struct Violation : Halt
{
    Violation(Address address, const std::string &cause)
        : Halt("integrity violation at " + toString(address) + ": " + cause)
    {}
};

struct Overflow : Halt
{
    Overflow(Address address, unsigned bits)
        : Halt("timestamp overflow at " + toString(address) + ": its " +
               std::to_string(bits) + " bits are used up")
    {}
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_ERRORS_HH__
