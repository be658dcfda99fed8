#ifndef __BUILTIN_RISCV_PROGRAM_HH__
#define __BUILTIN_RISCV_PROGRAM_HH__

#include "builtin/common/feed.hh"
#include "builtin/riscv/interpreter.hh"

namespace cryptoguard::builtin
{

class Program;

/** A RISC-V program, for Linux or as firmware. */
struct Guest : Work
{
    Kind kind() const final { return Kind::Code; }
    std::unique_ptr<Feed> makeFeed(FeedContext around) const final;

    /** Put it in the interpreter's memory. All three outlive the result. */
    virtual std::unique_ptr<Program> load(Interpreter &cpu,
                                          Counting &counting) const = 0;
    /** No symbol of its file lies above this address. */
    virtual uint64_t imageEnd() const { return memory_bytes; }

    /** Whether to profile the last machine against the first. */
    bool profiled = false;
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
            cpu.limit = nextStop();
            if (const std::optional<uint32_t> word = run())
                trap(*word);
        } catch (const BadAddress &bad) {
            throw segfault(bad);
        }
    }
    /** It will run no further. */
    virtual void finish() {}

    virtual std::optional<int> exitStatus() const = 0;

  protected:
    static constexpr uint32_t Ecall = 0x73;

    Program(const Guest &guest, Interpreter &cpu, Counting &counting)
        : guest(guest), space(cpu.space), cpu(cpu), counting(counting)
    {}

    /** The count of instructions at which something is next due. */
    virtual uint64_t nextStop()
    {
        if (!guest.max_instructions || counting.full())
            return counting.nextDue();
        checkLength(cpu.instructions, guest.max_instructions);
        return std::min(counting.nextDue(), guest.max_instructions + 1);
    }
    /** Do what the interpreter has left to its caller. */
    virtual void trap(uint32_t word) = 0;
    virtual Failure segfault(const BadAddress &bad) const = 0;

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
