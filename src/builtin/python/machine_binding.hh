#ifndef __BUILTIN_PYTHON_MACHINE_BINDING_HH__
#define __BUILTIN_PYTHON_MACHINE_BINDING_HH__

#include "builtin/common/machine.hh"
#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

namespace cryptoguard::builtin
{

/** From the description that settings/machine.py makes. */
inline MachineSpec
machineOf(const pybind11::dict &platform, uint64_t page_limit)
{
    auto number = [&](const std::string &key) {
        return platform[key.c_str()].cast<uint64_t>();
    };
    auto is = [&](const char *key, const char *word) {
        return platform[key].cast<std::string>() == word;
    };
    auto shape = [&](const std::string &cache) {
        return CacheShape{number(cache + ".size"), number(cache + ".assoc")};
    };
    MachineSpec spec{shape("icache"),
                     shape("dcache"),
                     number("line"),
                     number("cycle_ticks"),
                     {}};
    for (const std::string cache : {"l2", "l3"}) {
        const bool is_private = cache == "l2" && number("l2.private");
        if (shape(cache).bytes)
            spec.outer.push_back(
                {shape(cache), number(cache + ".latency"), is_private});
    }
    for (const pybind11::handle each : platform["memories"]) {
        MemorySpec memory{each["name"].cast<std::string>(),
                          {Address(each["start"].cast<uint64_t>()),
                           Bytes(each["size"].cast<uint64_t>())}};
        memory.dram = each["dram"].cast<std::string>();
        memory.channels = each["channels"].cast<unsigned>();
        memory.stock = is("memory.part", "stock");
        if (each.contains("link")) {
            memory.link = {Ticks(each["link"]["ticks"].cast<uint64_t>()),
                           each["link"]["rate"].cast<uint64_t>()};
        }
        if (!each["bus"].is_none()) {
            const auto bus = each["bus"].cast<std::array<uint64_t, 5>>();
            memory.bus = {bus[0], bus[1], bus[2], bus[3], bus[4]};
        } else if (memory.dram.empty()) {
            // It lies on chip, so no cache reaches it.
            continue;
        }
        spec.memories.push_back(memory);
    }
    spec.prefetches = is("l2.prefetcher", "stride");
    spec.writes_through = is("dcache.write", "through");
    spec.unified = is("dcache.holds", "all") && spec.dcache.bytes;
    for (const pybind11::handle each : platform["dma"]) {
        spec.dma.push_back(
            {spec.memoryOf(Address(each["start"].cast<uint64_t>())),
             each["cycles_per_line"].cast<double>(),
             each["write"].cast<bool>(), each["lines"].cast<uint64_t>()});
    }
    spec.cpu.out_of_order = is("cpu", "o3");
    spec.cpu.width = number("cpu.width");
    spec.cpu.window = number("cpu.window");
    spec.cpu.filters_aliases = is("cpu.store_sets", "filtered");
    spec.cpu.mshrs = number("mshrs");
    spec.settles = is("region_start", "settled");
    spec.page_limit = page_limit;
    spec.network_cycles = number("network_cycles");
    spec.keeps_timeline = platform.contains("timeline");
    return spec;
}

inline void
bindMachine(pybind11::module_ &module)
{
    pybind11::class_<MachineSpec>(module, "MachineSpec")
        .def(pybind11::init(&machineOf))
        .def("protect", [](MachineSpec &spec, const Config &config,
                           unsigned queue, const std::string &dump_path,
                           bool beside_data,
                           const std::vector<std::string> &memories) {
            spec.protect({config, queue, beside_data, dump_path}, memories);
        });
}

} // namespace cryptoguard::builtin

#endif // __BUILTIN_PYTHON_MACHINE_BINDING_HH__
