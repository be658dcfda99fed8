#ifndef __MEM_CRYPTO_GUARD_CORE_CRYPTO_SHA3_HH__
#define __MEM_CRYPTO_GUARD_CORE_CRYPTO_SHA3_HH__

#include "mem/crypto_guard/core/crypto/block.hh"

namespace cryptoguard
{

/** The bytes that SHA3-256 takes in for each permutation. */
constexpr size_t Sha3Rate = 136;

/** SHA3-256 of FIPS 202. */
std::array<uint8_t, 32> sha3(ByteView message);

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_CORE_CRYPTO_SHA3_HH__
