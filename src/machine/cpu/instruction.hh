#ifndef __MACHINE_CPU_INSTRUCTION_HH__
#define __MACHINE_CPU_INSTRUCTION_HH__

#include <array>
#include <cstdint>

namespace cryptoguard
{

/** What a core tells its host once everything before it has retired. */
enum class Mark : uint8_t
{
    /** Counting starts again, and what was counted is kept. */
    Begin,
    End,
    /** Nothing more will be counted. */
    Done,
    /** The part of a sampled run's window that is measured. */
    Open,
    Close
};

/** All that a core's timing needs to know of an instruction. */
struct Instruction
{
    enum Kind : uint8_t
    {
        Integer,
        Multiply,
        Divide,
        FloatAdd,
        FloatMultiply,
        FloatFused,
        FloatOther,
        FloatDivide,
        FloatRoot,
        Load,
        Store,
        /** The first touch of a page. The instruction then comes again. */
        Fault,
        /** Its address is a Mark. Its `pc` may count those before it. */
        Marker,
        /**
         * It runs alone, as a system call does. If it is awaited, it takes as
         * many cycles as its address says, and the source is asked for no more
         * until the host's clock has got there.
         */
        Serial,
        // The rest are no instructions, and take no place in a window.
        /** What follows lies in another line of code. */
        Fetch,
        /** Its address is a number of cycles in which nothing starts. */
        Pause,
        /** Its `pc` is the number of bytes that it writes. */
        WriteBack
    };

    enum Flag : uint8_t
    {
        /** The next is not the one that follows it in memory. */
        Taken = 1,
        Mispredicted = 2,
        /** It lies in two aligned words. */
        Straddles = 4,
        /** It is a further part of an instruction, and needs no fetch. */
        Part = 8,
        /** A load or store whose trace says that it hits. */
        Hits = 16,
        /** Its fill displaces the dirty line whose address is in `pc`. */
        Evicts = 32,
        /** The core waits for this write-back, or this Serial. */
        Awaited = 64,
        /** A store that starts once it is the oldest, and gives a value. */
        Atomic = 128
    };

    /** Register 0 is always ready, and nothing reads this one. */
    static constexpr uint8_t Unused = 255;

    Kind kind = Integer;
    uint8_t flags = 0;
    /** Of a load or store, which lies in one line. Zero if it is not known. */
    uint8_t size = 0;
    std::array<uint8_t, 2> outputs{Unused, Unused};
    std::array<uint8_t, 3> inputs{};
    uint64_t pc = 0;
    /** Physical. */
    uint64_t address = 0;

    /** One that has no registers. */
    static Instruction of(Kind kind, uint64_t address, uint8_t flags = Part)
    {
        Instruction made;
        made.kind = kind;
        made.flags = flags;
        made.address = address;
        return made;
    }
    static Instruction hold(uint64_t cycles)
    {
        return of(Serial, cycles, Part | Awaited);
    }
};

/** Gives a core its instructions, some at a time. */
class InstructionSource
{
  public:
    struct Run
    {
        const Instruction *first = nullptr, *end = nullptr;

        bool empty() const { return first == end; }
    };

    virtual ~InstructionSource() = default;

    /**
     * It is empty at the end, and lasts until the next call of either kind.
     */
    virtual Run next() = 0;
    /**
     * More of the wrong path after a fault or a misprediction that was the
     * last of its run, if that path is known.
     *
     * @param corrected Whether the branch that ended its last run has been
     * found to be mispredicted too.
     */
    virtual Run wrongPath(bool corrected) { return {}; }
};

} // namespace cryptoguard

#endif // __MACHINE_CPU_INSTRUCTION_HH__
