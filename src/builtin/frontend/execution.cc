#include "builtin/frontend/execution.hh"

#include <unicorn/unicorn.h>

#include <atomic>
#include <exception>
#include <unordered_set>
#include <utility>

#include "builtin/frontend/metronome.hh"
#include "builtin/frontend/system_calls.hh"
#include "builtin/frontend/timing_core.hh"

namespace cryptoguard::builtin
{

namespace
{

void
check(uc_err error)
{
    if (error != UC_ERR_OK)
        throw Failure("error",
                      std::string("Unicorn failed: ") + uc_strerror(error));
}

/** Whether it is rdcycle, rdtime or rdinstret. */
constexpr bool
readsCounter(uint32_t word)
{
    return (word & 0xffcff07f) == 0xc0002073;
}

/** Unicorn executes the guest; its hooks tell a TimingCore what it does. */
class Execution
{
  public:
    Execution(const Guest &guest, const std::vector<MachineSpec> &specs,
              const Poll &should_stop)
        : guest(guest), shouldStop(should_stop),
          memory(Bytes(guest.memory_bytes)), core(specs, memory),
          system(guest, core.space)
    {
        uc_engine *opened;
        check(uc_open(UC_ARCH_RISCV, UC_MODE_RISCV64, &opened));
        engine.reset(opened);
        uc = opened;
    }

    std::vector<Measurement> run()
    {
        start();
        // By the host's clock, since one instruction may re-encrypt all
        // memory.
        const Metronome polls([this] { nextPause = 0; });
        const uc_err error = uc_emu_start(uc, guest.entry, 0, 0, 0);
        if (thrown)
            std::rethrow_exception(thrown);
        if (!system.exitStatus &&
            (error == UC_ERR_INSN_INVALID || error == UC_ERR_OK))
            throw illegalInstruction();
        check(error);
        if (instructions <= guest.warmup) {
            throw Failure("too-short", "the program ended after " +
                                           std::to_string(instructions) +
                                           " instructions, within its warmup");
        }
        std::vector<Measurement> results =
            core.measure(instructions - guest.warmup);
        for (Measurement &result : results)
            result.exit_status = *system.exitStatus;
        return results;
    }

  private:
    uint64_t get(int reg) const
    {
        uint64_t value = 0;
        uc_reg_read(uc, reg, &value);
        return value;
    }

    void set(int reg, uint64_t value) { check(uc_reg_write(uc, reg, &value)); }

    template <typename Callback>
    void hook(int type, Callback *callback)
    {
        uc_hook handle;
        check(uc_hook_add(uc, &handle, type,
                          reinterpret_cast<void *>(callback), this, 1, 0));
    }

    void start()
    {
        check(uc_ctl_set_tcg_buffer_size(uc, uint32_t(64 << 20)));
        check(uc_ctl_tlb_mode(uc, UC_TLB_VIRTUAL));
        // With an empty set of exit addresses, only a hook ends the run.
        check(uc_ctl_exits_enable(uc));
        check(uc_mem_map_ptr(uc, 0, guest.memory_bytes, UC_PROT_ALL,
                             memory.at(Address(0))));
        hook(UC_HOOK_CODE, &onInstruction);
        hook(UC_HOOK_INTR, &onTrap);
        hook(UC_HOOK_TLB_FILL, &onTlbMiss);

        set(UC_RISCV_REG_SP, startProcess(guest, core.space));
        // Floating point traps until mstatus.FS is set.
        set(UC_RISCV_REG_MSTATUS, 1 << 13);
        set(UC_RISCV_REG_PRIV, 0);
        core.onFunctionalWrite = [this](Extent extent) {
            codeChanged |= codeFrames.count(pageOf(extent.address.value));
        };
    }

    /** No exception may unwind through Unicorn. */
    template <typename Action>
    void guarded(Action action)
    {
        try {
            action();
        } catch (...) {
            stop();
        }
    }

    /** Called while an exception is being handled. */
    void stop()
    {
        if (!thrown) {
            try {
                throw;
            } catch (const BadAddress &bad) {
                thrown = std::make_exception_ptr(Failure(
                    "segfault",
                    "segmentation fault: nothing is mapped in the page at " +
                        hex(bad.address) + " (pc " + hex(pc) + ")"));
            } catch (...) {
                thrown = std::current_exception();
            }
        }
        uc_emu_stop(uc);
    }

    static void onInstruction(uc_engine *, uint64_t pc, uint32_t size,
                              void *self)
    {
        auto &e = *static_cast<Execution *>(self);
        e.guarded([&] {
            if (e.instructions >= e.nextPause.load(std::memory_order_relaxed))
                e.pause();
            e.instructions++;
            e.pc = pc;
            e.word = e.core.fetch(pc, size);
            const MemoryOperand operand = memoryOperand(e.word);
            if (operand.kind)
                e.core.access(pc, size, operand,
                              e.get(UC_RISCV_REG_X0 + operand.base));
            else if (readsCounter(e.word))
                e.nextPause = e.instructions;
        });
    }

