#ifndef __MACHINE_DEVICES_FIRMWARE_HH__
#define __MACHINE_DEVICES_FIRMWARE_HH__

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "machine/failure.hh"
#include "machine/riscv/operation.hh"
#include "mem/crypto_guard/core/units.hh"

namespace cryptoguard
{

/** A bare-metal program, and the chip that it runs on. */
struct Firmware
{
    struct Memory
    {
        std::string name;
        Extent extent;
        bool readOnly;
        /** Of an access. They are zero off chip, where the caches decide. */
        uint64_t readCycles, writeCycles;
        /** Where its first byte lies. A second window has another address. */
        uint64_t physical;

        bool isOnChip() const { return readCycles; }
        uint64_t physicalOf(uint64_t address) const
        {
            return physical + address - extent.address.value;
        }
    };

    struct Device
    {
        /** One of deviceKinds(). */
        std::string kind;
        Extent extent;
        /** If set, every register with no meaning of its own reads so. */
        std::optional<uint64_t> reads;
    };

    struct Function
    {
        /** What its name, or a setting, says of it. */
        enum Role
        {
            Plain,
            Main,
            /** It is given an exit status. */
            Exits,
            /** A halt in it is a good end, or a failure. */
            Ends,
            Fails,
            Idles
        };

        std::string name;
        Extent extent;
        Role role;
    };

    unsigned bits;
    bool hasZcmp = false;
    uint64_t entry;
    /** What a programmer would flash, by address. */
    std::vector<std::pair<uint64_t, std::string>> image;
    /** The words through which a program for Spike talks to its host. */
    std::optional<uint64_t> tohost, fromhost;
    /** In the order of their addresses. */
    std::vector<Function> functions;
    /** Memory that the image leaves free. */
    Extent heap;

    std::vector<Memory> memories;
    std::vector<Device> devices;
    uint64_t coreHertz, timerHertz;
    /** For how many cycles to run, if that is not zero. */
    uint64_t measureCycles = 0;

    std::string commandLine, directory;
    std::string stdinPath, stdoutPath, stderrPath;
    /** These get a line for each thing to know, and one on how it ended. */
    std::string noticesPath, endingPath;

    /** Null unless one memory holds all the bytes. */
    const Memory *memoryAt(uint64_t address, uint64_t size = 1) const
    {
        for (const Memory &memory : memories) {
            if (memory.extent.contains(Address(address)) &&
                size <= memory.extent.end().value - address)
                return &memory;
        }
        return nullptr;
    }

    /** Null if no symbol covers it. */
    const Function *functionAt(uint64_t pc) const
    {
        const auto after = std::partition_point(
            functions.begin(), functions.end(), [pc](const Function &each) {
                return each.extent.address.value <= pc;
            });
        return after != functions.begin() &&
                       after[-1].extent.contains(Address(pc))
                   ? &after[-1]
                   : nullptr;
    }

    /** An instruction's parts. Only Zcmp's have several. */
    std::vector<riscv::Operation> decode(uint32_t word) const
    {
        if (hasZcmp && riscv::isInZcmp(word))
            return riscv::decodeZcmp(word, bits);
        return {bits == 32 ? riscv::decodeRv32(word) : riscv::decode(word)};
    }

    /** A register's value as an address. */
    uint64_t narrowed(uint64_t value) const
    {
        return bits == 32 ? uint32_t(value) : value;
    }
    /** A value as a register holds it: on RV32, with its sign extended. */
    uint64_t widened(uint64_t value) const
    {
        return bits == 32 ? int32_t(value) : int64_t(value);
    }
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_FIRMWARE_HH__
