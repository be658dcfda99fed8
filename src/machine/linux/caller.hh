#ifndef __MACHINE_LINUX_CALLER_HH__
#define __MACHINE_LINUX_CALLER_HH__

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cryptoguard
{

/** Little-endian 64-bit words, as the guest's structures have them. */
inline std::string
words(const std::vector<uint64_t> &values)
{
    std::string bytes;
    for (uint64_t value : values) {
        for (unsigned i = 0; i < 8; i++)
            bytes += char(value >> 8 * i);
    }
    return bytes;
}

inline uint64_t
wordAt(const std::string &bytes, size_t index)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < 8; i++)
        value |= uint64_t(uint8_t(bytes[8 * index + i])) << 8 * i;
    return value;
}

/** A system call fails, with a Linux error number. */
struct Errno
{
    int number;
};

/** What a thread waits for, beside a signal that it handles. */
struct Wait
{
    static constexpr uint64_t Never = ~uint64_t(0);

    /** In nanoseconds of the guest's clock; and the call's result then. */
    uint64_t until = Never;
    int64_t expired = 0;
    /** Where an interrupted sleep is told the time that was left. */
    uint64_t leftAt = 0;
    /** The address of a futex, if any, and the bits that a wake must share. */
    uint64_t futex = 0, bits = 0;
    /** Signals that it takes in place of a handler, and where it is told. */
    uint64_t accepted = 0, infoAt = 0;
};

/** How a run ends in which no thread can end a wait. Their places follow. */
constexpr char EndlessWait[] =
    "the program waits for a lock or a signal, and nothing can wake it: ";

/** The thread that makes a system call, as its host knows it. */
class Caller
{
  public:
    using Arguments = std::array<uint64_t, 6>;

    /** In the order of a signal's frame, which has the pc in place of x0. */
    struct Registers
    {
        static constexpr unsigned Pc = 0, Ra = 1, Sp = 2, A0 = 10;

        std::array<uint64_t, 32> integers, floats;
        uint64_t fcsr;
    };

    virtual ~Caller() = default;

    virtual uint64_t processId() const = 0;
    virtual uint64_t threadId() const = 0;
    virtual bool hasOtherThreads() const = 0;
    /** Whether it is there to be signalled. A thread of 0 matches any. */
    virtual bool reaches(uint64_t process, uint64_t thread) = 0;
    /** The time for which it has run. */
    virtual uint64_t nanoseconds() const = 0;

    /** The pc is that of the instruction after the call. */
    virtual Registers registers() const = 0;
    virtual void setRegisters(const Registers &registers) = 0;
    /** Run no further, until another thread ends the wait. */
    virtual void suspend(const Wait &wait) = 0;
    /** End the process. */
    virtual void die(unsigned signal) = 0;

    virtual uint64_t memoryBytes() const = 0;
    virtual std::string read(uint64_t address, uint64_t size) = 0;
    virtual std::string readString(uint64_t address) = 0;
    virtual void write(uint64_t address, const std::string &bytes) = 0;
    /** These take whole pages. */
    virtual bool isFree(uint64_t start, uint64_t length) const = 0;
    virtual void map(uint64_t start, uint64_t length) = 0;
    /**
     * They get back what they had when they were mapped. Returns false at one
     * that came from the program's own file.
     */
    virtual bool renew(uint64_t start, uint64_t length) = 0;

    /** The host's descriptor for one of the guest's; -1 if it is not open. */
    virtual int hostDescriptor(int fd) const = 0;
    virtual bool closesOnExec(int fd) const = 0;
    virtual void setClosesOnExec(int fd, bool closes) = 0;
    /** @param exactly Take that descriptor, and not the next free one. */
    virtual int duplicate(int fd, int lowest, bool exactly) = 0;
    /** The host's path for the text at an address; empty if there is none. */
    virtual std::string hostPath(int directory_fd, uint64_t address) = 0;
    /** As the guest is told them. */
    virtual std::string workingDirectory() const = 0;
    virtual std::string programPath() const = 0;

    /** Tell the user of a call that did not do what it does on Linux. */
    virtual void notice(const std::string &text) = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_LINUX_CALLER_HH__
