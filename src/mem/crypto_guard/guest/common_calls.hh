#ifndef __MEM_CRYPTO_GUARD_GUEST_COMMON_CALLS_HH__
#define __MEM_CRYPTO_GUARD_GUEST_COMMON_CALLS_HH__

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cryptoguard
{

/** Little-endian 64-bit words, as the guest's structures have them. */
std::string words(const std::vector<uint64_t> &values);
uint64_t wordAt(const std::string &bytes, size_t index);

/** The process that makes a system call, as its host knows it. */
class Caller
{
  public:
    virtual ~Caller() = default;

    virtual uint64_t id() const = 0;
    virtual uint64_t nanoseconds() const = 0;
    virtual std::string read(uint64_t address, uint64_t size) = 0;
    virtual void write(uint64_t address, const std::string &bytes) = 0;

    /** The host's descriptor for one of the guest's; -1 if it is not open. */
    virtual int hostDescriptor(int fd) const = 0;
    virtual bool closesOnExec(int fd) const = 0;
    virtual void setClosesOnExec(int fd, bool closes) = 0;
    /** @param exactly Take that descriptor, and not the next free one. */
    virtual int duplicate(int fd, int lowest, bool exactly) = 0;
    /** The host's path for the text at an address; empty if there is none. */
    virtual std::string hostPath(int directory_fd, uint64_t address) = 0;

    /** Tell the user of a call that did not do what it does on Linux. */
    virtual void notice(const std::string &text) = 0;
};

/**
 * The system calls of RV64 Linux that stock gem5 lacks or gets wrong. Both
 * hosts ask here first.
 */
class CommonCalls
{
  public:
    using Arguments = std::array<uint64_t, 6>;

    static constexpr int MostDescriptors = 256;

    /** Nothing, if the host is to answer. It may then change an argument. */
    std::optional<int64_t> call(Caller &caller, uint64_t number, Arguments &a);

    /** What processes have set of their limits and their signals. */
    std::map<uint64_t, uint64_t> kept;

  private:
    /** Give the words that a structure had, and keep those that it gets. */
    void exchange(Caller &caller, uint64_t structure,
                  std::vector<uint64_t> old, uint64_t from, uint64_t into);
    int64_t limit(Caller &caller, uint64_t resource, uint64_t from,
                  uint64_t into);
};

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_GUEST_COMMON_CALLS_HH__
