#ifndef __BUILTIN_COMMON_FAILURE_HH__
#define __BUILTIN_COMMON_FAILURE_HH__

#include <stdexcept>
#include <string>

#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard::builtin
{

/** Ends the guest, or one machine. The status is the one that results show. */
struct Failure : std::runtime_error
{
    Failure(std::string status, const std::string &message)
        : std::runtime_error(message), status(std::move(status))
    {}

    std::string status;
};

inline std::string
hex(uint64_t value)
{
    return toString(Address(value));
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_COMMON_FAILURE_HH__
