#ifndef __MACHINE_DEVICES_BIND_FIRMWARE_HH__
#define __MACHINE_DEVICES_BIND_FIRMWARE_HH__

#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

#include "machine/devices/firmware.hh"

namespace cryptoguard
{

template <typename Field>
void
take(pybind11::handle table, const char *key, Field &field)
{
    field = table[key].cast<Field>();
}

/** Both hosts make one from the same plain values. */
inline void
bindFirmware(pybind11::module_ &module)
{
    namespace py = pybind11;
    auto make = [](const py::dict &given) {
        auto take_extent = [&](py::handle table, Extent &extent) {
            take(table, "start", extent.address.value);
            take(table, "size", extent.size.count);
        };
        Firmware firmware;
        take(given, "bits", firmware.bits);
        take(given, "entry", firmware.entry);
        take(given, "image", firmware.image);
        take(given, "zcmp", firmware.hasZcmp);
        take(given, "tohost", firmware.tohost);
        take(given, "fromhost", firmware.fromhost);
        take_extent(given["heap"], firmware.heap);
        take(given, "measure_cycles", firmware.measureCycles);
        take(given, "core_hertz", firmware.coreHertz);
        take(given, "timer_hertz", firmware.timerHertz);
        take(given, "command_line", firmware.commandLine);
        take(given, "directory", firmware.directory);
        take(given, "stdin", firmware.stdinPath);
        take(given, "stdout", firmware.stdoutPath);
        take(given, "stderr", firmware.stderrPath);
        take(given, "notices", firmware.noticesPath);
        take(given, "ending", firmware.endingPath);
        for (py::handle each : given["memories"]) {
            Firmware::Memory &memory = firmware.memories.emplace_back();
            take_extent(each, memory.extent);
            take(each, "name", memory.name);
            take(each, "read_only", memory.readOnly);
            take(each, "read_cycles", memory.readCycles);
            take(each, "write_cycles", memory.writeCycles);
            take(each, "physical", memory.physical);
        }
        for (py::handle each : given["devices"]) {
            Firmware::Device &device = firmware.devices.emplace_back();
            take_extent(each, device.extent);
            take(each, "kind", device.kind);
            take(each, "reads", device.reads);
        }
        using Role = Firmware::Function::Role;
        const std::map<std::string, Role> roles = {
            {"", Role::Plain},      {"main", Role::Main},
            {"exits", Role::Exits}, {"ends", Role::Ends},
            {"fails", Role::Fails}, {"idles", Role::Idles}};
        for (py::handle each : given["functions"]) {
            Firmware::Function &function = firmware.functions.emplace_back();
            take_extent(each, function.extent);
            take(each, "name", function.name);
            function.role = roles.at(each["role"].cast<std::string>());
        }
        return firmware;
    };
    py::class_<Firmware>(module, "Firmware").def(py::init(make));
}

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_BIND_FIRMWARE_HH__
