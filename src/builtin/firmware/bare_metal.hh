#ifndef __BUILTIN_FIRMWARE_BARE_METAL_HH__
#define __BUILTIN_FIRMWARE_BARE_METAL_HH__

#include "builtin/riscv/program.hh"

namespace cryptoguard::builtin
{

/** Firmware, on a core that has machine and user mode. */
struct FirmwareGuest final : Guest
{
    std::unique_ptr<Program> load(Interpreter &cpu, Counting &counting,
                                  Timekeeper *time) const override;

    Firmware firmware;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FIRMWARE_BARE_METAL_HH__
