// The system calls on files.

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "builtin/frontend/system_calls.hh"
#include "mem/crypto_guard/guest/call_numbers.hh"

namespace cryptoguard::builtin
{

using namespace calls;

/** gem5 writes the whole buffer, with zeros after the bytes that there are. */
int64_t
SystemCalls::fillBuffer(uint64_t address, uint64_t size,
                        const std::string &bytes)
{
    space.write(address, bytes);
    if (!bytes.empty() && size <= guest.memory_bytes)
        space.write(address + bytes.size(),
                    std::string(size - bytes.size(), 0));
    return bytes.size();
}

int64_t
SystemCalls::vectored(const Arguments &a, bool writing)
{
    if (a[2] > 1024)
        return -EINVAL;
    uint64_t total = 0;
    for (uint64_t i = 0; i < a[2]; i++) {
        const std::string vector = space.read(a[1] + 16 * i, 16);
        const uint64_t address = wordAt(vector, 0), size = wordAt(vector, 1);
        if (writing) {
            total += files.write(a[0], space.read(address, size));
        } else {
            const std::string bytes = files.read(a[0], size);
            total += give(address, bytes, bytes.size());
        }
    }
    return total;
}

int64_t
SystemCalls::readLink(const Arguments &a)
{
    const std::string path = space.readString(a[1]);
    if (path != "/proc/self/exe") {
        files.status(a[0], path);
        return -EINVAL;
    }
    const std::string program = guest.shown_directory + "/" + ProgramFile;
    return fillBuffer(a[2], a[3], program.substr(0, a[3]));
}

std::optional<int64_t>
SystemCalls::fileCall(uint64_t number, const Arguments &a)
{
    constexpr uint64_t Here = Files::CurrentDirectory;
    auto path = [&](unsigned i) { return hostPath(a[i], a[i + 1]); };
    switch (number) {
    case Getcwd: {
        const std::string name = files.current() + '\0';
        return name.size() > a[1] ? -ERANGE : fillBuffer(a[0], a[1], name);
    }
    case Chdir:
        files.enter(space.readString(a[0]));
        return 0;
    case Getdents: {
        const std::string listing = files.list(a[0], uint32_t(a[2]));
        return fillBuffer(a[1], uint32_t(a[2]), listing);
    }
    case Truncate:
        return succeeded(truncate(hostPath(int(Here), a[0]).c_str(), a[1]));
    case Dup:
        return files.duplicate(a[0], 0, false);
    case Ioctl:
        return -ENOTTY;
    case Mkdirat:
        files.makeDirectory(a[0], space.readString(a[1]));
        return 0;
    case Unlinkat:
        return succeeded(a[2] ? rmdir(path(0).c_str())
                              : unlink(path(0).c_str()));
    case Renameat:
        return succeeded(std::rename(path(0).c_str(), path(2).c_str()));
    case Ftruncate:
        return succeeded(ftruncate(files.host(a[0]), a[1]));
    case Faccessat:
    case Faccessat2:
        files.status(a[0], space.readString(a[1]));
        return 0;
    case Openat:
        return files.open(a[0], space.readString(a[1]), a[2]);
    case Close:
        files.close(a[0]);
        return 0;
    case Lseek:
        return files.seek(a[0], a[1], a[2]);
    case Read:
        return fillBuffer(a[1], a[2], files.read(a[0], a[2]));
    case Write:
        return files.write(a[0], space.read(a[1], a[2]));
    case Readv:
    case Writev:
        return vectored(a, number == Writev);
    case Pread:
        return int64_t(a[3]) < 0
                   ? -EINVAL
                   : fillBuffer(a[1], a[2], files.read(a[0], a[2], a[3]));
    case Pwrite:
        return int64_t(a[3]) < 0
                   ? -EINVAL
                   : int64_t(files.write(a[0], space.read(a[1], a[2]), a[3]));
    case Readlinkat:
        return readLink(a);
    case Fstatat:
        return give(a[2], files.status(a[0], space.readString(a[1])));
    case Fstat:
        return give(a[1], files.status(a[0]));
    case Open:
        return fileCall(Openat, {Here, a[0], a[1]});
    case Unlink:
        return fileCall(Unlinkat, {Here, a[0]});
    case Mkdir:
        return fileCall(Mkdirat, {Here, a[0]});
    case calls::Access:
        return fileCall(Faccessat, {Here, a[0]});
    case Stat:
    case Lstat:
        return fileCall(Fstatat, {Here, a[0], a[1]});
    default:
        return std::nullopt;
    }
}

} // namespace cryptoguard::builtin
