"""Build a platform from its memory bus down, with a guard in it or without."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import m5.objects as objects
from m5.params import AddrRange

Values = Mapping[str, Any]

DRAMS = {
    "ddr3": "DDR3_1600_8x8",
    "ddr4": "DDR4_2400_8x8",
    "ddr5": "DDR5_6400_4x8",
    "lpddr5": "LPDDR5_6400_1x16_BG_BL32",
    "hbm2": "HBM_2000_4H_1x64",
}
#: Where a class departs from its data sheet; src/builtin/dram/part.cc says how.
_CORRECTIONS = {"ddr5": {"device_rowbuffer_size": "1KiB", "tWTR": "2.5ns", "tWTR_L": "10ns"}}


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


def add_outer_caches(system: Any, platform: Values) -> Any:
    """Returns the bus for the L1s."""
    bus = system.membus
    for name in ("l3", "l2"):
        if size := platform[f"{name}.size"]:
            level = cache(size, platform[f"{name}.assoc"], 32, platform[f"{name}.latency"])
            level.mem_side, bus = bus.cpu_side_ports, crossbar(platform["line"])
            level.cpu_side = bus.mem_side_ports
            setattr(system, f"{name}bus", bus)
            setattr(system, name, level)
    if platform["l2.prefetcher"] == "stride":
        system.l2.prefetcher = objects.StridePerCore()
    return bus


def make_guard(parameters: Values, ranges: list[Any], apart: bool = False) -> Any:
    """A CryptoGuard from the plain values of a resolved point."""
    values = dict(parameters)
    values["protected_ranges"] = [AddrRange(*span) for span in values["protected_ranges"]]
    return objects.CryptoGuard(ranges=ranges, metadata_apart=apart, **values)


def channel_ranges(platform: Values, size: int) -> list[Any]:
    channels = platform["memory.channels"]
    bits = channels.bit_length() - 1
    # gem5 picks the pseudo-channel of HBM2 by bit 6.
    stripe = max(platform["line"], 128 if platform["memory"] == "hbm2" else 64).bit_length() - 1
    return [
        AddrRange(0, size=size, intlvHighBit=stripe + bits - 1, intlvBits=bits, intlvMatch=channel)
        for channel in range(channels)
    ]


def controller(platform: Values, span: Any) -> Any:
    kind = platform["memory"]
    interface = getattr(objects, DRAMS[kind])
    if kind != "hbm2":
        changes = {} if platform["memory.part"] == "stock" else _CORRECTIONS.get(kind, {})
        return objects.MemCtrl(dram=interface(range=span, **changes))
    first, second = (
        AddrRange(0, end=span.end, masks=[64, *span.masks], intlvMatch=span.intlvMatch << 1 | half)
        for half in (0, 1)
    )
    return objects.HBMCtrl(
        dram=interface(range=first), dram_2=interface(range=second), disable_sanity_check=True
    )


def add_memory(system: Any, platform: Values, tag_bytes: int) -> list[Any]:
    """Add the program's memory with the tag zone on top, and return its ports."""
    size = platform["memory.size"]
    tag_bytes = -(-tag_bytes // 65536) * 65536
    if platform["memory"] not in DRAMS:
        system.memory = objects.SerialMemory(
            range=AddrRange(size),
            setup_cycles=platform["setup_cycles"],
            bus_bits=8 * platform["bus_bytes"],
        )
        if tag_bytes:
            # Outside the address map, so that the guest is never handed its pages.
            system.tag_zone = objects.SimpleMemory(
                range=AddrRange(size, size=tag_bytes), in_addr_map=False, conf_table_reported=False
            )
            system.memory.extension = system.tag_zone
        return [system.memory.port]

    system.channels = [
        controller(platform, each) for each in channel_ranges(platform, size + tag_bytes)
    ]
    # So that no two channels drain their writes in step; src/builtin/dram/dram.cc says why.
    lengths = 1 if platform["memory.part"] == "stock" else min(len(system.channels), 8)
    for index, each in enumerate(system.channels):
        bursts = int(each.min_writes_per_switch) + index % lengths - (lengths - 1) // 2
        each.min_reads_per_switch = each.min_writes_per_switch = bursts
    return [each.port for each in system.channels]


def empty_system(platform: Values) -> Any:
    """A clock and a memory bus."""
    system = objects.System(cache_line_size=platform["line"], mem_mode="timing")
    system.clk_domain = objects.SrcClockDomain(
        clock=f"{platform['cycle_ticks']}ps", voltage_domain=objects.VoltageDomain()
    )
    system.mmap_using_noreserve = True
    system.membus = crossbar(platform["line"], point_of_coherency=True, point_of_unification=True)
    system.system_port = system.membus.cpu_side_ports
    return system


def base_system(platform: Values, guard: Values | None, metadata_apart: bool = False) -> Any:
    """With the metadata apart, memory is the very same as the baseline's."""
    system = empty_system(platform)
    system.mem_ranges = [AddrRange(platform["memory.size"])]
    if guard is None:
        for port in add_memory(system, platform, 0):
            system.membus.mem_side_ports = port
        return system
    system.guard = make_guard(guard, [AddrRange(platform["memory.size"])], metadata_apart)
    # A port for each channel, since the crossbar has a layer for each of its ports.
    system.guard.cpu_side_ranges = channel_ranges(platform, platform["memory.size"])
    for _ in system.guard.cpu_side_ranges:
        system.guard.cpu_side_ports = system.membus.mem_side_ports
    protected = sum(end - start for start, end in guard["protected_ranges"])
    zone = 0 if metadata_apart else system.guard.tag_zone_bytes(protected, platform["line"])
    for port in add_memory(system, platform, zone):
        system.guard.mem_side_port = port
    return system
