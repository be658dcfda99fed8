// The system calls on files.

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "builtin/process/system_calls.hh"
#include "machine/linux/call_numbers.hh"

namespace cryptoguard::builtin
{

using namespace calls;

int64_t
SystemCalls::writeVectors(const Arguments &a)
{
    if (a[2] > 1024)
        return -EINVAL;
    uint64_t total = 0;
    for (uint64_t i = 0; i < a[2]; i++) {
        const std::string vector = space.read(a[1] + 16 * i, 16);
        total += files.write(a[0],
                             space.read(wordAt(vector, 0), wordAt(vector, 1)));
    }
    return total;
}

std::optional<int64_t>
SystemCalls::fileCall(uint64_t number, const Arguments &a)
{
    auto path = [&](unsigned i) { return hostPath(a[i], a[i + 1]); };
    switch (number) {
    case Chdir:
        files.enter(space.readString(a[0]));
        return 0;
    case Getdents: {
        std::string listing = files.list(a[0], uint32_t(a[2]));
        const int64_t size = listing.size();
        // gem5 writes the whole buffer, which gives its pages their frames.
        listing.resize(std::min<uint64_t>(uint32_t(a[2]), guest.memory_bytes));
        return give(a[1], listing, size);
    }
    case Truncate:
        return succeeded(
            truncate(hostPath(Files::CurrentDirectory, a[0]).c_str(), a[1]));
    case Dup:
        return files.duplicate(a[0], 0, false);
    case Ioctl:
        return -ENOTTY;
    case Mkdirat:
        files.makeDirectory(a[0], space.readString(a[1]), a[2]);
        return 0;
    case Unlinkat:
        return succeeded(a[2] ? rmdir(path(0).c_str())
                              : unlink(path(0).c_str()));
    case Renameat:
        return succeeded(std::rename(path(0).c_str(), path(2).c_str()));
    case Ftruncate:
        return succeeded(ftruncate(files.host(a[0]), a[1]));
    case Faccessat:
        files.checkAccess(a[0], space.readString(a[1]), a[2]);
        return 0;
    case Openat:
        return files.open(a[0], space.readString(a[1]), a[2], a[3]);
    case Close:
        files.close(a[0]);
        return 0;
    case Lseek:
        return files.seek(a[0], a[1], a[2]);
    case Write:
        return files.write(a[0], space.read(a[1], a[2]));
    case Writev:
        return writeVectors(a);
    case Pwrite:
        return int64_t(a[3]) < 0
                   ? -EINVAL
                   : int64_t(files.write(a[0], space.read(a[1], a[2]), a[3]));
    case Fstatat:
        return give(a[2], files.status(a[0], space.readString(a[1])));
    case Fstat:
        return give(a[1], files.status(a[0]));
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard::builtin
