#include "mem/crypto_guard/core/scheme_library.hh"

#include <dlfcn.h>

#include <set>

#include "mem/crypto_guard/core/errors.hh"
#include "mem/crypto_guard/core/registry.hh"

namespace cryptoguard
{

namespace
{

template <typename Function>
Function *
exported(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    require(symbol, "it is not a library of CryptoGuard schemes");
    return reinterpret_cast<Function *>(symbol);
}

} // anonymous namespace

std::vector<std::string>
loadSchemeLibrary(const std::string &path, const std::string &fingerprint)
{
    // Never closed, since the registry holds its functions.
    void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        throw ConfigError(dlerror());
    require(exported<decltype(cryptoguardFingerprint)>(
                library, "cryptoguardFingerprint")() == fingerprint,
            "it was built for another version of CryptoGuard; build it again");
    const std::vector<SchemeType> &types =
        *exported<decltype(cryptoguardSchemes)>(library,
                                                "cryptoguardSchemes")();
    require(!types.empty(), "it registers no scheme");

    static std::set<const SchemeType *> adopted;
    std::vector<std::string> names;
    for (const SchemeType &type : types) {
        if (!adopted.count(&type))
            adoptScheme(type);
        adopted.insert(&type);
        names.push_back(type.name);
    }
    return names;
}

} // namespace cryptoguard
