"""Build the gem5 system for a platform, with a guard in it or without."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import m5.objects as objects
from m5.params import AddrRange

Values = Mapping[str, Any]

CPUS = {"timing": "RiscvTimingSimpleCPU", "minor": "RiscvMinorCPU", "o3": "RiscvO3CPU"}
L2_CYCLES = 10


def cache(size: int, ways: int, mshrs: int, cycles: int = 1, **more: Any) -> Any:
    return objects.Cache(
        size=f"{size}B",
        assoc=ways,
        tag_latency=cycles,
        data_latency=cycles,
        response_latency=1,
        mshrs=mshrs,
        tgts_per_mshr=16,
        write_buffers=max(8, mshrs),
        **more,
    )


def crossbar(line: int, **more: Any) -> Any:
    """A coherent crossbar with no latency, which moves a line in a cycle."""
    return objects.CoherentXBar(
        width=line,
        frontend_latency=0,
        forward_latency=0,
        response_latency=0,
        header_latency=0,
        snoop_response_latency=0,
        snoop_filter=objects.SnoopFilter(lookup_latency=0, max_capacity="1GiB"),
        **more,
    )


def make_guard(parameters: Values, size: int) -> Any:
    """A CryptoGuard from the plain values of a resolved point."""
    values = dict(parameters)
    values["protected_ranges"] = [AddrRange(*span) for span in values["protected_ranges"]]
    return objects.CryptoGuard(ranges=[AddrRange(size)], **values)


def channel_ranges(platform: Values, size: int) -> list[Any]:
    channels = platform["memory.channels"]
    bits = channels.bit_length() - 1
    stripe = max(platform["line"], 64).bit_length() - 1
    return [
        AddrRange(0, size=size, intlvHighBit=stripe + bits - 1, intlvBits=bits, intlvMatch=channel)
        for channel in range(channels)
    ]


def add_memory(system: Any, platform: Values, tag_bytes: int) -> list[Any]:
    """Add the program's memory with the tag zone on top, and return its ports."""
    size = platform["memory.size"]
    tag_bytes = -(-tag_bytes // 65536) * 65536
    if platform["memory"] != "ddr4":
        system.memory = objects.SerialMemory(
            range=AddrRange(size),
            setup_cycles=platform["setup_cycles"],
            bus_bytes=platform["bus_bytes"],
        )
        if tag_bytes:
            # Outside the address map, so that the guest is never handed its pages.
            system.tag_zone = objects.SimpleMemory(
                range=AddrRange(size, size=tag_bytes), in_addr_map=False, conf_table_reported=False
            )
            system.memory.extension = system.tag_zone
        return [system.memory.port]

    system.channels = [
        objects.MemCtrl(dram=objects.DDR4_2400_8x8(range=each))
        for each in channel_ranges(platform, size + tag_bytes)
    ]
    return [controller.port for controller in system.channels]


def base_system(platform: Values, guard: Values | None) -> Any:
    """Everything from the memory bus down."""
    system = objects.System(cache_line_size=platform["line"], mem_mode="timing")
    system.clk_domain = objects.SrcClockDomain(
        clock=f"{platform['cycle_ticks']}ps", voltage_domain=objects.VoltageDomain()
    )
    system.mmap_using_noreserve = True
    system.mem_ranges = [AddrRange(platform["memory.size"])]
    system.membus = crossbar(platform["line"], point_of_coherency=True, point_of_unification=True)
    system.system_port = system.membus.cpu_side_ports

    if guard is None:
        for port in add_memory(system, platform, 0):
            system.membus.mem_side_ports = port
        return system
    system.guard = make_guard(guard, platform["memory.size"])
    # A port for each channel, since the crossbar has a layer for each of its ports.
    system.guard.cpu_side_ranges = channel_ranges(platform, platform["memory.size"])
    for _ in system.guard.cpu_side_ranges:
        system.guard.cpu_side_ports = system.membus.mem_side_ports
    protected = sum(end - start for start, end in guard["protected_ranges"])
    for port in add_memory(
        system, platform, system.guard.tag_zone_bytes(protected, platform["line"])
    ):
        system.guard.mem_side_port = port
    return system


def make_cores(platform: Values, model: str, processes: list[Any], **more: Any) -> list[Any]:
    cores = []
    for index, process in enumerate(processes):
        core = getattr(objects, model)(cpu_id=index, workload=process, **more)
        core.createThreads()
        core.isa[0].enable_rvv = False
        if model == CPUS["o3"]:
            core.fetchBufferSize = min(64, platform["line"])
        cores.append(core)
    return cores


def add_cores(system: Any, platform: Values, processes: list[Any], fast_forward: bool) -> None:
    """Add ``system.cpu``; to fast-forward, atomic ones with ``system.detailed`` to switch to."""
    bus = system.membus
    if platform["l2.size"]:
        bus = system.l2bus = crossbar(platform["line"])
        system.l2 = cache(platform["l2.size"], platform["l2.assoc"], 32, L2_CYCLES)
        system.l2.cpu_side = bus.mem_side_ports
        system.l2.mem_side = system.membus.cpu_side_ports

    model = CPUS[platform["cpu"]]
    system.cpu = make_cores(platform, "RiscvAtomicSimpleCPU" if fast_forward else model, processes)
    if fast_forward:
        system.mem_mode = "atomic"
        system.detailed = make_cores(platform, model, processes, switched_out=True)
    for core in system.cpu:
        core.createInterruptController()
        core.icache = cache(
            platform["icache.size"], platform["icache.assoc"], platform["mshrs"], is_read_only=True
        )
        core.dcache = cache(platform["dcache.size"], platform["dcache.assoc"], platform["mshrs"])
        core.icache_port = core.icache.cpu_side
        core.dcache_port = core.dcache.cpu_side
        core.icache.mem_side = bus.cpu_side_ports
        core.dcache.mem_side = bus.cpu_side_ports
        if fast_forward:
            # Nothing walks page tables here, but a switch takes over every port.
            core.mmu.connectWalkerPorts(bus.cpu_side_ports, bus.cpu_side_ports)
