#ifndef __BUILTIN_PROCESS_GUEST_HH__
#define __BUILTIN_PROCESS_GUEST_HH__

#include <cstdint>
#include <string>
#include <vector>

#include "builtin/common/address_space.hh"
#include "machine/devices/firmware.hh"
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

/** What is counted of a run, in instructions. */
struct RegionSpec
{
    uint64_t skip = 0, warmup = 0;
    /** Zero means to the end. */
    uint64_t measure = 0;
    /** Whether gem5's markers are obeyed, and whether one must come first. */
    bool marked = true, awaits_marker = false;
    /** Between `skip` and `warmup`: through the caches, but with no time. */
    uint64_t fast_forward = 0;
    /** Whether a program or a trace that ends starts again. */
    bool loop = false;

    uint64_t timedFrom() const { return skip + fast_forward; }
    uint64_t warmFrom() const { return timedFrom() + warmup; }
};

/** A static program, and the process to run it in. */
struct Guest
{
    std::vector<Segment> segments;
    uint64_t entry, header_table, header_size, header_count;

    std::vector<std::string> arguments;
    /** Where it starts, and all that it can reach beside its /tmp. */
    std::string directory;
    /** What the guest is told in its place, so that no host path shows. */
    std::string shown_directory;
    std::string stdin_path, stdout_path, stderr_path;

    uint64_t memory_bytes;
    RegionSpec window;
    /** Zero means no limit. */
    uint64_t max_instructions = 0;
    /** Whether to profile the last machine against the first. */
    bool profiled = false;
    uint64_t layout = 0;
    /** It loops only after this status. */
    int expected_exit = 0;
    /** If set, it stands for /tmp. */
    std::string temporary_directory = {};
    /** If set, it gets a line for each call that differed from Linux's. */
    std::string notices_path = {};
    /** Whether its pages lie anywhere in memory, by its layout and core. */
    bool random_frames = false;
    unsigned core = 0;
    /** Whether its code holds a marker that will open a region. */
    bool has_markers = false;
    /** If set, it is this that runs, and there is no process. */
    std::optional<Firmware> firmware = {};
};

/** Load the program and lay out its stack as gem5 does. Returns sp. */
uint64_t startProcess(const Guest &guest, AddressSpace &space);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PROCESS_GUEST_HH__
