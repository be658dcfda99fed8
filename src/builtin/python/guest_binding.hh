// How a program or firmware is handed to a host.

#ifndef __BUILTIN_PYTHON_GUEST_BINDING_HH__
#define __BUILTIN_PYTHON_GUEST_BINDING_HH__

#include "builtin/firmware/bare_metal.hh"
#include "builtin/process/guest.hh"
#include "machine/devices/bind_firmware.hh"

namespace cryptoguard::builtin
{

inline void
takeWork(pybind11::handle given, Work &work)
{
    take(given, "memory_bytes", work.memory_bytes);
    take(given, "max_instructions", work.max_instructions);
    take(given, "region", work.region);
}

template <typename Kind>
Kind
guestFrom(pybind11::handle given)
{
    Kind guest;
    takeWork(given, guest);
    take(given, "profiled", guest.profiled);
    take(given, "expected_exit", guest.expected_exit);
    return guest;
}

inline void
bindGuests(pybind11::module_ &module)
{
    namespace py = pybind11;
    using namespace py::literals;

    py::class_<RegionSpec>(module, "RegionSpec")
        .def(py::init<uint64_t, uint64_t, uint64_t, bool, bool, uint64_t,
                      bool>(),
             "skip"_a, "warmup"_a, "measure"_a, "marked"_a, "awaits_marker"_a,
             "fast_forward"_a, "loop"_a);

    py::class_<Work>(module, "Work");
    py::class_<Guest, Work>(module, "Guest")
        .def_readwrite("has_markers", &Guest::has_markers);

    py::class_<LinuxGuest, Guest>(module, "LinuxGuest")
        .def(py::init([](const py::kwargs &given) {
            auto guest = guestFrom<LinuxGuest>(given);
            for (py::handle each : given["segments"]) {
                Segment &made = guest.segments.emplace_back();
                std::tie(made.address, made.bytes, made.size) =
                    each.cast<std::tuple<uint64_t, std::string, uint64_t>>();
            }
            take(given, "entry", guest.entry);
            take(given, "header_table", guest.header_table);
            take(given, "header_size", guest.header_size);
            take(given, "header_count", guest.header_count);
            take(given, "arguments", guest.arguments);
            take(given, "environment", guest.environment);
            take(given, "maps_low", guest.maps_low);
            take(given, "directory", guest.directory);
            take(given, "shown_directory", guest.shown_directory);
            take(given, "temporary", guest.temporary_directory);
            take(given, "stdin", guest.stdin_path);
            take(given, "stdout", guest.stdout_path);
            take(given, "stderr", guest.stderr_path);
            take(given, "notices", guest.notices_path);
            take(given, "layout", guest.layout);
            take(given, "random_frames", guest.random_frames);
            take(given, "core", guest.core);
            take(given, "cores", guest.cores);
            take(given, "is_copy_by_default", guest.is_copy_by_default);
            return guest;
        }));

    bindFirmware(module);
    py::class_<FirmwareGuest, Guest>(module, "FirmwareGuest")
        .def(py::init([](const py::kwargs &given) {
            auto guest = guestFrom<FirmwareGuest>(given);
            take(given, "firmware", guest.firmware);
            return guest;
        }));
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PYTHON_GUEST_BINDING_HH__
