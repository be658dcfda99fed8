#ifndef __MACHINE_DEVICES_BOARD_HH__
#define __MACHINE_DEVICES_BOARD_HH__

#include <array>

#include "machine/devices/device.hh"
#include "machine/devices/semihosting.hh"

namespace cryptoguard
{

/**
 * All that firmware meets beside its core and its memories: the devices, the
 * clock, the debugger and the ways to end. Both hosts ask this, so they agree.
 *
 * Any call may throw Failure.
 */
class Board
{
  public:
    /** Instructions, and the causes of exceptions. */
    static constexpr uint32_t Ebreak = 0x00100073, Mret = 0x30200073;
    static constexpr uint64_t Illegal = 2, Breakpoint = 3, Ecall = 11;

    /** Both outlive this. */
    Board(const Firmware &firmware, Hart &hart);

    /** The memory that takes a load or a store. If null, access() does. */
    const Firmware::Memory *memoryFor(uint64_t address, unsigned size,
                                      bool write) const
    {
        const Firmware::Memory *memory = firmware.memoryAt(address, size);
        return memory && write &&
                       (memory->readOnly || address == firmware.tohost)
                   ? nullptr
                   : memory;
    }
    /** It takes one cycle. Returns what a load reads, from its first byte. */
    uint64_t access(uint64_t pc, uint64_t address, unsigned size,
                    std::optional<uint64_t> stored);
    Failure cannotFetch(uint64_t address, uint64_t last_pc) const;
    Failure cannotSwap(uint64_t address, uint64_t pc) const;

    /** Zero, which is no instruction, if no memory holds it. */
    uint32_t instructionAt(uint64_t pc);
    /** Returns false, and does nothing, if it is the core's to execute. */
    bool execute(uint64_t pc, uint32_t word);
    /** Whether it closes a loop that does nothing. If so, call idle(). */
    bool isIdleJump(uint64_t pc, uint32_t word);
    void idle(uint64_t pc);

    /** The core has taken an exception, which is no interrupt. */
    void trapped(uint64_t cause, uint64_t pc, uint64_t handler);

    /** Show watch() each instruction once so many have retired. */
    uint64_t watchFrom() const { return nextWatch; }
    /** Stops firmware that goes round a loop in which nothing changes. */
    void watch(uint64_t pc);

    /** As a Device's, of all of them. Ask again after each call above. */
    uint64_t pending() const;
    uint64_t due(uint64_t lines) const;

    void print(char character) { debugger.print({character}); }
    void end(int status, const std::string &how);
    void flush() { debugger.flush(); }

    const Firmware &firmware;
    Clock clock;
    std::optional<int> exitStatus;

  private:
    /** The pc, and then x1 to x31. */
    using State = std::array<uint64_t, 32>;

    void storeToHost(uint64_t value);
    bool executeCsr(uint32_t word);
    bool canWake() const;
    void wait(uint64_t pc, bool can_go_on, const std::string &how);
    std::string placeOf(uint64_t address) const;

    Hart &hart;
    Semihosting debugger;
    std::vector<std::unique_ptr<Device>> devices;
    /** What writes to mcycle and minstret have added. */
    std::array<uint64_t, 2> counterOffsets{};
    /** The exception whose handler has not yet returned. */
    std::optional<Failure> unhandled;
    /** How often in a row a handler has returned to the same exception. */
    uint64_t retries = 0, trappedPc = 0, returnedAt = 0;

    uint64_t nextWatch;
    std::optional<State> watched;
    std::optional<uint64_t> polled;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_BOARD_HH__
