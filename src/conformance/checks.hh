#ifndef __CONFORMANCE_CHECKS_HH__
#define __CONFORMANCE_CHECKS_HH__

#include "conformance/subject.hh"

// Each check throws Fault. Its comment gives its name and when it fails, and
// docs/generate.py puts that in the manual.
namespace cryptoguard::conformance
{

// data.cc
/** round trips: data differs from a plain copy, or undeclared storage is used.
 * */
void roundTrips(const Config &config, uint64_t seed);
/** overflows: data is lost after one counter runs far ahead of its neighbours.
 * */
void survivesOverflows(const Config &config, uint64_t seed);
/** secrecy: memory holds plaintext, or equal data at two addresses encrypts
 * alike. */
void hidesPlaintext(const Config &config, uint64_t seed);
/** rewrites: two ciphertexts at one address reveal their plaintexts' XOR,
 * unless `readOnly`. */
void hidesRewrites(const Config &config, uint64_t seed);
/** checkpoints: a restore loses data, accepts truncation, or depends on a
 * parameter that is not `stored()`. */
void survivesCheckpoints(const Config &config, uint64_t seed);
/** checkpoints under load: a restore loses data that was written with other
 * accesses in flight. */
void survivesCheckpointsUnderLoad(const Config &config, uint64_t seed);

// plans.cc
/** traffic: bytes move uncharged, or a read is answered before its data and
 * the engine. */
void chargesItsTraffic(const Config &config, uint64_t seed);
/** traffic under load: the same happens with other accesses in flight. */
void chargesItsTrafficUnderLoad(const Config &config, uint64_t seed);
/** functional accesses: one changes a later plan. */
void keepsFunctionalAccessesFree(const Config &config, uint64_t seed);
/** order under load: with 64 accesses in flight, one never ends, or a group's
 * order is lost. */
void keepsOrderUnderLoad(const Config &config, uint64_t seed);
/** indifference to load: it sets `ignoresTiming`, yet its bytes or its work
 * depend on its conditions or on what is in flight. */
void ignoresLoad(const Config &config, uint64_t seed);

// attacks.cc
/** spoofing: a flipped bit passes, even by way of a partial write or an
 * overflow. */
void catchesSpoofs(const Config &config, uint64_t seed);
/** relocation: a group passes at another address. */
void catchesRelocations(const Config &config, uint64_t seed);
/** replay: an old group, or an old copy of all memory, passes. */
void catchesReplays(const Config &config, uint64_t seed);
/** fresh pads: rewriting equal data repeats a ciphertext, even across a
 * checkpoint. */
void neverRepeatsAPad(const Config &config, uint64_t seed);

// whole_memory.cc
/** attacks anywhere: an attack that it claims to catch passes in some part of
 * the whole memory. */
void catchesAttacksAnywhere(const Config &config, uint64_t seed);
/** attacks under load: such an attack passes on a group that is written or
 * read with other accesses in flight. */
void catchesAttacksUnderLoad(const Config &config, uint64_t seed);
/** modes: the checks under load never meet one of the `modes` that it lists.
 */
void meetsEachMode(const Config &config, uint64_t seed);
/** secrecy under load: with other accesses in flight, a write anywhere leaves
 * plaintext, encrypts like another address, or (unless `readOnly`) repeats a
 * pad. */
void hidesDataUnderLoad(const Config &config, uint64_t seed);

// crashes.cc
/** crashes: a crash loses a byte or repeats a pad, or recovery moves bytes
 * uncharged. */
void recoversFromCrashes(const Config &config, uint64_t seed);
/** crashes under load: a crash loses data that was written with other accesses
 * in flight. */
void recoversFromCrashesUnderLoad(const Config &config, uint64_t seed);
/** replay while off: old contents pass after a crash. */
void catchesReplaysWhileOff(const Config &config, uint64_t seed);

} // namespace cryptoguard::conformance

#endif // __CONFORMANCE_CHECKS_HH__
