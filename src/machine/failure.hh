#ifndef __MACHINE_FAILURE_HH__
#define __MACHINE_FAILURE_HH__

#include <stdexcept>
#include <string>

#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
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

} // namespace cryptoguard

#endif // __MACHINE_FAILURE_HH__
