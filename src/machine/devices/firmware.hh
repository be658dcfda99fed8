#ifndef __MACHINE_DEVICES_FIRMWARE_HH__
#define __MACHINE_DEVICES_FIRMWARE_HH__

#include <optional>
#include <string>
#include <vector>

#include "machine/failure.hh"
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

        bool isOnChip() const { return readCycles; }
    };

    struct Device
    {
        /** One of deviceKinds(). */
        std::string kind;
        Extent extent;
        /** What a register with no meaning of its own reads as. */
        uint64_t reads;
    };

    unsigned bits;
    uint64_t entry;
    /** What a programmer would flash, by address. */
    std::vector<std::pair<uint64_t, std::string>> image;
    /** The word with which a test made for Spike ends. */
    std::optional<uint64_t> tohost;

    std::vector<Memory> memories;
    std::vector<Device> devices;
    uint64_t coreHertz, timerHertz;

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

/** An instruction that reads a CSR, and may write it. */
struct CsrAccess
{
    explicit CsrAccess(uint32_t word)
        : number(word >> 20), function(word >> 12 & 3),
          writes(function == 1 || word >> 15 & 31)
    {}

    uint64_t written(uint64_t old, uint64_t given) const
    {
        return function == 1   ? given
               : function == 2 ? old | given
                               : old & ~given;
    }

    const unsigned number, function;
    const bool writes;
};

/** What a host shows of the core that runs the firmware. */
class Hart
{
  public:
    static constexpr unsigned A0 = 10, A1 = 11, A7 = 17;
    /** The bits of mip and of mie. */
    static constexpr uint64_t SoftwareInterrupt = 1 << 3,
                              TimerInterrupt = 1 << 7;

    virtual ~Hart() = default;

    virtual uint64_t reg(unsigned number) const = 0;
    virtual void setReg(unsigned number, uint64_t value) = 0;
    /** These take no time. One memory holds all the bytes. */
    virtual std::string read(uint64_t address, uint64_t size) = 0;
    virtual void write(uint64_t address, const std::string &bytes) = 0;

    /** How many instructions came before the one in hand. */
    virtual uint64_t retired() const = 0;
    /** mie, and the MIE bit of mstatus. */
    virtual uint64_t enabledInterrupts() const = 0;
    virtual bool takesInterrupts() const = 0;

    uint64_t number(uint64_t address, unsigned size)
    {
        uint64_t value = 0;
        read(address, size).copy(reinterpret_cast<char *>(&value), size);
        return value;
    }
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_FIRMWARE_HH__
