#ifndef __CONFORMANCE_CHECKS_HH__
#define __CONFORMANCE_CHECKS_HH__

#include "conformance/subject.hh"

/** Each check takes a configuration and a seed, and throws Fault. */
namespace cryptoguard::conformance
{

// data.cc
void roundTrips(const Config &config, uint64_t seed);
void survivesOverflows(const Config &config, uint64_t seed);
void hidesPlaintext(const Config &config, uint64_t seed);
void hidesRewrites(const Config &config, uint64_t seed);
void survivesCheckpoints(const Config &config, uint64_t seed);

// plans.cc
void chargesItsTraffic(const Config &config, uint64_t seed);
void keepsFunctionalAccessesFree(const Config &config, uint64_t seed);
void keepsOrderUnderLoad(const Config &config, uint64_t seed);

// attacks.cc
void catchesSpoofs(const Config &config, uint64_t seed);
void catchesRelocations(const Config &config, uint64_t seed);
void catchesReplays(const Config &config, uint64_t seed);
void neverRepeatsAPad(const Config &config, uint64_t seed);

// crashes.cc
void recoversFromCrashes(const Config &config, uint64_t seed);
void catchesReplaysWhileOff(const Config &config, uint64_t seed);

} // namespace cryptoguard::conformance

#endif // __CONFORMANCE_CHECKS_HH__
