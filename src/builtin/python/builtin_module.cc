// cryptoguard._builtin: the simulator. _core has the part that gem5 has too.

#include "builtin/batched/execution.hh"
#include "builtin/events/sampling.hh"
#include "builtin/events/simulation.hh"
#include "builtin/python/dram_binding.hh"
#include "builtin/python/machine_binding.hh"
#include "builtin/python/trace_binding.hh"
#include "mem/crypto_guard/core/scheme_library.hh"
#include "pybind11/functional.h"
#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

namespace py = pybind11;
using namespace py::literals;
using namespace cryptoguard;
using namespace cryptoguard::builtin;

PYBIND11_MODULE(_builtin, module)
{
    bindMachine(module);

    py::class_<Profile>(module, "Profile")
        .def_readonly("code", &Profile::code)
        .def_readonly("data", &Profile::data)
        .def_readonly("fetches", &Profile::fetches)
        .def_readonly("frames", &Profile::frames);

    py::class_<Measurement>(module, "Measurement")
        .def_readonly("status", &Measurement::status)
        .def_readonly("message", &Measurement::message)
        .def_readonly("exit_status", &Measurement::exit_status)
        .def_readonly("figures", &Measurement::figures)
        .def_readonly("profile", &Measurement::profile)
        .def_readonly("timeline", &Measurement::timeline);

    py::class_<Request>(module, "Request")
        .def(py::init<std::vector<MachineSpec>, Poll, Recorder::Sink>(),
             "specs"_a, "should_stop"_a, "record"_a = nullptr);

    bindDram(module);
    bindGuests(module);
    bindTraces(module);
    module.def("load_schemes", loadSchemeLibrary);
    const py::call_guard<py::gil_scoped_release> released;
    py::class_<Simulation>(module, "Simulation")
        .def(py::init<const std::vector<const Work *> &,
                      std::vector<MachineSpec>>(),
             py::keep_alive<1, 2>())
        .def("approach", &Simulation::approach, released)
        .def("time", &Simulation::time, released);
    py::class_<SamplingSpec>(module, "SamplingSpec")
        .def(py::init<uint64_t, uint64_t, bool>(), "period"_a, "seed"_a,
             "mixed"_a);
    module.def("sample", sample, released);
    module.def("execute", execute, released);
}
