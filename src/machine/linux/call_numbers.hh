#ifndef __MACHINE_LINUX_CALL_NUMBERS_HH__
#define __MACHINE_LINUX_CALL_NUMBERS_HH__

#include <cstdint>

namespace cryptoguard::calls
{

// clang-format off
/** Linux's numbers for RISC-V. */
enum : uint64_t
{
    Getcwd = 17, Eventfd = 19, EpollCreate, EpollControl, EpollWait,
    Dup = 23, Dup3, Fcntl, Ioctl = 29, Flock = 32, Mkdirat = 34,
    Unlinkat, Renameat = 38, Truncate = 45, Ftruncate, Faccessat = 48, Chdir,
    Fchmod = 52, Fchmodat, Fchown = 55, Openat, Close, Getdents = 61, Lseek,
    Read, Write, Readv, Writev, Pread, Pwrite, Preadv, Pselect = 72, Ppoll,
    Readlinkat = 78, Fstatat, Fstat, Exit = 93, ExitGroup, SetTidAddress = 96,
    Futex = 98, SetRobustList, Nanosleep = 101, ClockGettime = 113,
    ClockGetres, ClockNanosleep, SchedGetaffinity = 123, SchedYield,
    Kill = 129, Tkill, Tgkill, Sigaltstack, Sigsuspend, Sigaction, Sigprocmask,
    Sigpending, Sigtimedwait, Sigqueueinfo, Sigreturn, Times = 153,
    Uname = 160, Getrlimit = 163, Setrlimit, Getrusage, Umask, Prctl, Getcpu,
    Gettimeofday, Getpid = 172, Getppid, Getuid, Geteuid, Getgid, Getegid,
    Gettid, Sysinfo, Brk = 214, Munmap, Mremap, Clone = 220, Execve, Mmap,
    Mprotect = 226, Msync, Mlock, Munlock, Mlockall, Munlockall, Madvise = 233,
    Hwprobe = 258, Prlimit = 261, Renameat2 = 276, Getrandom = 278, Rseq = 293,
    Clone3 = 435, Faccessat2 = 439,

    // Those that only newlib still makes.
    Open = 1024, Unlink = 1026, Mkdir = 1030, Access = 1033, Stat = 1038,
    Lstat, Time = 1062
};
// clang-format on

} // namespace cryptoguard::calls

#endif // __MACHINE_LINUX_CALL_NUMBERS_HH__
