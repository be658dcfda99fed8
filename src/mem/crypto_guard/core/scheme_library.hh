#ifndef __MEM_CRYPTO_GUARD_CORE_SCHEME_LIBRARY_HH__
#define __MEM_CRYPTO_GUARD_CORE_SCHEME_LIBRARY_HH__

#include <string>
#include <vector>

#include "mem/crypto_guard/core/scheme.hh"

/**
 * What a library of schemes exports. It has a copy of the core to itself, in
 * which its schemes register as ours do here.
 */
extern "C" {
const char *cryptoguardFingerprint();
const std::vector<cryptoguard::SchemeType> *cryptoguardSchemes();
}

namespace cryptoguard
{

/**
 * Adopt the schemes of a library, and return their names. To load one again
 * does nothing more.
 *
 * @param fingerprint That of this core's sources, which the library's must be.
 * @throws ConfigError
 */
std::vector<std::string> loadSchemeLibrary(const std::string &path,
                                           const std::string &fingerprint);

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_SCHEME_LIBRARY_HH__
