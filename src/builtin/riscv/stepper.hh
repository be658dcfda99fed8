#ifndef __BUILTIN_RISCV_STEPPER_HH__
#define __BUILTIN_RISCV_STEPPER_HH__

#include <vector>

#include "builtin/common/branch_predictor.hh"
#include "builtin/common/feed.hh"
#include "builtin/riscv/interpreter.hh"

namespace cryptoguard::builtin
{

/**
 * Executes an Interpreter's program an instruction at a time, and describes
 * each for a core. It stops where the core would take a wrong path, and can
 * then follow that path on a copy of the registers, since its misses are real.
 */
class Stepper
{
  public:
    /** @param out It gains the instructions. Each reference outlives this. */
    Stepper(Interpreter &cpu, BranchPredictor &predictor,
            const CpuShape &shape, std::vector<Instruction> &out,
            Accesses &accesses);

    /**
     * Take some instructions, up to a count. As Interpreter::run(), it returns
     * the bits of one that is not its to execute.
     *
     * @throws BadAddress, Failure
     */
    std::optional<uint32_t> run(uint64_t limit);
    /** If the last run ended in a fault, give its instruction again. */
    void finishFault();
    /** As InstructionSource::wrongPath(). It changes nothing of the guest. */
    void runWrongPath(bool corrected);

  private:
    using History = BranchPredictor::History;

    /** A path of execution. */
    struct Path
    {
        uint64_t *registers;
        uint64_t pc = 0;
        History history;
    };
    struct Stored
    {
        uint64_t address, value;
        unsigned size;
    };

    /** Go through at most so many instructions of a block. */
    template <bool Wrong>
    void follow(const Operation *op, uint64_t most);
    template <bool Wrong>
    bool branch(const Operation &op, bool taken);
    template <bool Wrong>
    void jump(const Operation &op);
    /** Nothing, unless it is aligned and its page has a frame. */
    template <bool Wrong>
    std::optional<Address> peek(uint64_t address, unsigned size);
    /** These two return false if the block cannot go on. */
    template <bool Wrong, typename T>
    bool load(const Operation &op, uint64_t above);
    template <bool Wrong, typename T>
    bool store(const Operation &op);
    bool atomic(const Operation &op);

    Instruction &describe(const Operation &op, Instruction::Kind kind);
    /** Of one that may lie in two lines. The pages were counted before it. */
    bool describeAccess(const Operation &op, Instruction::Kind kind,
                        uint64_t address, unsigned size, uint64_t pages);
    void fetch(const Operation &op);
    bool endsRun() const;
    void goWrong(uint64_t pc);

    Interpreter &cpu;
    AddressSpace &space;
    BranchPredictor &predictor;
    const CpuShape shape;
    std::vector<Instruction> &out;
    Accesses &accesses;

    Path right, wrong;
    std::array<uint64_t, Operation::Registers> wrongRegisters;
    std::vector<Stored> wrongStores;
    /** Where the wrong path's last branch should have gone. */
    uint64_t correction = 0;
    /** The page of a fault, which has no frame until its trap is taken. */
    uint64_t faulted = 0;
    /** The instruction that comes again after a fault. */
    std::vector<Instruction> again;
    Address fetchedLine{1};
    std::optional<uint32_t> trap;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_RISCV_STEPPER_HH__
