#include "builtin/frontend/execution.hh"

#include <unicorn/unicorn.h>

#include <atomic>
#include <exception>
#include <unordered_set>
#include <utility>

#include "builtin/frontend/counting.hh"
#include "builtin/frontend/extensions.hh"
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
          counting(guest.window, core), system(guest, core.space)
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
        counting.finish(instructions);
        std::vector<Measurement> results = core.finish();
        for (Measurement &result : results) {
            result.exit_status = *system.exitStatus;
            if (counting.full())
                result.figures["stoppedEarly"] = 1;
        }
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
        hook(UC_HOOK_CODE,
             guest.profiled ? &onInstruction<true> : &onInstruction<false>);
        hook(UC_HOOK_INTR, &onTrap);
        hook(UC_HOOK_TLB_FILL, &onTlbMiss);

        if (guest.profiled) {
            uint64_t image_end = 0;
            for (const Segment &segment : guest.segments)
                image_end =
                    std::max(image_end, segment.address + segment.size);
            core.startProfiling(image_end);
        }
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

    template <bool Profiled>
    static void onInstruction(uc_engine *, uint64_t pc, uint32_t size,
                              void *self)
    {
        auto &e = *static_cast<Execution *>(self);
        e.guarded([&] {
            if (e.instructions >=
                e.nextPause.load(std::memory_order_relaxed)) {
                e.pause();
                if (e.system.exitStatus)
                    return;
            }
            e.instructions++;
            e.pc = pc;
            e.word = e.core.fetch(pc, size);
            if constexpr (Profiled)
                e.core.charge(pc, Profiler::Fetch);
            const MemoryOperand operand = memoryOperand(e.word);
            if (operand.kind) {
                const uint64_t base = e.get(UC_RISCV_REG_X0 + operand.base);
                e.core.access(pc, size, operand, base);
                if constexpr (Profiled)
                    e.core.charge(pc, base + operand.offset);
            } else if (readsCounter(e.word)) {
                e.nextPause = e.instructions;
            }
            // Unicorn passes over these in silence, where others trap.
            if (isZcb(e.word) && !e.executeExtension())
                throw e.illegalInstruction();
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
        if (system.exitStatus)
            return;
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
        counting.advanceTo(instructions);
        if (counting.full())
            return exit(0);
        uint64_t next = counting.nextDue();
        if (guest.max_instructions)
            next = std::min(next, guest.max_instructions + 1);
        nextPause = next;
    }

    void exit(int status)
    {
        system.exitStatus = status;
        nextPause = 0;
        uc_emu_stop(uc);
    }

    Failure illegalInstruction() const
    {
        const std::string extension = extensionOf(word);
        return Failure(
            "illegal-instruction",
            "illegal instruction " +
                hex((word & 3) == 3 ? word : word & 0xffff) + " at pc " +
                hex(pc) + (extension.empty() ? "" : ", of " + extension) +
                "; the built-in back end runs rv64gc_zba_zbb_zbs_zicond_zcb "
                "in user mode");
    }

    /** Returns false if it is none of those that Unicorn lacks and we have. */
    bool executeExtension()
    {
        const Operands operands = operandsOf(word);
        const uint64_t first = get(UC_RISCV_REG_X0 + operands.first),
                       second = get(UC_RISCV_REG_X0 + operands.second);
        if (isShortByteAccess(word)) {
            accessBytes(first, second, UC_RISCV_REG_X0 + operands.second);
            return true;
        }
        const std::optional<uint64_t> result = emulate(word, first, second);
        if (result && operands.destination)
            set(UC_RISCV_REG_X0 + operands.destination, *result);
        return result.has_value();
    }

    /** The caches have already seen it. */
    void accessBytes(uint64_t base, uint64_t value, int destination)
    {
        const MemoryOperand operand = memoryOperand(word);
        uint64_t loaded = 0;
        for (unsigned i = 0, faults = 0; i < operand.size; i++) {
            uint8_t &byte = *memory.at(
                core.space.translate(base + operand.offset + i, faults));
            if (operand.kind == MemoryOperand::Store)
                byte = value >> 8 * i;
            loaded |= uint64_t(byte) << 8 * i;
        }
        const bool is_signed = operand.size == 2 && word & 0x40;
        if (operand.kind == MemoryOperand::Load)
            set(destination, is_signed ? uint64_t(int16_t(loaded)) : loaded);
    }

    /** Returns false for those that only gem5 can carry out. */
    bool executePseudoInstruction()
    {
        constexpr unsigned Nanoseconds = 0x07, Exit = 0x21, Fail = 0x22,
                           Checkpoint = 0x43, SwitchCpu = 0x52;
        const unsigned function = word >> 25;
        if (function == Exit || function == Fail)
            exit(function == Fail ? get(UC_RISCV_REG_A1) : 0);
        else if (!counting.mark(function, instructions) &&
                 function != Nanoseconds && function != Checkpoint &&
                 function != SwitchCpu)
            return false;
        set(UC_RISCV_REG_A0, function == Nanoseconds ? 10 * instructions : 0);
        nextPause = 0;
        return true;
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
        else if ((word & 0x7f) == 0x7b
                     ? !executePseudoInstruction()
                     : !readsCounter(word) && !executeExtension())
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
            exit(*system.exitStatus);
        if (std::exchange(core.space.shrank, false))
            check(uc_ctl_flush_tlb(uc));
        if (std::exchange(codeChanged, false))
            check(uc_ctl_flush_tb(uc));
    }

    const Guest &guest;
    const Poll &shouldStop;
    HostMemory memory;
    TimingCore core;
    Counting counting;
    SystemCalls system;
    std::unique_ptr<uc_engine, uc_err (*)(uc_engine *)> engine{nullptr,
                                                               uc_close};
    uc_engine *uc = nullptr;

    uint64_t instructions = 0;
    std::atomic<uint64_t> nextPause = 0;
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
