// What the scripts in configs/ need in _m5.crypto_guard, beside the model.

#include <algorithm>
#include <set>

#include "cpu/base.hh"
#include "cpu/thread_context.hh"
#include "machine/devices/bind_firmware.hh"
#include "machine/regions/region.hh"
#include "machine/regions/shared_regions.hh"
#include "sim/init.hh"

namespace gem5
{

namespace
{

namespace py = pybind11;

void
bindRegion(py::module_ &module)
{
    using cryptoguard::Region;
    py::class_<Region> region(module, "Region");
    region.def(py::init<bool, bool, uint64_t>())
        .def("on", &Region::on)
        .def_property_readonly("warm", &Region::isWarm)
        .def_property_readonly("counting", &Region::counting)
        .def_property_readonly("has_seen_marker", &Region::hasSeenMarker)
        .def_property_readonly("full", &Region::full)
        .def_property_readonly("full_at", &Region::fullAt);
    py::enum_<Region::Event>(region, "Event")
        .value("WorkBegin", Region::Event::WorkBegin)
        .value("WorkEnd", Region::Event::WorkEnd)
        .value("Reset", Region::Event::Reset)
        .value("Dump", Region::Event::Dump)
        .value("DumpAndReset", Region::Event::DumpAndReset)
        .value("Warm", Region::Event::Warm)
        .value("Full", Region::Event::Full)
        .value("Exit", Region::Event::Exit);
    py::enum_<Region::Effect>(region, "Effect")
        .value("Nothing", Region::Effect::None)
        .value("Restart", Region::Effect::Restart)
        .value("Keep", Region::Effect::Keep);
}

/** gem5 has the figures of a stretch, so a script knows it by a number. */
struct Stretches : std::set<uint64_t>
{
    void add(uint64_t stretch) { insert(stretch); }
    void add(const Stretches &more) { insert(more.begin(), more.end()); }
};

void
bindSharedRegions(py::module_ &module)
{
    using Shared = cryptoguard::SharedRegions<Stretches>;
    auto may_count = [](const Shared &shared, uint64_t stretch) {
        return shared.kept.count(stretch) ||
               std::any_of(
                   shared.held.begin(), shared.held.end(),
                   [&](auto &each) { return each.second.count(stretch); });
    };
    py::class_<Shared>(module, "SharedRegions")
        .def(py::init<>())
        .def("add", &Shared::add<uint64_t>)
        .def("begin", &Shared::begin)
        .def("keep", &Shared::keep)
        .def("discard", &Shared::discard)
        .def("may_count", may_count);
    module.def("waits_at_region", cryptoguard::waitsAtRegion);
    module.def("slice_cycles", cryptoguard::sliceCycles);
}

void
bindMachine(py::module_ &internal)
{
    py::module_ module = internal.attr("crypto_guard");
    bindRegion(module);
    bindSharedRegions(module);
    cryptoguard::bindFirmware(module);
    // A CPU must be drained before its thread is suspended from outside.
    module.def("suspend", [](BaseCPU &cpu) { cpu.getContext(0)->suspend(); });
    module.def("activate",
               [](BaseCPU &cpu) { cpu.getContext(0)->activate(); });
}

EmbeddedPyBind embedded("crypto_guard_machine", &bindMachine, "crypto_guard");

} // anonymous namespace

} // namespace gem5
