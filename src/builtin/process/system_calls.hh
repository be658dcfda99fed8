#ifndef __BUILTIN_PROCESS_SYSTEM_CALLS_HH__
#define __BUILTIN_PROCESS_SYSTEM_CALLS_HH__

#include <optional>
#include <set>

#include "builtin/process/files.hh"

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
    using Caller::Arguments;
    using Caller::Registers;

    SystemCalls(const LinuxGuest &guest, AddressSpace &space)
        : guest(guest), space(space), files(guest)
    {}

    /**
     * Make the call that the thread's registers ask for, and start the
     * handlers of its signals.
     *
     * @param instructions The guest's clock runs at 10 ns for each.
     */
    void call(uint64_t instructions);
    int64_t call(uint64_t number, Arguments a, uint64_t instructions);

    Registers thread{};
    std::optional<int> exitStatus;

  private:
    /** gem5's process id, user id and group id. */
    static constexpr uint64_t Id = 100;

    // Each answers the calls of its kind, and nothing for the others.
    std::optional<int64_t> fileCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> memoryCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> processCall(uint64_t number, const Arguments &a);

    int64_t give(uint64_t address, const std::string &bytes,
                 int64_t result = 0);
    int64_t writeVectors(const Arguments &a);
    int64_t probeHardware(const Arguments &a);

    uint64_t processId() const override { return Id; }
    uint64_t threadId() const override { return Id; }
    bool hasOtherThreads() const override { return false; }
    bool reaches(uint64_t process, uint64_t task) override
    {
        return process == Id && (!task || task == Id);
    }
    uint64_t nanoseconds() const override { return clock; }
    Registers registers() const override { return thread; }
    void setRegisters(const Registers &given) override { thread = given; }
    void suspend(const Wait &wait) override;
    void die(unsigned signal) override;

    uint64_t memoryBytes() const override { return guest.memory_bytes; }
    std::string readString(uint64_t address) override
    {
        return space.readString(address);
    }
    std::string read(uint64_t address, uint64_t size) override
    {
        return space.read(address, size);
    }
    void write(uint64_t address, const std::string &bytes) override
    {
        space.write(address, bytes);
    }
    bool isFree(uint64_t start, uint64_t length) const override
    {
        return space.isFree(start, length);
    }
    void map(uint64_t start, uint64_t length) override
    {
        space.mmap(start, length, true, "");
    }
    bool renew(uint64_t start, uint64_t length) override
    {
        return space.renew(start, length);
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
    std::string workingDirectory() const override { return files.current(); }
    std::string programPath() const override
    {
        return guest.shown_directory + "/" + ProgramFile;
    }
    void notice(const std::string &text) override;

    const LinuxGuest &guest;
    AddressSpace &space;
    Files files;
    CommonCalls common;
    std::set<std::string> noticed;
    uint64_t clock = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_SYSTEM_CALLS_HH__
