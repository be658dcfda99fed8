#ifndef __BUILTIN_EXECUTION_HH__
#define __BUILTIN_EXECUTION_HH__

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "builtin/guest.hh"
#include "builtin/machine.hh"

namespace cryptoguard::builtin
{

struct Measurement
{
    /** "ok", or the kind of failure. */
    std::string status = "ok";
    std::string message;
    int exit_status = 0;
    std::map<std::string, double> figures;
};

/** Asked now and then. It returns true to stop the guest. */
using Poll = std::function<bool()>;

/** Run a guest once, and measure it on every machine. */
std::vector<Measurement> execute(const Guest &guest,
                                 const std::vector<MachineSpec> &specs,
                                 const Poll &should_stop);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_EXECUTION_HH__
