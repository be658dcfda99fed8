#ifndef __BUILTIN_PROCESS_GUEST_HH__
#define __BUILTIN_PROCESS_GUEST_HH__

#include <cstdint>
#include <string>
#include <vector>

#include "builtin/riscv/program.hh"
#include "machine/linux/common_calls.hh"

namespace cryptoguard::builtin
{

/** The program lies in its directory under this name, whatever argv[0] is. */
constexpr char ProgramFile[] = "guest";

struct Segment
{
    uint64_t address;
    std::string bytes;
    /** In memory, where zeros follow the bytes. */
    uint64_t size;
};

/** A static program, and the process to run it in. */
struct LinuxGuest final : Guest
{
    std::unique_ptr<Program> load(Interpreter &cpu, Counting &counting,
                                  Timekeeper *) const override;
    std::unique_ptr<Feed> makeFeed(FeedContext around) const override;
    uint64_t imageEnd() const override;

    std::vector<Segment> segments;
    uint64_t entry = 0, header_table = 0, header_size = 0, header_count = 0;

    std::vector<std::string> arguments, environment;
    /** Where it starts, and all that it can reach beside its /tmp. */
    std::string directory;
    /** What the guest is told in its place, so that no host path shows. */
    std::string shown_directory;
    /** If set, it stands for /tmp. */
    std::string temporary_directory;
    std::string stdin_path, stdout_path, stderr_path;
    /** If set, it gets a line for each call that differed from Linux's. */
    std::string notices_path;

    uint64_t layout = 0;
    /** Whether its pages lie anywhere in memory, by its layout and core. */
    bool random_frames = false;
    unsigned core = 0;
    /** If so, it ends as "threaded" when it starts a thread. */
    bool is_copy_by_default = false;
    /** Go's runtime keeps tags in the high bits of its pointers. */
    bool maps_low = false;
};

/** Load the program and lay out its stack as gem5 does. Returns sp. */
uint64_t startProcess(const LinuxGuest &guest, AddressSpace &space);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_GUEST_HH__
