#ifndef __BUILTIN_PROCESS_SYSTEM_CALLS_HH__
#define __BUILTIN_PROCESS_SYSTEM_CALLS_HH__

#include <optional>
#include <set>

#include "builtin/process/event_files.hh"
#include "builtin/process/threads.hh"

namespace cryptoguard::builtin
{

/**
 * Linux, as far as static programs need it.
 * Where gem5 differs from Linux in what it answers or touches, this follows
 * gem5: such things move the heap and the stack, and so the cycle count.
 */
class SystemCalls : private Caller
{
  public:
    using Caller::Arguments;

    SystemCalls(const LinuxGuest &guest, AddressSpace &space)
        : threads(guest.cores, Id), guest(guest), space(space), files(guest),
          events(files, space), self(threads.on(0))
    {}

    /**
     * Make the call that a thread's registers ask for, and start the handlers
     * of signals. Every thread's context is up to date, here and below.
     *
     * @param instructions Those of all threads so far.
     */
    void call(Thread &thread, uint64_t instructions);
    int64_t call(uint64_t number, Arguments a, uint64_t instructions);
    /** End the turns and the waits whose time has come. */
    void keepTime();
    /** It says where each thread is. */
    Failure deadlock();

    Threads threads;
    std::optional<int> exitStatus;

  private:
    /** gem5's process id, user id and group id. */
    static constexpr uint64_t Id = 100;

    // Each answers the calls of its kind, and nothing for the others.
    std::optional<int64_t> fileCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> memoryCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> processCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> threadCall(uint64_t number, const Arguments &a);
    std::optional<int64_t> eventCall(uint64_t number, const Arguments &a);

    void setClock(uint64_t number, uint64_t instructions);
    int64_t clone(const Arguments &a);
    void exitThread(int status);
    int64_t futex(const Arguments &a);
    /** Those that wait at an address, the first first. */
    std::vector<Thread *> waitersAt(uint64_t address, uint32_t bits = ~0u);
    int64_t wakeFutex(uint64_t address, uint32_t most, uint32_t bits = ~0u);
    void endWait(Thread &thread, int64_t result);
    void timeOut(Thread &thread);
    /** After a call, which may end a wait or leave nothing to run. */
    void review();

    int64_t give(uint64_t address, const std::string &bytes,
                 int64_t result = 0);
    int64_t writeVectors(const Arguments &a);
    int64_t probeHardware(const Arguments &a);

    uint64_t processId() const override { return Id; }
    uint64_t threadId() const override { return self->id; }
    bool hasOtherThreads() const override { return threads.all.size() > 1; }
    bool reaches(uint64_t process, uint64_t task) override;
    uint64_t nanoseconds() const override { return clock; }
    Registers registers() const override;
    void setRegisters(const Registers &given) override;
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
    EventFiles events;
    CommonCalls common;
    /** The one that is the Caller. */
    Thread *self;
    std::set<std::string> noticed;
    uint64_t clock = 0;
    /** The instructions that the clock stands for, once threads race. */
    std::optional<uint64_t> clockedAt;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_SYSTEM_CALLS_HH__
