#ifndef __MEM_CRYPTO_GUARD_GUEST_FIXED_ANSWERS_HH__
#define __MEM_CRYPTO_GUARD_GUEST_FIXED_ANSWERS_HH__

#include <cstdint>
#include <map>

namespace cryptoguard
{

/** Linux's error numbers, which the host's need not be. */
constexpr int64_t NotImplemented = -38, Invalid = -22;

/**
 * System calls of RISC-V Linux that stock gem5 lacks, and that a program with
 * a directory of its own can do without. Both hosts give these answers. For a
 * call that fails here, the C libraries have another way.
 */
inline const std::map<uint64_t, int64_t> FixedAnswers = {
    {32, 0},               // flock
    {53, 0},               // fchmodat
    {54, 0},               // fchownat
    {81, 0},               // sync
    {82, 0},               // fsync
    {83, 0},               // fdatasync
    {88, 0},               // utimensat
    {115, 0},              // clock_nanosleep
    {122, 0},              // sched_setaffinity
    {132, 0},              // sigaltstack
    {140, 0},              // setpriority
    {141, 20},             // getpriority
    {167, Invalid},        // prctl
    {223, 0},              // fadvise64
    {259, 0},              // riscv_flush_icache
    {283, NotImplemented}, // membarrier
    {285, NotImplemented}, // copy_file_range
    {291, NotImplemented}, // statx
};

/** What ppoll finds: only files are open, and a file is always ready. */
constexpr uint16_t
readyEvents(int32_t fd, bool is_open, uint16_t asked)
{
    constexpr uint16_t InOrOut = 0x145, NotOpen = 0x20;
    return fd < 0 ? 0 : is_open ? asked & InOrOut : NotOpen;
}

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_GUEST_FIXED_ANSWERS_HH__
