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
    /** @param out It gains the instructions. Each reference outlives this. */
    Stepper(Interpreter &cpu, BranchPredictor &predictor,
            const CpuShape &shape, std::vector<Instruction> &out,
            Accesses &accesses)
        : cpu(cpu), predictor(predictor), shape(shape), out(out),
          accesses(accesses)
    {}

    /** As Interpreter::run(), but it stops after some instructions. */
    std::optional<uint32_t> run();
    /**
     * As Interpreter::run(). It describes nothing, and takes each access
     * straight through a core's caches.
     */
    std::optional<uint32_t> warm(WarmCaches &caches, unsigned core,
                                 bool trains);
    /** If the last run ended in a fault, give its instruction again. */
    void finishFault();
    /** As InstructionSource::wrongPath(). It changes nothing of the guest. */
    void runWrongPath(bool corrected);

    /** The start of a wrong path. By default, it leads nowhere. */
    struct Detour
    {
        Context context;
        BranchPredictor::History history;
        uint64_t faulted = 0;
        Address fetchedLine{1};
    };
    /** Go on with the right path, and leave the wrong one for later. */
    Detour leave();
    void follow(const Detour &detour);

  private:
    template <bool Wrong>
    struct Path;
    template <bool Trains>
    struct Warming;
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

    Interpreter &cpu;
    BranchPredictor &predictor;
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
