"""Add the cores and caches of a platform, for the ISA of its program or its firmware."""

from __future__ import annotations

from typing import Any

import m5.objects as objects
from _m5 import object_file
from m5.params import AddrRange
from m5.util import fatal

from system_builder import Values, add_outer_caches, cache

CPUS = {"timing": "TimingSimpleCPU", "minor": "MinorCPU", "o3": "O3CPU"}
#: Those that run before the measured ones, by their names in the system.
_ATOMIC_CPUS = {
    "skipper": "NonCachingSimpleCPU",
    "warmer": "AtomicSimpleCPU",
    "cpu": "AtomicSimpleCPU",
}
_O3_STAGES = ("fetch", "decode", "rename", "dispatch", "issue", "wb", "commit")
#: How gem5's classes begin, by how its loader's names do.
_ISAS = {"riscv": "Riscv", "x86": "X86", "i386": "X86", "arm": "Arm", "thumb": "Arm"}
_ISAS |= {"power": "Power", "sparc": "Sparc", "mips": "Mips"}


def _architecture(process: Any) -> str:
    return str(object_file.create(process.executable).get_arch())


def _isa(process: Any) -> str:
    return next(name for start, name in _ISAS.items() if _architecture(process).startswith(start))


def _shape_o3(core: Any, platform: Values) -> None:
    core.fetchBufferSize = min(64, platform["line"])
    for stage in _O3_STAGES:
        setattr(core, f"{stage}Width", platform["cpu.width"])
    core.numROBEntries = platform["cpu.window"]
    core.LQEntries, core.SQEntries = platform["load_queue"], platform["store_queue"]
    # Its write-back stage queues what exceeds its width in this buffer, and checks no bound. Every
    # instruction of the window may finish at once.
    core.forwardComSize = platform["cpu.window"] // platform["cpu.width"] + 5
    if platform["cpu.store_sets"] == "filtered":
        core.SSITSize, core.SSITAssoc = "2048", 2
        core.SSITIndexingPolicy = objects.AliasFilter()
    core.numPhysIntRegs = core.numPhysFloatRegs = platform["registers"]
    core.instQueues = [objects.IQUnit(numEntries=platform["issue_queue"])]


def _make_cores(platform: Values, model: str, processes: list[Any], **more: Any) -> list[Any]:
    architecture, isa = _architecture(processes[0]), _isa(processes[0])
    if not hasattr(objects, isa + model):
        fatal(f"this gem5 has no {model} for {architecture}")
    cores = []
    for index, process in enumerate(processes):
        core = getattr(objects, isa + model)(cpu_id=index, workload=process, **more)
        core.createThreads()
        if isa == "Riscv":
            core.isa[0].enable_rvv = False
        if architecture == "riscv32":
            core.isa[0].riscv_type = "RV32"
        if model == CPUS["o3"]:
            _shape_o3(core, platform)
        cores.append(core)
    return cores


def _l1_port(owner: Any, name: str, platform: Values, mshrs: int, bus: Any) -> Any:
    """Give a core its icache or its dcache, if the platform has one. Returns where to connect."""
    if not (size := platform[f"{name}.size"]):
        return bus.cpu_side_ports
    level = cache(size, platform[f"{name}.assoc"], mshrs, is_read_only=name == "icache")
    setattr(owner, name, level)
    level.mem_side = bus.cpu_side_ports
    return level.cpu_side


def add_cores(
    system: Any, platform: Values, processes: list[Any], names: list[str]
) -> dict[str, list[Any]]:
    """A set of CPUs for each name. They take turns, and the caches are system.cpu's."""
    if _architecture(processes[0]) == "riscv64":
        system.workload = objects.RiscvFullerLinux(layout=platform["layout"])
    elif platform["layout"] and platform["frames"] != "random":
        fatal("only an RV64 program can have a layout, unless frames=random")
    elif _architecture(processes[0]) == "arm64":
        system.workload = objects.ArmFullerLinux()
    else:
        system.workload = objects.SEWorkload.init_compatible(processes[0].executable)
    if platform["frames"] == "random":
        system.frames = objects.RandomFrames(seed=platform["layout"])
        if len(processes) > 1 and processes[0] is processes[1]:
            # gem5 loads the program again for each new thread, into pages that it then forgets.
            # RandomFrames leaves its allocator only these addresses.
            system.forgotten = objects.IsaFake(pio_addr=2**60, pio_size=2**60)
            system.forgotten.pio = system.membus.mem_side_ports
    buses = add_outer_caches(system, platform, len(processes))

    turns = {}
    # A process is named after its first CPU, in statistics and in checkpoints.
    for name in sorted(names, key=lambda name: name != "cpu"):
        model = CPUS[platform["cpu"]] if name == names[-1] else _ATOMIC_CPUS[name]
        turns[name] = _make_cores(platform, model, processes, switched_out=name != names[0])
        setattr(system, name, turns[name])
    first = turns[names[0]]
    system.mem_mode = first[0].memory_mode()

    # An x86 locked instruction holds an MSHR until its store, which a full cache would refuse.
    data_mshrs = max(platform["mshrs"], 2 * (_isa(processes[0]) == "X86"))
    for core, owner, bus in zip(first, system.cpu, buses):  # noqa: B905
        core.createInterruptController()
        for name, mshrs in (("icache", platform["mshrs"]), ("dcache", data_mshrs)):
            setattr(core, f"{name}_port", _l1_port(owner, name, platform, mshrs, bus))
        core.connectUncachedPorts(system.membus.cpu_side_ports, system.membus.mem_side_ports)
        if len(names) > 1 or _isa(processes[0]) != "Riscv":
            # Nothing walks page tables here, but a switch and other ISAs want every port.
            core.mmu.connectWalkerPorts(bus.cpu_side_ports, bus.cpu_side_ports)
    return {name: turns[name] for name in names}


def add_firmware_core(system: Any, platform: Values, program: Values) -> None:
    """A chip's one core. Its workload stands between it and its caches."""
    is_unified = platform["dcache.holds"] == "all" and platform["dcache.size"] > 0
    system.workload = firmware = objects.RiscvFirmware(unified=is_unified)
    system.cpu = core = objects.RiscvTimingSimpleCPU(cpu_id=0)
    core.isa = objects.RiscvISA(
        riscv_type=f"RV{program['bits']}",
        privilege_mode_set="MU",
        enable_rvv=False,
        enable_Zcd=not program["zcmp"],
    )
    core.createThreads()
    core.createInterruptController()
    core.mmu.pma_checker = objects.PMAChecker(misaligned=[AddrRange(2**63)])
    core.icache_port, core.dcache_port = firmware.fetch_port, firmware.data_port
    (bus,) = add_outer_caches(system, platform)
    for name in ("icache", "dcache"):
        setattr(firmware, f"{name}_port", _l1_port(core, name, platform, platform["mshrs"], bus))