    static void onTrap(uc_engine *, uint32_t cause, void *self)
    {
        auto &e = *static_cast<Execution *>(self);
        e.guarded([&] { e.trap(cause); });
    }

    static bool onTlbMiss(uc_engine *, uint64_t page, uc_mem_type type,
                          uc_tlb_entry *entry, void *self)
    {
        auto &e = *static_cast<Execution *>(self);
        e.guarded([&] {
            unsigned faults = 0;
            entry->paddr = e.core.space.translate(page, faults).value;
            if (type == UC_MEM_FETCH)
                e.codeFrames.insert(entry->paddr);
            // Unicorn checks every store to an executable page for changed
            // code.
            entry->perms = uc_prot(e.codeFrames.count(entry->paddr)
                                       ? UC_PROT_ALL
                                       : UC_PROT_READ | UC_PROT_WRITE);
        });
        return !e.thrown;
    }

    /** Between two instructions, do whatever is rare. */
    void pause()
    {
        // Unicorn answers with the host's clock, which differs in each run.
        if (const unsigned rd = bitsOf(word, 11, 7); rd && readsCounter(word))
            set(UC_RISCV_REG_X0 + rd, instructions);
        if (guest.max_instructions && instructions > guest.max_instructions) {
            throw Failure("instruction-limit",
                          "the program was still running after " +
                              std::to_string(guest.max_instructions) +
                              " instructions");
        }
        if (shouldStop && shouldStop())
            throw Failure("stopped", "the run was stopped");
        if (!counting && instructions == guest.warmup) {
            counting = true;
            if (guest.warmup)
                core.startCounting();
        }
        uint64_t next = counting ? ~uint64_t(0) : guest.warmup;
        if (guest.max_instructions)
            next = std::min(next, guest.max_instructions + 1);
        nextPause = next;
    }

    Failure illegalInstruction() const
    {
        return Failure("illegal-instruction",
                       "illegal instruction " +
                           hex((word & 3) == 3 ? word : word & 0xffff) +
                           " at pc " + hex(pc) +
                           "; the built-in back end runs RV64GC in user mode");
    }

    void trap(uint32_t cause)
    {
        constexpr uint32_t MisalignedLoad = 4, MisalignedStore = 6,
                           EnvironmentCall = 8;
        if (cause == EnvironmentCall)
            systemCall();
        else if (cause == MisalignedLoad || cause == MisalignedStore)
            throw Failure("segfault",
                          "misaligned atomic access at pc " + hex(pc));
        else if (!readsCounter(word))
            throw illegalInstruction();
    }

    void systemCall()
    {
        // gem5 does not count an ecall.
        instructions--;
        SystemCalls::Arguments arguments;
        for (size_t i = 0; i < arguments.size(); i++)
            arguments[i] = get(UC_RISCV_REG_A0 + i);
        set(UC_RISCV_REG_A0,
            system.call(get(UC_RISCV_REG_A7), arguments, instructions));
        if (system.exitStatus)
            uc_emu_stop(uc);
        if (std::exchange(core.space.shrank, false))
            check(uc_ctl_flush_tlb(uc));
        if (std::exchange(codeChanged, false))
            check(uc_ctl_flush_tb(uc));
    }

    const Guest &guest;
    const Poll &shouldStop;
    HostMemory memory;
    TimingCore core;
    SystemCalls system;
    std::unique_ptr<uc_engine, uc_err (*)(uc_engine *)> engine{nullptr,
                                                               uc_close};
    uc_engine *uc = nullptr;

    uint64_t instructions = 0;
    std::atomic<uint64_t> nextPause = 0;
    bool counting = false;
    /** The instruction that is being executed. */
    uint64_t pc = 0;
    uint32_t word = 0;

    std::unordered_set<uint64_t> codeFrames;
    bool codeChanged = false;
    std::exception_ptr thrown;
};

} // anonymous namespace

std::vector<Measurement>
execute(const Guest &guest, const std::vector<MachineSpec> &specs,
        const Poll &should_stop)
{
    try {
        return std::make_unique<Execution>(guest, specs, should_stop)->run();
    } catch (const Failure &failure) {
        return std::vector<Measurement>(
            specs.size(), {failure.status, failure.what(), 0, {}});
    } catch (const ConfigError &error) {
        return std::vector<Measurement>(specs.size(),
                                        {"error", error.what(), 0, {}});
    }
}

} // namespace cryptoguard::builtin
