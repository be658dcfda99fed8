#ifndef __BUILTIN_BATCHED_EXECUTION_HH__
#define __BUILTIN_BATCHED_EXECUTION_HH__

#include "builtin/batched/session.hh"
#include "builtin/riscv/program.hh"

namespace cryptoguard::builtin
{

/** Run a guest once, and measure it on every machine. */
std::vector<Measurement> execute(const Guest &guest, const Request &request);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_BATCHED_EXECUTION_HH__
