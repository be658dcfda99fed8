#ifndef __MEM_CRYPTO_GUARD_GUARD_CONFIG_HH__
#define __MEM_CRYPTO_GUARD_GUARD_CONFIG_HH__

#include "mem/crypto_guard/core/config.hh"
#include "params/CryptoGuard.hh"

namespace gem5
{

/** @throws cryptoguard::ConfigError */
cryptoguard::Config configOf(const CryptoGuardParams &p, Tick cycle);

} // namespace gem5

#endif // __MEM_CRYPTO_GUARD_GUARD_CONFIG_HH__
