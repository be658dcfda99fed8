#ifndef __BUILTIN_RISCV_INTERPRETER_HH__
#define __BUILTIN_RISCV_INTERPRETER_HH__

#include <array>
#include <atomic>
#include <optional>

#include "builtin/batched/timing_cpu.hh"
#include "builtin/riscv/code_cache.hh"
#include "builtin/riscv/floats.hh"
#include "builtin/trace/dataflow.hh"

namespace cryptoguard::builtin
{

/**
 * Executes a guest's instructions, and tells a TimingCpu of those that may
 * miss. The tags that tell it so are looked at in line, which no library's
 * hooks allow, and is most of why this is ours.
 */
class Interpreter
{
  public:
    /** @param recorder If set, it is told where each address comes from. */
    Interpreter(TimingCpu &core, Recorder *recorder);
    /** With no core it can only skip, and a Stepper does the rest. */
    explicit Interpreter(GuestMemory &guest);

    /**
     * Go on until `instructions` has reached `limit`. Or stop after one that
     * is not this class's to execute, and return its bits.
     *
     * @throws BadAddress, Failure
     */
    std::optional<uint32_t> run();

    /** Between runs, after a page has lost its frame. */
    void forgetTranslations();

    /** From now on it runs firmware. The board outlives this. */
    void runOn(Board &given);
    /** Returns false if it is none of the CSRs that a process has. */
    bool executeCsr(const Operation &op);

    GuestMemory &guest;
    std::array<uint64_t, Operation::Registers> registers{};
    Floats floats;
    uint64_t pc = 0, instructions = 0;
    /** Another thread may lower it. */
    std::atomic<uint64_t> limit = 0;
    /** After a trap or an exception, the instruction that caused it. */
    uint64_t lastPc = 0;
    std::optional<uint64_t> reserved;

    /** The FS field of firmware's mstatus. */
    static constexpr unsigned FloatsOff = 0, FloatsDirty = 3;
    unsigned floatState = FloatsOff;

  private:
    friend class Stepper;

    enum class Mode
    {
        Skip,
        Time,
        Record
    };

    struct Translation
    {
        /** No masked address is equal to the default. */
        uint64_t page = PageSize - 1;
        /** For firmware, which has none: the cycles of an access on chip. */
        uint64_t offset = 0;
    };
    using Translations = std::array<Translation, 256>;

    template <Mode M, bool Bare>
    std::optional<uint32_t> execute(const Operation *op);
    const Operation *blockAt(uint64_t target, const Operation &from);
    void protectCode();
    /** Drop the blocks, if they are stale or were built for the other mode. */
    void renewCode(Bytes fetch_grain);

    /** Where the bytes of an access lie. They may be on two pages. */
    using Parts = std::array<Extent, 2>;
    Parts reach(const Operation &op, uint64_t address, unsigned size,
                bool write);
    uint64_t read(const Parts &parts) const;
    void write(const Parts &parts, uint64_t value);

    /** Returns false if it is no instruction. */
    bool executeAtomic(const Operation &op);

    TimingCpu *core = nullptr;
    Recorder *recorder = nullptr;
    const Board *board = nullptr;
    std::optional<Dataflow> dataflow;
    CodeCache code;
    /** Whether the blocks were built for skipping. */
    std::optional<bool> builtToSkip;
    /** For loads, and for stores, which leave out the frames with code. */
    std::array<Translations, 2> translations;
    size_t protectedFrames = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_INTERPRETER_HH__
