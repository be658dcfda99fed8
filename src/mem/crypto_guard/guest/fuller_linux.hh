#ifndef __MEM_CRYPTO_GUARD_GUEST_FULLER_LINUX_HH__
#define __MEM_CRYPTO_GUARD_GUEST_FULLER_LINUX_HH__

#include <set>

#include "arch/riscv/linux/se_workload.hh"
#include "mem/crypto_guard/guest/common_calls.hh"
#include "params/RiscvFullerLinux.hh"

namespace gem5
{

/** gem5's Linux for RV64, with the calls that it lacks or gets wrong. */
class RiscvFullerLinux : public RiscvISA::EmuLinux
{
  public:
    PARAMS(RiscvFullerLinux);
    explicit RiscvFullerLinux(const RiscvFullerLinuxParams &p) : EmuLinux(p) {}

    /**
     * Apply the layout. This is the one step at which every core has its
     * process, and none is loaded yet.
     */
    void regProbePoints() override;
    void syscall(ThreadContext *tc) override;

    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;

  private:
    cryptoguard::CommonCalls common;
    std::set<std::string> noticed;
};

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_GUEST_FULLER_LINUX_HH__
