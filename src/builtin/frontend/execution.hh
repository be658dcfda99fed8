#ifndef __BUILTIN_FRONTEND_EXECUTION_HH__
#define __BUILTIN_FRONTEND_EXECUTION_HH__

#include <functional>
#include <vector>

#include "builtin/frontend/guest.hh"
#include "builtin/specification.hh"

namespace cryptoguard::builtin
{

/** Asked now and then. It returns true to stop the guest. */
using Poll = std::function<bool()>;

/** Run a guest once, and measure it on every machine. */
std::vector<Measurement> execute(const Guest &guest,
                                 const std::vector<MachineSpec> &specs,
                                 const Poll &should_stop);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FRONTEND_EXECUTION_HH__
