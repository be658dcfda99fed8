#ifndef __BUILTIN_FRONTEND_EXECUTION_HH__
#define __BUILTIN_FRONTEND_EXECUTION_HH__

#include "builtin/frontend/guest.hh"
#include "builtin/session.hh"

namespace cryptoguard::builtin
{

/** Run a guest once, and measure it on every machine. */
std::vector<Measurement> execute(const Guest &guest, const Request &request);

} // namespace cryptoguard::builtin

#endif // __BUILTIN_FRONTEND_EXECUTION_HH__
