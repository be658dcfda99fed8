#include "machine/devices/semihosting.hh"

#include <cerrno>
#include <filesystem>
#include <fstream>

namespace cryptoguard
{

namespace
{

enum Call : uint64_t
{
    Open = 0x01,
    Close,
    WriteCharacter,
    WriteText,
    WriteBytes,
    ReadBytes,
    ReadCharacter,
    IsError,
    IsTerminal,
    Seek,
    Length = 0x0c,
    TemporaryName,
    Remove,
    Rename,
    Centiseconds,
    Seconds,
    LastError = 0x13,
    CommandLine = 0x15,
    HeapInfo,
    Exit = 0x18,
    ExitWithStatus = 0x20,
    Elapsed = 0x30,
    TickFrequency
};

constexpr uint64_t ApplicationExit = 0x20026, Microseconds = 1000000;
/** Every run starts at the same date: the first second of 2020. */
constexpr uint64_t FirstSecond = 1577836800;
constexpr size_t MostFiles = 256, MostNotices = 8;
/** It can exit with a status, and has a standard error. */
char features[] = "SHFB\3";

} // anonymous namespace

Semihosting::File
Semihosting::opened(std::FILE *file)
{
    return file ? File(file, std::fclose) : nullptr;
}

Semihosting::Semihosting(const Firmware &firmware, Hart &hart, Clock &clock)
    : firmware(firmware), hart(hart), clock(clock),
      input(opened(std::fopen(firmware.stdinPath.c_str(), "rb"))),
      output(opened(std::fopen(firmware.stdoutPath.c_str(), "ab"))),
      errors(opened(std::fopen(firmware.stderrPath.c_str(), "ab")))
{
    if (!input || !output || !errors)
        throw Failure("error", "cannot open the firmware's streams");
}

void
Semihosting::print(const std::string &text, bool as_error)
{
    std::fwrite(text.data(), 1, text.size(),
                (as_error ? errors : output).get());
}

void
Semihosting::notice(const std::string &text)
{
    if (noticed.size() < MostNotices && noticed.insert(text).second)
        std::ofstream(firmware.noticesPath, std::ios::app) << text << '\n';
}

void
Semihosting::flush()
{
    for (const auto &entry : files)
        std::fflush(entry.second.get());
    for (const File &file : {output, errors}) {
        if (std::fflush(file.get()) || std::ferror(file.get()))
            throw Failure("error", "cannot write the firmware's output");
    }
}

std::string
Semihosting::read(uint64_t address, uint64_t size)
{
    if (size && !firmware.memoryAt(address, size)) {
        throw Failure("segfault", "a semihosting call points at " +
                                      hex(address) +
                                      ", where no memory holds its " +
                                      std::to_string(size) + " byte(s)");
    }
    return hart.read(address, size);
}

void
Semihosting::write(uint64_t address, const std::string &bytes)
{
    const Firmware::Memory *memory = firmware.memoryAt(address, bytes.size());
    if (!bytes.empty() && (!memory || memory->readOnly)) {
        throw Failure("segfault", "a semihosting call has its buffer at " +
                                      hex(address) +
                                      ", which cannot be written");
    }
    hart.write(address, bytes);
}

uint64_t
Semihosting::argument(unsigned index)
{
    const unsigned size = firmware.bits / 8;
    uint64_t value = 0;
    read(firmware.narrowed(hart.reg(Hart::A1)) + index * size, size)
        .copy(reinterpret_cast<char *>(&value), size);
    return value;
}

std::string
Semihosting::bytesOf(uint64_t value) const
{
    return {reinterpret_cast<const char *>(&value), firmware.bits / 8};
}

int64_t
Semihosting::failed(int number)
{
    lastError = number;
    return -1;
}

std::string
Semihosting::pathOf(const std::string &name)
{
    const std::filesystem::path path =
        std::filesystem::path(name.c_str()).lexically_normal();
    if (path.is_relative() && !path.empty() && *path.begin() != "..")
        return firmware.directory / path;
    notice("it was refused a file outside its directory");
    return "";
}

int64_t
Semihosting::open(const std::string &name, uint64_t mode)
{
    static const char *const Modes[] = {"r", "r+", "w", "w+", "a", "a+"};
    if (mode / 2 >= std::size(Modes))
        return failed(EINVAL);
    if (files.size() == MostFiles)
        return failed(EMFILE);
    File file;
    if (name == ":tt")
        file = mode < 4 ? input : mode < 8 ? output : errors;
    else if (name == ":semihosting-features")
        file = opened(fmemopen(features, sizeof features - 1, "r"));
    else
        file = opened(std::fopen(pathOf(name).c_str(), Modes[mode / 2]));
    if (!file)
        return failed(errno);
    uint64_t handle = 1;
    while (!files.emplace(handle, file).second)
        handle++;
    return handle;
}

int64_t
Semihosting::rename(const std::string &from, const std::string &to)
{
    return std::rename(pathOf(from).c_str(), pathOf(to).c_str())
               ? failed(errno)
               : 0;
}

std::optional<std::pair<int64_t, std::optional<uint64_t>>>
Semihosting::time(uint64_t operation) const
{
    switch (operation) {
    case Centiseconds:
        return {{int64_t(clock.elapsed(100)), {}}};
    case Seconds:
        return {{int64_t(FirstSecond + clock.elapsed(1)), {}}};
    case Elapsed:
        return {{0, clock.elapsed(Microseconds)}};
    case TickFrequency:
        return {{Microseconds, {}}};
    default:
        return std::nullopt;
    }
}

/** Reading and writing return how many bytes they left undone. */
int64_t
Semihosting::answerForFile(uint64_t operation, const File &file)
{
    std::FILE *const stream = file.get();
    const bool is_terminal = file == input || file == output || file == errors;
    // C wants this between reading and writing.
    if (!is_terminal)
        std::fseek(stream, 0, SEEK_CUR);
    switch (operation) {
    case Close:
        files.erase(argument(0));
        return 0;
    case WriteBytes: {
        const std::string bytes = read(argument(1), argument(2));
        return bytes.size() -
               std::fwrite(bytes.data(), 1, bytes.size(), stream);
    }
    case ReadBytes: {
        std::string bytes = read(argument(1), argument(2));
        const uint64_t wanted = bytes.size();
        bytes.resize(std::fread(bytes.data(), 1, wanted, stream));
        write(argument(1), bytes);
        return wanted - bytes.size();
    }
    case IsTerminal:
        return is_terminal;
    case Seek:
        if (is_terminal)
            return failed(ESPIPE);
        return std::fseek(stream, argument(1), SEEK_SET) ? failed(errno) : 0;
    default: {
        if (is_terminal)
            return 0;
        const long place = std::ftell(stream);
        std::fseek(stream, 0, SEEK_END);
        const long length = std::ftell(stream);
        std::fseek(stream, place, SEEK_SET);
        return length;
    }
    }
}

int64_t
Semihosting::answer(uint64_t operation)
{
    const uint64_t block = firmware.narrowed(hart.reg(Hart::A1));
    if (const auto told = time(operation)) {
        if (operation != TickFrequency)
            clock.look();
        if (const std::optional<uint64_t> ticks = told->second)
            write(block,
                  {reinterpret_cast<const char *>(&*ticks), sizeof *ticks});
        return told->first;
    }
    switch (operation) {
    case Open:
        return open(read(argument(0), argument(2)), argument(1));
    case Close:
    case WriteBytes:
    case ReadBytes:
    case IsTerminal:
    case Seek:
    case Length: {
        const auto found = files.find(argument(0));
        return found == files.end()
                   ? failed(EBADF)
                   : answerForFile(operation, File(found->second));
    }
    case WriteCharacter:
        print(read(block, 1));
        return 0;
    case WriteText:
        for (uint64_t at = block; read(at, 1)[0]; at++)
            print(read(at, 1));
        return 0;
    case ReadCharacter:
        return std::fgetc(input.get());
    case IsError:
        return int64_t(firmware.widened(argument(0))) < 0;
    case Remove:
        return std::remove(pathOf(read(argument(0), argument(1))).c_str())
                   ? failed(errno)
                   : 0;
    case Rename:
        return rename(read(argument(0), argument(1)),
                      read(argument(2), argument(3)));
    case TemporaryName: {
        const std::string name = "tmp" + std::to_string(argument(1) & 0xff);
        if (name.size() >= argument(2))
            return failed(ERANGE);
        write(argument(0), name + '\0');
        return 0;
    }
    case LastError:
        return lastError;
    case CommandLine:
        if (firmware.commandLine.size() >= argument(1))
            return failed(E2BIG);
        write(argument(0), firmware.commandLine + '\0');
        write(block + firmware.bits / 8, bytesOf(firmware.commandLine.size()));
        return 0;
    case HeapInfo: {
        // Some C libraries give the block itself, and not a pointer to it.
        if (!firmware.memoryAt(argument(0)))
            return failed(EFAULT);
        // The heap grows up, and the stack down, in the same room.
        const std::string low = bytesOf(firmware.heap.address.value),
                          high = bytesOf(firmware.heap.end().value);
        write(argument(0), low + high + high + low);
        return 0;
    }
    default:
        notice("semihosting call " + hex(operation) +
               " is not known, and failed");
        return failed(ENOSYS);
    }
}

std::optional<int>
Semihosting::call()
{
    const uint64_t operation = firmware.narrowed(hart.reg(Hart::A0));
    if (operation == Exit && firmware.bits == 32)
        return firmware.narrowed(hart.reg(Hart::A1)) != ApplicationExit;
    if (operation == Exit || operation == ExitWithStatus)
        return argument(0) == ApplicationExit ? argument(1) : 1;
    hart.setReg(Hart::A0, firmware.widened(answer(operation)));
    return std::nullopt;
}

} // namespace cryptoguard
