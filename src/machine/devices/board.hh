#ifndef __MACHINE_DEVICES_BOARD_HH__
#define __MACHINE_DEVICES_BOARD_HH__

#include <array>

#include "machine/devices/counters.hh"
#include "machine/devices/device.hh"
#include "machine/devices/htif.hh"
#include "machine/devices/waiting.hh"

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
    static constexpr uint32_t Ebreak = 0x00100073, Mret = 0x30200073,
                              Wfi = 0x10500073;
    /** The causes of exceptions. */
    enum Cause : uint64_t
    {
        FetchDenied = 1,
        Illegal,
        Breakpoint,
        LoadMisaligned,
        LoadDenied,
        StoreMisaligned,
        StoreDenied,
        UserCall,
        MachineCall = 11
    };

    /** Both outlive this. */
    Board(const Firmware &firmware, Hart &hart);

    /** The memory that takes a load or a store. If null, access() does. */
    const Firmware::Memory *memoryFor(uint64_t address, unsigned size,
                                      bool write) const
    {
        const Firmware::Memory *memory = firmware.memoryAt(address, size);
        return memory && write && (memory->readOnly || htif.holds(address))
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
    /** Whether it is this one's to execute, and not the core's. */
    bool claims(uint64_t pc, uint32_t word);
    void execute(uint64_t pc, uint32_t word);
    /** Whether it is cbo.inval, cbo.clean or cbo.flush. */
    static bool managesLine(uint32_t word)
    {
        return (word & 0x7fff) == 0x200f && word >> 20 < 3;
    }
    /** The cause of its exception, if it is an atomic that is misaligned. */
    std::optional<Cause> misalignment(uint32_t word) const;

    /**
     * An instruction has retired, and no interrupt is taken yet. A host may
     * leave this out, but not for one that `waiting` watches, a CSR or a
     * device; nor once nextInstruction() or nextCycle() is reached.
     */
    void between(std::optional<uint64_t> last_pc);
    uint64_t nextInstruction() const;
    uint64_t nextCycle() const;
    /** The core has taken an exception or an interrupt, with that mcause. */
    void trapped(uint64_t cause, uint64_t pc, uint64_t handler);
    /** It is about to execute an mret. */
    void returning();

    /** Those of some lines of mip that are raised. */
    uint64_t pending(uint64_t lines) const;
    /** The first cycle in which one of them is. That may be past. */
    uint64_t due(uint64_t lines) const;

    /** Nothing, unless the firmware has depended on time. */
    std::map<std::string, double> figures();
    /** At the end of the run. */
    void flush();

    // The rest is for devices, and for the parts below.

    const Device *deviceAt(uint64_t address) const;
    void setSource(unsigned source, bool raised);
    void print(char character) { debugger.print({character}); }
    void notice(const std::string &text) { debugger.notice(text); }
    void end(int status, const std::string &how);
    bool isSemihostingCall(uint64_t pc, uint32_t word);
    /** Returns whether what lay in tohost has ended the run. */
    bool actsOnHtif();
    /** At which `measure` ends the run. */
    uint64_t lastCycle() const;
    /** As in "at pc 0x80000040 in main". */
    std::string at(uint64_t pc) const;
    bool isInFaultHandler() const { return unhandled.has_value(); }
    /** Why it can go no further: a fault that is being handled, or else this.
     */
    Failure stopped(uint64_t pc, const std::string &status,
                    const std::string &message) const;

    const Firmware &firmware;
    Clock clock;
    Activity activity;
    CounterCsrs counters;
    Semihosting debugger;
    Waiting waiting;
    std::optional<int> exitStatus;

  private:
    std::string placeOf(uint64_t address) const;
    void tookException(uint64_t cause, uint64_t pc, uint64_t handler);

    Hart &hart;
    Htif htif;
    std::vector<std::unique_ptr<Device>> devices;
    /** The exception whose handler has not yet returned. */
    std::optional<Failure> unhandled;
    /** How often in a row a handler has returned to the same exception. */
    uint64_t retries = 0, trappedPc = 0, returnedAt = 0;

    /** mie, and since when each of its bits has been set. */
    uint64_t enabled = 0;
    std::array<uint64_t, 12> enabledAt{};
    /** When the interrupt was raised whose handler is about to begin. */
    std::optional<uint64_t> raisedAt;
    bool timeIsUp = false;
};

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_BOARD_HH__
