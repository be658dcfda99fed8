#ifndef __GEM5_LINUX_RISCV_LINUX_HH__
#define __GEM5_LINUX_RISCV_LINUX_HH__

#include "arch/riscv/linux/se_workload.hh"
#include "gem5/linux/waiting_threads.hh"
#include "params/RiscvFullerLinux.hh"
#include "sim/syscall_desc.hh"

namespace gem5
{

/** gem5's Linux for RV64, with the calls that it lacks or gets wrong. */
class RiscvLinuxCalls : public RiscvISA::EmuLinux
{
  public:
    PARAMS(RiscvFullerLinux);
    explicit RiscvLinuxCalls(const RiscvFullerLinuxParams &p);

    /**
     * Apply the layout. This is the one step at which every core has its
     * process, and none is loaded yet.
     */
    void regProbePoints() override;
    void syscall(ThreadContext *tc) override;

    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;

  private:
    using Arguments = cryptoguard::CommonCalls::Arguments;

    SyscallReturn retryRead(ThreadContext *tc);
    /** Have gem5 answer a call, which may not be the one in the registers. */
    void passOn(ThreadContext *tc, uint64_t number, const Arguments &a);

    cryptoguard::CommonCalls common;
    WaitingThreads waiting{common};
    /** Through this, gem5 tries a read again until its pipe has bytes. */
    SyscallDescABI<SyscallABI64> blockedRead;
};

} // namespace gem5

#endif // __GEM5_LINUX_RISCV_LINUX_HH__
