#ifndef __GEM5_LINUX_ARM_LINUX_HH__
#define __GEM5_LINUX_ARM_LINUX_HH__

#include "arch/arm/linux/se_workload.hh"
#include "arch/arm/regs/misc.hh"
#include "cpu/thread_context.hh"
#include "params/ArmFullerLinux.hh"
#include "sim/system.hh"

namespace gem5
{

/** In gem5's own, DC CVAC and its kin trap to a kernel that is not there. */
class ArmLinuxCacheOps : public ArmISA::EmuLinux
{
  public:
    explicit ArmLinuxCacheOps(const ArmFullerLinuxParams &p) : EmuLinux(p) {}

    void startup() override
    {
        EmuLinux::startup();
        for (ThreadContext *tc : system->threads) {
            ArmISA::SCTLR control = tc->readMiscReg(ArmISA::MISCREG_SCTLR_EL1);
            control.uci = 1;
            control.dze = 1;
            tc->setMiscReg(ArmISA::MISCREG_SCTLR_EL1, control);
        }
    }
};

} // namespace gem5

#endif // __GEM5_LINUX_ARM_LINUX_HH__
