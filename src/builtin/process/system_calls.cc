#include "builtin/process/system_calls.hh"

#include <cerrno>
#include <fstream>

#include "machine/linux/call_numbers.hh"

namespace cryptoguard::builtin
{

using namespace calls;

namespace
{

// clang-format off
/** Calls that need more than one simple process: those that gem5 has, */
const std::map<uint64_t, const char *> OnlyInGem5 = {
    {43, "statfs"}, {44, "fstatfs"}, {47, "fallocate"}, {59, "pipe2"},
    {71, "sendfile"}, {121, "sched_getparam"}, {198, "socket"},
    {199, "socketpair"}, {220, "clone, for a process"}, {221, "execve"},
    {260, "wait4"}};
/** and those that it lacks too. */
const std::map<uint64_t, const char *> InNeither = {
    {36, "symlinkat"}, {37, "linkat"}, {103, "setitimer"},
    {107, "timer_create"},
    {194, "shmget"}, {241, "perf_event_open"}, {279, "memfd_create"}};
// clang-format on

Failure
unknownCall(uint64_t number)
{
    const bool in_gem5 = OnlyInGem5.count(number);
    std::string text =
        "the program made system call " + std::to_string(number);
    if (in_gem5 || InNeither.count(number))
        text += std::string(" (") +
                (in_gem5 ? OnlyInGem5 : InNeither).at(number) + ")";
    text += ", which the built-in back end lacks";
    if (in_gem5)
        text += "; use --backend gem5";
    else
        text += InNeither.count(number)
                    ? ", and so does gem5; build the program without it"
                    : "; build the program without it";
    return Failure("unknown-syscall", text);
}

} // anonymous namespace

Caller::Registers
SystemCalls::registers() const
{
    const Context &own = self->context;
    Registers copy{{}, {}, own.fcsr};
    std::copy_n(&own.registers[0], 32, copy.integers.begin());
    std::copy_n(&own.registers[Operation::F0], 32, copy.floats.begin());
    copy.integers[Registers::Pc] = own.pc;
    return copy;
}

void
SystemCalls::setRegisters(const Registers &given)
{
    Context &own = self->context;
    std::copy_n(&given.integers[1], 31, &own.registers[1]);
    std::copy_n(given.floats.begin(), 32, &own.registers[Operation::F0]);
    own.pc = given.integers[Registers::Pc] & ~uint64_t(1);
    own.fcsr = given.fcsr;
    own.reserved.reset();
}

void
SystemCalls::call(Thread &thread, uint64_t instructions)
{
    constexpr unsigned A0 = Registers::A0, A7 = A0 + 7;
    self = &thread;
    uint64_t *const x = thread.context.registers.data();
    Arguments a;
    std::copy_n(x + A0, a.size(), a.begin());
    if (x[A7] == Exit) {
        exitThread(a[0] & 0xff);
    } else if (const int64_t result = call(x[A7], a, instructions);
               !thread.wait) {
        x[A0] = result;
        self = &thread;
        common.signals.deliver(*this);
    }
    if (!exitStatus)
        review();
}

/**
 * It runs at 10 ns for each instruction. But those of racing threads differ
 * from run to run, and a time that they print must not. So it then moves only
 * as it is read, and in steps so long that a reading seldom falls near one.
 */
void
SystemCalls::setClock(uint64_t number, uint64_t instructions)
{
    constexpr uint64_t PerInstruction = 10, PerReading = 1000, Step = 1 << 30;
    if (!clockedAt) {
        clock = PerInstruction * instructions;
        if (number == Clone && threads.cores() > 1)
            clockedAt = instructions;
        return;
    }
    const uint64_t passed = (instructions - *clockedAt) / Step * Step;
    *clockedAt += passed;
    const bool reads = number == ClockGettime || number == Gettimeofday ||
                       number == Times || number == Getrusage;
    clock += PerInstruction * passed + PerReading * reads;
}

int64_t
SystemCalls::call(uint64_t number, Arguments a, uint64_t instructions)
{
    setClock(number, instructions);
    try {
        std::optional<int64_t> result;
        if ((result = eventCall(number, a)) ||
            (result = common.call(*this, number, a)) ||
            (result = fileCall(number, a)) ||
            (result = memoryCall(number, a)) ||
            (result = threadCall(number, a)) ||
            (result = processCall(number, a)))
            return *result;
    } catch (const Denied &denied) {
        notice("it was denied " + denied.path +
               ", which is outside its directory");
        return -EACCES;
    } catch (const Errno &error) {
        return -error.number;
    } catch (const BadAddress &) {
        return -EFAULT;
    }
    throw unknownCall(number);
}

void
SystemCalls::die(unsigned signal)
{
    throw Failure("aborted", signal == 6 ? "the program aborted"
                                         : "the program raised signal " +
                                               std::to_string(signal));
}

void
SystemCalls::notice(const std::string &text)
{
    constexpr size_t Most = 16;
    if (noticed.size() < Most && noticed.insert(text).second)
        std::ofstream(guest.notices_path, std::ios::app) << text << '\n';
}

int64_t
SystemCalls::give(uint64_t address, const std::string &bytes, int64_t result)
{
    space.write(address, bytes);
    return result;
}

std::optional<int64_t>
SystemCalls::memoryCall(uint64_t number, const Arguments &a)
{
    constexpr uint64_t Fixed = 0x10, Anonymous = 0x20, MayMove = 1;
    if ((number == Munmap || number == Mremap || number == Mmap) &&
        (a[0] % PageSize || !a[1]))
        return -EINVAL;
    switch (number) {
    case Brk:
        return space.brk(a[0]);
    case Munmap:
        space.unmap(a[0], wholePages(a[1]));
        return 0;
    case Mremap:
        return a[3] & ~MayMove ? -EINVAL
                               : space.mremap(a[0], a[1], a[2], a[3]);
    case Mmap:
        return space.mmap(a[0], a[1], a[3] & Fixed,
                          a[3] & Anonymous
                              ? ""
                              : files.contents(a[4], wholePages(a[1]), a[5]));
    case Mprotect:
    case Msync:
    case Mlock:
    case Munlock:
    case Mlockall:
    case Munlockall:
        return 0;
    default:
        return std::nullopt;
    }
}

int64_t
SystemCalls::probeHardware(const Arguments &a)
{
    constexpr uint64_t Zicond = uint64_t(1) << 35, Zcb = uint64_t(1) << 44;
    // The vendor, design and version; IMA; F, D, C, Zba, Zbb and Zbs; and, as
    // in gem5, slow misaligned accesses.
    constexpr uint64_t Values[] = {0, 0, 0, 1, 0x3b | Zicond | Zcb, 2};
    if (a[1] > 1024 || a[4])
        return -EINVAL;
    for (uint64_t at = a[0]; at != a[0] + 16 * a[1]; at += 16) {
        const uint64_t key = wordAt(space.read(at, 8), 0);
        space.write(at, key < std::size(Values) ? words({key, Values[key]})
                                                : words({~uint64_t(0), 0}));
    }
    return 0;
}

std::optional<int64_t>
SystemCalls::processCall(uint64_t number, const Arguments &a)
{
    switch (number) {
    case ExitGroup:
        exitStatus = a[0] & 0xff;
        return 0;
    case Uname: {
        std::string fields;
        for (std::string field :
             {"Linux", "sim.gem5.org", "5.1.0",
              "#1 Mon Aug 18 11:32:15 EDT 2003", "riscv64"})
            fields += field + std::string(65 - field.size(), 0);
        return give(a[0], fields);
    }
    case Getpid:
    case Getuid:
    case Geteuid:
    case Getgid:
    case Getegid:
        return Id;
    case Getppid:
    case SetRobustList:
        return 0;
    case Hwprobe:
        return probeHardware(a);
    case Rseq:
    case Clone3:
        return -ENOSYS;
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard::builtin
