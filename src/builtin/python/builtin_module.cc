// cryptoguard._builtin: the simulator. _core has the part that gem5 has too.

#include "builtin/batched/execution.hh"
#include "builtin/events/simulation.hh"
#include "builtin/python/dram_binding.hh"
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
    py::class_<CacheShape>(module, "CacheShape")
        .def(py::init<uint64_t, uint64_t>(), "bytes"_a, "ways"_a);

    py::class_<OuterShape>(module, "OuterShape")
        .def(py::init<CacheShape, uint64_t>(), "shape"_a, "latency"_a);

    py::class_<OffChipMemory>(module, "OffChipMemory")
        .def(py::init([](std::string name, uint64_t start, uint64_t size,
                         const std::array<uint64_t, 5> &bus) {
                 return OffChipMemory{
                     name,
                     {Address(start), Bytes(size)},
                     {bus[0], bus[1], bus[2], bus[3], bus[4]}};
             }),
             "name"_a, "start"_a, "size"_a, "bus"_a);

    py::class_<MachineSpec>(module, "MachineSpec")
        .def(py::init<CacheShape, CacheShape, uint64_t, uint64_t, uint64_t,
                      uint64_t, std::optional<Config>, std::string, uint64_t,
                      std::vector<OuterShape>>(),
             "icache"_a, "dcache"_a, "line_bytes"_a, "cycle_ticks"_a,
             "setup_cycles"_a, "bus_bytes"_a, "guard"_a, "dump_path"_a,
             "page_limit"_a, "outer"_a)
        .def_readwrite("memories", &MachineSpec::memories)
        .def_readwrite("writes_through", &MachineSpec::writes_through);

    py::class_<EventSpec>(module, "EventSpec")
        .def(py::init<MachineSpec, bool, unsigned, unsigned, unsigned,
                      std::string, unsigned, bool, unsigned, bool, bool,
                      bool>(),
             "machine"_a, "out_of_order"_a, "width"_a, "window"_a, "mshrs"_a,
             "memory"_a, "channels"_a, "prefetches"_a, "guard_queue"_a,
             "filters_aliases"_a, "settles"_a, "stock_memory"_a);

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
        .def_readonly("profile", &Measurement::profile);

    py::class_<Request>(module, "Request")
        .def(py::init<std::vector<MachineSpec>, Poll, Recorder::Sink>(),
             "specs"_a, "should_stop"_a, "record"_a = nullptr);

    bindDram(module);
    bindGuests(module);
    bindTraces(module);
    module.def("load_schemes", loadSchemeLibrary);
    module.def("simulate", simulate, "feeds"_a, "spec"_a, "should_stop"_a,
               py::call_guard<py::gil_scoped_release>());
    module.def("execute", execute, py::call_guard<py::gil_scoped_release>());
}
