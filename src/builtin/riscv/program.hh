#ifndef __BUILTIN_RISCV_PROGRAM_HH__
#define __BUILTIN_RISCV_PROGRAM_HH__

#include "builtin/common/feed.hh"
#include "builtin/riscv/interpreter.hh"

namespace cryptoguard::builtin
{

class Program;

/** What firmware needs of the host that times its core. */
class Timekeeper
{
  public:
    virtual ~Timekeeper() = default;

    /** The cycle. It means nothing, unless dependOnTime() would return. */
    virtual uint64_t now() = 0;
    /** @throws Failure if there are several machines. */
    virtual void dependOnTime() = 0;
    virtual void pause(uint64_t cycles) = 0;
    /**
     * End the next run after the first instruction that reaches a cycle, or
     * sooner. With no miss, none takes more than `longest`.
     */
    virtual void stopBy(uint64_t cycle, uint64_t longest) = 0;
    /** Write a line back if it is dirty. */
    virtual void clean(Address physical, bool invalidates) = 0;
};

/** A RISC-V program, for Linux or as firmware. */
struct Guest : Work
{
    Kind kind() const final { return Kind::Code; }
    std::unique_ptr<Feed> makeFeed(FeedContext around) const override;

    /**
     * Put it in the interpreter's memory. All of these outlive the result, and
     * only firmware needs the last.
     */
    virtual std::unique_ptr<Program> load(Interpreter &cpu, Counting &counting,
                                          Timekeeper *time) const = 0;

    /** It loops only after this status. */
    int expected_exit = 0;
    /** Whether its code holds a marker that will open a region. */
    bool has_markers = false;
};

/** Whatever happens between a guest's instructions. */
class Program
{
  public:
    virtual ~Program() = default;

    /**
     * Call run(), which runs the interpreter up to the next trap or to the
     * next time that something is due, and then take that trap.
     *
     * @throws Failure
     */
    template <typename Run>
    void advance(Run run)
    {
        try {
            setLimit();
            if (const std::optional<uint32_t> word = run())
                trap(*word);
            else
                paused();
        } catch (const BadAddress &bad) {
            fault(bad);
        }
    }
    /** As a Region's effects. */
    virtual void startCounting() {}
    virtual void keepCounts() {}
    /** Its own, beside those of its machines. */
    virtual Figures figures() { return {}; }
    /** It will run no further. */
    virtual void finish() {}

    virtual std::optional<int> exitStatus() const = 0;

  protected:
    static constexpr uint32_t Ecall = 0x73;

    Program(const Guest &guest, Interpreter &cpu, Counting &counting)
        : guest(guest), space(cpu.space), cpu(cpu), counting(counting)
    {}

    virtual void setLimit() { cpu.limit = nextStop(); }
    /** The count of instructions at which something is next due. */
    uint64_t nextStop()
    {
        if (!guest.max_instructions || counting.full())
            return counting.nextDue();
        checkLength(cpu.instructions, guest.max_instructions);
        return std::min(counting.nextDue(), guest.max_instructions + 1);
    }
    /** Do what the interpreter has left to its caller. */
    virtual void trap(uint32_t word) = 0;
    /** The interpreter has stopped between two instructions. */
    virtual void paused() {}
    virtual void fault(const BadAddress &bad) = 0;

    /** Returns false for any other, and for those that only gem5 can do. */
    bool executePseudoInstruction(uint32_t word, std::optional<int> &exit)
    {
        constexpr unsigned Nanoseconds = 0x07, Exit = 0x21, Fail = 0x22,
                           Checkpoint = 0x43, SwitchCpu = 0x52;
        const unsigned function = word >> 25;
        if ((word & 0x7f) != 0x7b)
            return false;
        if (function == Exit || function == Fail)
            exit = function == Fail ? cpu.registers[Hart::A1] : 0;
        else if (!counting.mark(function, cpu.instructions) &&
                 function != Nanoseconds && function != Checkpoint &&
                 function != SwitchCpu)
            return false;
        cpu.registers[Hart::A0] =
            function == Nanoseconds ? 10 * cpu.instructions : 0;
        return true;
    }

    const Guest &guest;
    AddressSpace &space;
    Interpreter &cpu;
    Counting &counting;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_PROGRAM_HH__
