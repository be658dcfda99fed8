#ifndef __MEM_CRYPTO_GUARD_BIND_MODEL_HH__
#define __MEM_CRYPTO_GUARD_BIND_MODEL_HH__

#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

#include "mem/crypto_guard/core/scheme.hh"

namespace cryptoguard
{

/**
 * Show Python the rules of the model. Inside gem5 this is _m5.crypto_guard;
 * outside, part of cryptoguard._core.
 */
inline void
bindModel(pybind11::module_ &module, const char *fingerprint)
{
    namespace py = pybind11;
    using namespace py::literals;

    module.attr("FINGERPRINT") = fingerprint;

    py::class_<Config> config(module, "Config");
    config.def(py::init<>());
#define CRYPTOGUARD_BIND(type, name)                                          \
    config.def_readwrite(#name, &Config::name);
    CRYPTOGUARD_PARAMETERS(CRYPTOGUARD_BIND)
    CRYPTOGUARD_SURROUNDINGS(CRYPTOGUARD_BIND)
#undef CRYPTOGUARD_BIND
#define CRYPTOGUARD_NAME(type, name) #name,
    module.attr("PARAMETERS") =
        std::vector<std::string>{CRYPTOGUARD_PARAMETERS(CRYPTOGUARD_NAME)};
#undef CRYPTOGUARD_NAME

    module.def("checked", checked);
    module.def("storage", [](const Config &config) {
        const Storage storage =
            schemeType(config.scheme).storage(checked(config));
        return py::dict("timestamp_bytes"_a = storage.timestamps.count,
                        "onchip_bytes"_a = storage.onChip.count,
                        "tag_bytes"_a = storage.tags.count,
                        "offchip_bytes"_a = storage.offChip.count);
    });
    module.def("schemes", [] {
        py::dict schemes;
        for (const SchemeType &type : schemeTypes()) {
            schemes[type.name.c_str()] = py::dict(
                "engine"_a = type.defaultEngine, "warning"_a = type.warning,
                "authenticates"_a = type.authenticates);
        }
        return schemes;
    });
}

} // namespace cryptoguard

#endif // __MEM_CRYPTO_GUARD_BIND_MODEL_HH__
