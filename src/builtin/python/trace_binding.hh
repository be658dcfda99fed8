// How a trace is recognised, and how it is handed to a host.

#ifndef __BUILTIN_PYTHON_TRACE_BINDING_HH__
#define __BUILTIN_PYTHON_TRACE_BINDING_HH__

#include "builtin/batched/replay.hh"
#include "builtin/python/guest_binding.hh"
#include "builtin/trace/recognition.hh"
#include "pybind11/functional.h"
#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

namespace cryptoguard::builtin
{

inline void
bindTraces(pybind11::module_ &module)
{
    namespace py = pybind11;
    using namespace py::literals;

    py::class_<Guess>(module, "Guess")
        .def_readonly("format", &Guess::format)
        .def_property_readonly("likeness",
                               [](const Guess &guess) {
                                   return guess.likeness ? int(*guess.likeness)
                                                         : -1;
                               })
        .def_readonly("records", &Guess::records)
        .def_readonly("holds_misses", &Guess::holdsMisses)
        .def_readonly("is_above_caches", &Guess::isAboveCaches)
        .def_readonly("is_physical", &Guess::isPhysical)
        .def_readonly("has_sizes", &Guess::hasSizes)
        .def_readonly("clock", &Guess::clock)
        .def_readonly("addresses", &Guess::addresses);

    py::class_<Reading>(module, "Reading")
        .def(py::init<std::string, bool, uint64_t, double>(), "format"_a,
             "of_misses"_a, "unit"_a, "time_scale"_a);

    using Addresses = PageMap::Addresses;
    py::enum_<Addresses>(module, "Addresses")
        .value("physical", Addresses::Physical)
        .value("virtual", Addresses::Virtual)
        .value("packed", Addresses::Packed);

    py::class_<PageMap::Rule>(module, "PageRule")
        .def(py::init<Addresses, bool, bool>(), "addresses"_a, "staggered"_a,
             "shuffled"_a);

    py::class_<Trace, Work>(module, "Trace")
        .def(py::init([](const py::kwargs &given) {
            Trace trace;
            takeWork(given, trace);
            take(given, "reading", trace.reading);
            take(given, "source", trace.source);
            take(given, "layout", trace.layout);
            take(given, "rewind", trace.rewind);
            take(given, "core", trace.core);
            take(given, "cores", trace.cores);
            take(given, "pages", trace.pages);
            take(given, "false_starts", trace.false_starts);
            return trace;
        }));

    module.def("guess_formats", guessFormats);
    module.def("replay", replay, py::call_guard<py::gil_scoped_release>());
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PYTHON_TRACE_BINDING_HH__
