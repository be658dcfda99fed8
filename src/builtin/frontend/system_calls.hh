#ifndef __BUILTIN_FRONTEND_SYSTEM_CALLS_HH__
#define __BUILTIN_FRONTEND_SYSTEM_CALLS_HH__

#include <optional>
#include <random>
#include <set>

#include "builtin/frontend/files.hh"

namespace cryptoguard::builtin
{

/**
 * Linux, as far as static programs with one thread need it.
 * Where gem5 differs from Linux in what it answers or touches, this follows
 * gem5: such things move the heap and the stack, and so the cycle count.
 */
class SystemCalls : private Caller
{
  public:
    using Arguments = CommonCalls::Arguments;

    SystemCalls(const Guest &guest, AddressSpace &space)
        : guest(guest), space(space), files(guest)
    {}

    /** @param instructions The guest's clock runs at 10 ns for each. */
    int64_t call(uint64_t number, Arguments a, uint64_t instructions);

    std::optional<int> exitStatus;

  private:
    // Each answers the calls of its kind, and nothing for the others.
    std::optional<int64_t> fileCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> memoryCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> clockCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> processCall(uint64_t number, const Arguments &a);

    int64_t give(uint64_t address, const std::string &bytes,
                 int64_t result = 0);
    int64_t fillBuffer(uint64_t address, uint64_t size,
                       const std::string &bytes);
    int64_t vectored(const Arguments &a, bool writing);
    int64_t probeHardware(const Arguments &a);
    int64_t readLink(const Arguments &a);

    uint64_t id() const override { return 0; }
    uint64_t nanoseconds() const override { return clock; }
    std::string read(uint64_t address, uint64_t size) override
    {
        return space.read(address, size);
    }
    void write(uint64_t address, const std::string &bytes) override
    {
        space.write(address, bytes);
    }
    int hostDescriptor(int fd) const override
    {
        return files.isOpen(fd) ? files.host(fd) : -1;
    }
    bool closesOnExec(int fd) const override { return files.closesOnExec(fd); }
    void setClosesOnExec(int fd, bool closes) override
    {
        files.setClosesOnExec(fd, closes);
    }
    int duplicate(int fd, int lowest, bool exactly) override
    {
        return files.duplicate(fd, lowest, exactly);
    }
    std::string hostPath(int directory_fd, uint64_t address) override
    {
        return files.resolve(directory_fd, space.readString(address));
    }
    void notice(const std::string &text) override;

    const Guest &guest;
    AddressSpace &space;
    Files files;
    CommonCalls common;
    std::set<std::string> noticed;
    uint64_t clock = 0;
    std::mt19937_64 random;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FRONTEND_SYSTEM_CALLS_HH__
