#ifndef __BUILTIN_FRONTEND_SYSTEM_CALLS_HH__
#define __BUILTIN_FRONTEND_SYSTEM_CALLS_HH__

#include <array>
#include <optional>
#include <random>

#include "builtin/frontend/files.hh"

namespace cryptoguard::builtin
{

/**
 * Linux, as far as static programs with one thread need it.
 * Where gem5 differs from Linux in what it answers or touches, this follows
 * gem5: such things move the heap and the stack, and so the cycle count.
 */
class SystemCalls
{
  public:
    using Arguments = std::array<uint64_t, 6>;

    SystemCalls(const Guest &guest, AddressSpace &space)
        : guest(guest), space(space), files(guest)
    {}

    /** @param instructions The guest's clock runs at 10 ns for each. */
    int64_t call(uint64_t number, const Arguments &a, uint64_t instructions);

    std::optional<int> exitStatus;

  private:
    // Each answers the calls of its kind, and nothing for the others.
    std::optional<int64_t> fileCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> memoryCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> clockCall(uint64_t number, const Arguments &a,
                                     uint64_t nanoseconds);
    std::optional<int64_t> processCall(uint64_t number, const Arguments &a);

    int64_t give(uint64_t address, const std::string &bytes,
                 int64_t result = 0);
    int64_t fillBuffer(uint64_t address, uint64_t size,
                       const std::string &bytes);
    int64_t vectored(const Arguments &a, bool writing);
    int64_t fcntl(const Arguments &a);
    int64_t poll(const Arguments &a);
    int64_t probeHardware(const Arguments &a);
    int64_t readLink(const Arguments &a);
    int64_t limits(uint64_t resource, uint64_t address);

    const Guest &guest;
    AddressSpace &space;
    Files files;
    std::mt19937_64 random;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FRONTEND_SYSTEM_CALLS_HH__
