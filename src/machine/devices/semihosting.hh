#ifndef __MACHINE_DEVICES_SEMIHOSTING_HH__
#define __MACHINE_DEVICES_SEMIHOSTING_HH__

#include <cstdio>
#include <map>
#include <memory>
#include <set>

#include "machine/devices/clock.hh"

namespace cryptoguard
{

/** What a debugger does for firmware: Arm's semihosting, on RISC-V. */
class Semihosting
{
  public:
    Semihosting(const Firmware &firmware, Hart &hart, Clock &clock);

    /**
     * Answer the call that the registers hold. Returns a status, if it asks to
     * exit.
     *
     * @throws Failure
     */
    std::optional<int> call();

    /**
     * What a call with no effect but on its block would give, if it tells the
     * time: its result, and for SYS_ELAPSED the number to put in the block.
     */
    std::optional<std::pair<int64_t, std::optional<uint64_t>>>
    time(uint64_t operation) const;

    void print(const std::string &text, bool as_error = false);
    /** Tell the user, once. */
    void notice(const std::string &text);
    /** @throws Failure if something could not be written. */
    void flush();

  private:
    using File = std::shared_ptr<std::FILE>;

    static File opened(std::FILE *file);
    int64_t answer(uint64_t operation);
    int64_t answerForFile(uint64_t operation, const File &file);
    int64_t open(const std::string &name, uint64_t mode);
    int64_t failed(int number);
    int64_t rename(const std::string &from, const std::string &to);
    /** Empty if the name leads out of the run's directory. */
    std::string pathOf(const std::string &name);

    /** Of the block that the call points at. */
    uint64_t argument(unsigned index);
    std::string bytesOf(uint64_t value) const;
    std::string read(uint64_t address, uint64_t size);
    void write(uint64_t address, const std::string &bytes);

    const Firmware &firmware;
    Hart &hart;
    Clock &clock;
    const File input, output, errors;
    std::map<uint64_t, File> files;
    std::set<std::string> noticed;
    int lastError = 0;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_SEMIHOSTING_HH__
