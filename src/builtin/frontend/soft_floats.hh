#ifndef __BUILTIN_FRONTEND_SOFT_FLOATS_HH__
#define __BUILTIN_FRONTEND_SOFT_FLOATS_HH__

#include <memory>
#include <unordered_map>

#include "builtin/frontend/floats.hh"

struct uc_struct;

namespace cryptoguard::builtin
{

/** Executes one instruction of F or D at a time on Unicorn, which is QEMU. */
class SoftFloats
{
  public:
    SoftFloats();

    /** Nothing, if it traps. */
    std::optional<uint64_t> execute(uint32_t word, FloatOperands operands,
                                    uint32_t &fcsr);

  private:
    uint64_t addressOf(uint32_t word);
    void set(int reg, uint64_t value);
    uint64_t get(int reg) const;

    std::unique_ptr<uc_struct, void (*)(uc_struct *)> engine;
    /** Each instruction keeps its place, and so its translation. */
    std::unordered_map<uint32_t, uint64_t> addresses;
    uint32_t cause = 0;
};

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FRONTEND_SOFT_FLOATS_HH__
