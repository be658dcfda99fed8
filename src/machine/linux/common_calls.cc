#include "machine/linux/common_calls.hh"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "machine/linux/call_numbers.hh"

namespace cryptoguard
{

namespace
{

struct FixedAnswer
{
    int64_t result;
    /** Null if a program with one thread could not tell it from Linux's. */
    const char *notice = nullptr;
};

constexpr char NoOwner[] = "a file's owner was not changed";

/** For a call that fails here, the C libraries have another way. */
const std::map<uint64_t, FixedAnswer> FixedAnswers = {
    {54, {0, NoOwner}},
    {55, {0, NoOwner}},
    {81, {0}}, // sync
    {82, {0}}, // fsync
    {83, {0}}, // fdatasync
    {88, {0, "a file's times were not changed"}},
    {120, {0}}, // sched_getscheduler
    {122, {0, "sched_setaffinity moved no thread"}},
    {140, {0, "setpriority changed no priority"}},
    {141, {20}},  // getpriority
    {155, {100}}, // getpgid
    {156, {100}}, // getsid
    {223, {0}},   // fadvise64
    {259, {0}},   // riscv_flush_icache
    {283, {-ENOSYS, "membarrier was refused"}},
    {285, {-ENOSYS, "copy_file_range was refused"}},
    {291, {-ENOSYS, "statx was refused"}},
};

} // anonymous namespace

int64_t
CommonCalls::limit(Caller &caller, uint64_t resource, uint64_t from,
                   uint64_t into)
{
    constexpr uint64_t Stack = 3, Files = 7, Resources = 16;
    if (resource >= Resources)
        return -EINVAL;
    const uint64_t id = caller.processId(),
                   structure = KeptWords::Limits + resource,
                   hard = resource == Files ? MostDescriptors : ~uint64_t(0);
    const std::string old =
        words({kept.get(id, structure, 0, resource == Stack ? 8 << 20 : hard),
               kept.get(id, structure, 1, hard)});
    if (from) {
        caller.notice("a limit that it set was not enforced");
        const std::string given = caller.read(from, 16);
        for (unsigned i : {0, 1})
            kept.at(id, structure, i) = wordAt(given, i);
    }
    if (into)
        caller.write(into, old);
    return 0;
}

std::string
CommonCalls::randomBytes(Caller &caller, uint64_t size)
{
    std::mt19937_64 random(
        kept.at(caller.processId(), KeptWords::RandomSeed)++);
    std::vector<uint64_t> values((size + 7) / 8);
    for (uint64_t &value : values)
        value = random();
    return words(values).substr(0, size);
}

void
CommonCalls::bequeath(const Caller &caller, const Caller &heir)
{
    const bool is_thread = heir.processId() == caller.processId();
    kept.copy(caller.threadId(), heir.threadId(), KeptWords::Blocked,
              is_thread ? KeptWords::SignalStack : KeptWords::End);
    if (is_thread)
        return;
    kept.copy(caller.processId(), heir.processId(), KeptWords::Limits,
              KeptWords::RandomSeed);
    kept.at(heir.processId(), KeptWords::RandomSeed) = heir.processId() << 40;
}

std::optional<int64_t>
CommonCalls::memoryCall(Caller &caller, uint64_t number, Arguments &a)
{
    constexpr uint64_t Page = 4096, Farthest = uint64_t(1) << 63;
    const uint64_t length = (a[1] + Page - 1) / Page * Page;
    if (number == calls::Madvise) {
        constexpr uint32_t DontNeed = 4;
        if (a[0] % Page || a[0] >= Farthest || a[1] > Farthest - a[0])
            return -EINVAL;
        if (uint32_t(a[2]) != DontNeed)
            return 0;
        // Shared pages keep their bytes, and gem5 cannot tell which they are.
        if (kept.get(caller.processId(), KeptWords::SharesMemory) ||
            !caller.renew(a[0], length))
            caller.notice("MADV_DONTNEED left its pages as they were");
        return 0;
    }
    if (number != calls::Mmap)
        return std::nullopt;

    constexpr uint64_t Writable = 2, Shared = 1, Private = 2, Fixed = 0x10,
                       Anonymous = 0x20, HugePages = 0x40000;
    if (!(a[3] & (Shared | Private)) || a[3] & HugePages || a[5] % Page)
        return -EINVAL;
    // A place that is not fixed is only a hint.
    if (!(a[3] & Fixed))
        a[0] -= a[0] % Page;
    if (!(a[3] & Fixed) && a[0] && !caller.isFree(a[0], length))
        a[0] = 0;
    const int host = caller.hostDescriptor(a[4]);
    if (!(a[3] & Anonymous) && isDevice(host, "/dev/zero"))
        a[3] |= Anonymous;
    if (a[2] & Writable && a[3] & Shared) {
        kept.at(caller.processId(), KeptWords::SharesMemory) = true;
        if (!(a[3] & Anonymous))
            caller.notice("stores to a shared mapping did not reach its file");
    }
    // gem5 aborts on a mapping with no byte of its file.
    struct stat file;
    if (!fstat(host, &file) && S_ISREG(file.st_mode) &&
        a[5] >= uint64_t(file.st_size))
        a[3] |= Anonymous;
    return std::nullopt;
}

std::optional<int64_t>
CommonCalls::processCall(Caller &caller, uint64_t number, const Arguments &a)
{
    if (const auto fixed = FixedAnswers.find(number);
        fixed != FixedAnswers.end()) {
        if (fixed->second.notice)
            caller.notice(fixed->second.notice);
        return fixed->second.result;
    }
    switch (number) {
    case calls::Prctl: {
        // Runtimes name their threads and their mappings, for debuggers.
        constexpr uint64_t NamesThread = 15, NamesMapping = 0x53564d41;
        if (a[0] == NamesThread || a[0] == NamesMapping)
            return 0;
        caller.notice("prctl was refused");
        return -EINVAL;
    }
    case calls::Getrlimit:
        return limit(caller, uint32_t(a[0]), 0, a[1]);
    case calls::Setrlimit:
        return limit(caller, uint32_t(a[0]), a[1], 0);
    case calls::Prlimit:
        return limit(caller, uint32_t(a[1]), a[2], a[3]);
    case calls::Sysinfo: {
        // All of it is free, as what others hold would vary with the timing.
        const uint64_t memory = caller.memoryBytes();
        caller.write(a[0], words({Epoch, 0, 0, 0, memory, memory, 0, 0, 0, 0,
                                  1, 0, 0, 1}));
        return 0;
    }
    case calls::Getrandom: {
        const uint64_t size = std::min<uint64_t>(a[1], 1 << 25);
        caller.write(a[0], randomBytes(caller, size));
        return size;
    }
    default:
        return std::nullopt;
    }
}

std::optional<int64_t>
CommonCalls::call(Caller &caller, uint64_t &number, Arguments &a)
{
    try {
        std::optional<int64_t> result;
        if ((result = fileCall(caller, number, a)) ||
            (result = clockCall(caller, number, a)) ||
            (result = waitingCall(caller, number, a)) ||
            (result = signals.call(caller, number, a)) ||
            (result = memoryCall(caller, number, a)))
            return result;
        return processCall(caller, number, a);
    } catch (const Errno &error) {
        return -error.number;
    }
}

} // namespace cryptoguard
