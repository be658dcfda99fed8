#ifndef __GEM5_LINUX_THREAD_CALLER_HH__
#define __GEM5_LINUX_THREAD_CALLER_HH__

#include <memory>
#include <optional>

#include "machine/linux/caller.hh"
#include "mem/se_translating_port_proxy.hh"

namespace gem5
{

class HBFDEntry;
class Process;

/** One of gem5's threads, as the common calls see it. */
class ThreadCaller final : public cryptoguard::Caller
{
  public:
    explicit ThreadCaller(ThreadContext *tc);

    /** Whether it runs or waits; a core with no thread is halted. */
    static bool isAlive(const ThreadContext *tc);

    uint64_t processId() const override;
    uint64_t threadId() const override;
    bool hasOtherThreads() const override;
    bool reaches(uint64_t process, uint64_t thread) override;
    uint64_t nanoseconds() const override;

    Registers registers() const override;
    void setRegisters(const Registers &registers) override;
    void suspend(const cryptoguard::Wait &given) override { wait = given; }
    void die(unsigned signal) override;

    uint64_t memoryBytes() const override;
    std::string read(uint64_t address, uint64_t size) override;
    std::string readString(uint64_t address) override;
    void write(uint64_t address, const std::string &bytes) override;
    bool isFree(uint64_t start, uint64_t length) const override;
    void map(uint64_t start, uint64_t length) override;
    bool renew(uint64_t start, uint64_t length) override;
    /** Write zeros to the pages that have frames. */
    void wipe(uint64_t start, uint64_t end);

    int hostDescriptor(int fd) const override;
    bool closesOnExec(int fd) const override;
    void setClosesOnExec(int fd, bool closes) override;
    int duplicate(int fd, int lowest, bool exactly) override;
    std::string hostPath(int directory_fd, uint64_t address) override;
    std::string workingDirectory() const override;
    std::string programPath() const override;
    /** Put right what gem5's openat has left. */
    void opened(int fd);

    void notice(const std::string &text) override;

    /** Set by a call that cannot return yet. */
    std::optional<cryptoguard::Wait> wait;

  private:
    std::shared_ptr<HBFDEntry> entry(int fd) const;

    ThreadContext *const tc;
    Process &process;
    const SETranslatingPortProxy guest;
};

} // namespace gem5

#endif // __GEM5_LINUX_THREAD_CALLER_HH__
