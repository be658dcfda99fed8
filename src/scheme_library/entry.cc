// Linked into each library of schemes that `cryptoguard build-scheme` makes.

#include "mem/crypto_guard/core/registry.hh"
#include "mem/crypto_guard/core/scheme_library.hh"

[[gnu::visibility("default")]] const char *
cryptoguardFingerprint()
{
    return CRYPTOGUARD_FINGERPRINT;
}

[[gnu::visibility("default")]] const std::vector<cryptoguard::SchemeType> *
cryptoguardSchemes()
{
    return &cryptoguard::schemeTypes();
}
