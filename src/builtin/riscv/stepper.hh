#ifndef __BUILTIN_RISCV_STEPPER_HH__
#define __BUILTIN_RISCV_STEPPER_HH__

#include <vector>

#include "builtin/common/branch_predictor.hh"
#include "builtin/common/feed.hh"
#include "builtin/riscv/interpreter.hh"

namespace cryptoguard::builtin
{

/**
 * Describes each instruction that an Interpreter executes, for a core. It
 * stops where the core would take a wrong path, and can then follow that path
 * on a copy of the registers, since its misses are real.
 */
class Stepper
{
  public:
    static constexpr size_t LongestRun = 128;

    /** The start of a wrong path. By default, it leads nowhere. */
    struct Detour
    {
        Context context;
        BranchPredictor::History history;
        uint64_t faulted = 0;
        Address fetchedLine{1};
    };

    /** What a core keeps from one run of its program to the next. */
    struct Lasting
    {
        BranchPredictor predictor;
        std::vector<Detour> detours;
    };

    /** @param out It gains the instructions. Each reference outlives this. */
    Stepper(Interpreter &cpu, Lasting &lasting, const CpuShape &shape,
            std::vector<Instruction> &out, Accesses &accesses)
        : cpu(cpu), predictor(lasting.predictor), detours(lasting.detours),
          shape(shape), out(out), accesses(accesses)
    {
        detours.assign(detours.size(), {});
    }

    /** As Interpreter::run(), but it stops after about so many instructions.
     */
    std::optional<uint32_t> run(size_t length = LongestRun);
    /**
     * As Interpreter::run(). It describes nothing, and takes each access
     * straight through a core's caches.
     */
    std::optional<uint32_t> warm(WarmCaches &caches, unsigned core,
                                 bool trains);
    /** The same for a thread. It stops at an atomic, or at about that count.
     */
    std::optional<uint32_t> warm(WarmCaches &caches, unsigned core,
                                 bool trains, uint64_t until);
    /** If the last run ended in a fault, give its instruction again. */
    void finishFault();

    /** These four are a Stream's. They change nothing of the guest. */
    InstructionSource::Run wrongPath(bool corrected);
    void keepWrongPath();
    void recallWrongPath(size_t number) { follow(detours[number]); }
    void forgetWrongPaths();

    /**
     * Whether a thread's last run ended at an atomic, a fence or a trap. If it
     * was described, it ended before that, which the next run will start with.
     */
    bool isAtOrder = false;

  private:
    template <bool Wrong>
    struct Path;
    template <bool Trains>
    struct Warming;
    template <bool Trains>
    struct ThreadWarming;
    struct Stored
    {
        uint64_t address, value;
        unsigned size;
    };

    Instruction &describe(const Operation &op, Instruction::Kind kind);
    /** Where a jump is expected to go. It moves the history on. */
    template <bool Wrong>
    uint64_t predictJump(const Operation &op, uint64_t target);
    /** End the run after this instruction, where a wrong path begins. */
    void goWrong(uint64_t pc);
    void follow(const Detour &detour);

    Interpreter &cpu;
    BranchPredictor &predictor;
    std::vector<Detour> &detours;
    const CpuShape shape;
    std::vector<Instruction> &out;
    Accesses &accesses;

    /** Of the right path, and of the wrong one. */
    std::array<BranchPredictor::History, 2> histories;
    Context wrong;
    /** Set from goWrong() to the end of its run. */
    std::optional<uint64_t> wrongFrom;
    std::vector<Stored> wrongStores;
    /** Where the wrong path's last branch should have gone. */
    uint64_t correction = 0;
    /** The page of a fault, which has no frame until its trap is taken. */
    uint64_t faulted = 0;
    /** The instruction that comes again after a fault. */
    std::vector<Instruction> again;
    Address fetchedLine{1};
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_STEPPER_HH__
