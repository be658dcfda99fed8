#ifndef __MACHINE_BIND_MODEL_HH__
#define __MACHINE_BIND_MODEL_HH__

#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

#include "mem/crypto_guard/core/registry.hh"
#include "mem/crypto_guard/core/scheme_library.hh"

namespace cryptoguard
{

inline void
bindDeclarations(pybind11::module_ &module)
{
    namespace py = pybind11;
    using namespace py::literals;

    py::class_<Parameter>(module, "Parameter")
        .def_readonly("name", &Parameter::name)
        .def_readonly("default", &Parameter::fallback)
        .def_readonly("help", &Parameter::help)
        .def_readonly("setting", &Parameter::setting)
        .def_readonly("low", &Parameter::low)
        .def_readonly("high", &Parameter::high)
        .def_readonly("only_powers_of_two", &Parameter::onlyPowersOfTwo)
        .def_readonly("choices", &Parameter::choices)
        .def_readonly("is_size", &Parameter::isSize)
        .def_readonly("is_stored", &Parameter::isStored)
        .def_property_readonly("follows_scheme", followsScheme);
    py::class_<Counter>(module, "Counter")
        .def_readonly("name", &Counter::name)
        .def_readonly("help", &Counter::help)
        .def_readonly("column", &Counter::column);

    module.def("parameters", allParameters);
    module.def("counters", allCounters);
    module.def("schemes", [] {
        py::dict schemes;
        for (const SchemeType &type : schemeTypes()) {
            schemes[type.name.c_str()] = py::dict(
                "summary"_a = type.summary, "engine"_a = type.defaultEngine,
                "warning"_a = type.warning,
                "authenticates"_a = type.authenticates,
                "read_only"_a = type.readOnly,
                "catches"_a = py::dict("spoof"_a = type.catches.spoof,
                                       "relocate"_a = type.catches.relocate,
                                       "replay"_a = type.catches.replay),
                "parameters"_a = type.parameters, "own"_a = type.own,
                "counters"_a = type.counters, "modes"_a = type.modes);
        }
        return schemes;
    });
    module.def("own_values", [](const std::string &scheme) {
        std::map<std::string, Value> values;
        for (const Parameter &each : allParameters()) {
            if (followsScheme(each))
                values[each.name] = ownValue(schemeType(scheme), each);
        }
        return values;
    });
    module.def("presets", [] {
        decltype(SchemeType::presets) presets;
        for (const SchemeType &type : schemeTypes()) {
            for (const auto &[name, values] : type.presets)
                (presets[name] = values)["scheme"] = type.name;
        }
        return presets;
    });
    module.def("load_schemes", loadSchemeLibrary);
}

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
    module.attr("BUSY_SHARE") = BusyShare;
    bindDeclarations(module);

    py::class_<Config>(module, "Config")
        .def(py::init([](const Values &values, uint64_t line_bytes,
                         uint64_t cycle_ticks, double engine_ratio,
                         uint64_t channels, uint64_t metadata_base,
                         const RangeList &ranges) {
                 return Config(values, {line_bytes, cycle_ticks, engine_ratio,
                                        channels, metadata_base, ranges});
             }),
             "values"_a, "line_bytes"_a, "cycle_ticks"_a, "engine_ratio"_a,
             "channels"_a, "metadata_base"_a, "protected_ranges"_a);

    module.def("checked", checked);
    module.def("is_maximum", isMaximum);
    module.def("caution", [](const Config &config) {
        return schemeType(config.scheme).caution(config);
    });
    module.def("recovers", [](const Config &config) {
        return schemeType(config.scheme).recovers(checked(config));
    });
    module.def("storage", [](const Config &config) {
        const Storage storage =
            schemeType(config.scheme).storage(checked(config));
        return py::dict("timestamp_bytes"_a = storage.timestamps.count,
                        "onchip_bytes"_a = storage.onChip.count,
                        "tag_bytes"_a = storage.tags.count,
                        "offchip_bytes"_a =
                            (storage.offChip - storage.ecc).count,
                        "ecc_bytes"_a = storage.ecc.count,
                        "counter_bytes"_a = storage.counters.count,
                        "node_bytes"_a = storage.nodes.count,
                        "tree_levels"_a = storage.levels);
    });
}

} // namespace cryptoguard

#endif // __MACHINE_BIND_MODEL_HH__
