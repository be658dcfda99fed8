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
    "ddr5-4800": "DDR5_6400_4x8",
    "lpddr5": "LPDDR5_6400_1x16_BG_BL32",
    "hbm2": "HBM_2000_4H_1x64",
}
#: Where a class departs from its data sheet; src/builtin/dram/part.cc says how.
_CORRECTIONS = {"ddr5": {"device_rowbuffer_size": "1KiB", "tWTR": "2.5ns", "tWTR_L": "10ns"}}
#: `ddr5-4800`, which gem5 has no class for, as part.cc has it.
_SERVER_DDR5 = {
    **_CORRECTIONS["ddr5"],
    **{"tCK": "0.416ns", "tCL": "16.64ns", "tCWL": "15.808ns", "tXAW": "13.312ns"},
    **dict.fromkeys(("tRCD", "tRCD_WR", "tRP"), "16ns"),
    **dict.fromkeys(("tRRD", "tBURST_MAX"), "3.328ns"),
    **dict.fromkeys(("tBURST", "tBURST_MIN"), "3.87ns"),
    **{"page_policy": "open_adaptive", "addr_mapping": "RoCoRaBaCh"},
}
#: The bytes after which channels take turns, if not 64. gem5 picks HBM2's pseudo-channel by bit 6.
_STRIPES = {"hbm2": 128, "ddr5-4800": 256}
#: Those of an L2, and the transfers that may wait at a link. The built-in back end has as many.
_MSHRS = _CREDITS = 32
#: The parameters of a SerialMemory, in the order of a memory's `bus`.
_BUS = ("setup_cycles", "write_setup_cycles", "bus_bits", "bus_beats", "bus_cycles")


def cache(size: int, ways: int, mshrs: int, cycles: int = 1, **more: Any) -> Any:
    return objects.Cache(
        size=f"{size}B",
        assoc=ways,
        tag_latency=cycles,
        data_latency=cycles,
        response_latency=1,
        mshrs=mshrs,
        tgts_per_mshr=16,
        **{"write_buffers": max(8, mshrs), **more},
    )


def crossbar(line: int, response_cycles: int = 0, **more: Any) -> Any:
    """A coherent crossbar that moves a line in a cycle, and delays only responses."""
    return objects.CoherentXBar(
        width=line,
        frontend_latency=0,
        forward_latency=0,
        response_latency=response_cycles,
        header_latency=0,
        snoop_response_latency=0,
        snoop_filter=objects.SnoopFilter(lookup_latency=0, max_capacity="1GiB"),
        **more,
    )


def add_outer_caches(system: Any, platform: Values, cores: int = 1) -> list[Any]:
    """Returns the bus for each core's L1s."""
    buses = [system.membus]
    l2s = cores if platform["l2.private"] else 1
    for name, count, mshrs in (("l3", 1, l2s * _MSHRS), ("l2", l2s, _MSHRS)):
        if not (size := platform[f"{name}.size"]):
            continue
        ways, cycles, (below,) = platform[f"{name}.assoc"], platform[f"{name}.latency"], buses
        levels = [cache(size, ways, mshrs, cycles, write_buffers=_MSHRS) for _ in range(count)]
        buses = [crossbar(platform["line"]) for _ in levels]
        for level, bus in zip(levels, buses):  # noqa: B905
            level.mem_side, level.cpu_side = below.cpu_side_ports, bus.mem_side_ports
            if name == "l2" and platform["l2.prefetcher"] == "stride":
                level.prefetcher = objects.StridePerCore()
        setattr(system, f"{name}bus", buses if count > 1 else buses[0])
        setattr(system, name, levels if count > 1 else levels[0])
    return buses * (cores // len(buses))


def _span(memory: Values, more_bytes: int = 0, **interleaving: int) -> Any:
    return AddrRange(memory["start"], size=memory["size"] + more_bytes, **interleaving)


def _channel_ranges(platform: Values, memory: Values, tag_bytes: int = 0) -> list[Any]:
    bits = memory["channels"].bit_length() - 1
    stripe = max(platform["line"], _STRIPES.get(memory["dram"], 64)).bit_length() - 1
    return [
        _span(memory, tag_bytes, intlvHighBit=stripe + bits - 1, intlvBits=bits, intlvMatch=channel)
        for channel in range(memory["channels"])
    ]


def _controller(part: str, span: Any, is_stock: bool) -> Any:
    interface = getattr(objects, DRAMS[part])
    if part != "hbm2":
        changes = {} if is_stock else _CORRECTIONS.get(part, {})
        if part == "ddr5-4800":
            changes = _SERVER_DDR5
        return objects.MemCtrl(dram=interface(range=span, **changes))
    first, second = (
        AddrRange(
            span.start,
            end=span.end,
            masks=[64, *span.masks],
            intlvMatch=span.intlvMatch << 1 | half,
        )
        for half in (0, 1)
    )
    return objects.HBMCtrl(
        dram=interface(range=first), dram_2=interface(range=second), disable_sanity_check=True
    )


def _add_link(system: Any, platform: Values, memory: Values, channels: list[Any]) -> Any:
    """A bridge for its latency, and a crossbar that moves a byte in a cycle for its lanes."""
    ticks, rate = memory["link"]["ticks"], memory["link"]["rate"]
    clock = objects.SrcClockDomain(
        clock=f"{round(1e12 / rate)}ps", voltage_domain=system.clk_domain.voltage_domain
    )
    at_once = dict.fromkeys(("frontend_latency", "forward_latency", "response_latency"), 0)
    system.link_clock = clock
    system.link = objects.Bridge(
        delay=f"{ticks // 2}ps",
        ranges=[_span(memory)],
        # Beside those that wait, it holds a read and a write for each line's time on the way.
        req_size=_CREDITS + ticks * rate // (platform["line"] * 10**12),
        resp_size=1000,
    )
    system.lanes = objects.NoncoherentXBar(width=1, clk_domain=clock, **at_once)
    system.far_bus = objects.NoncoherentXBar(width=1, clk_domain=clock, **at_once)
    system.link.mem_side_port = system.lanes.cpu_side_ports
    system.lanes.mem_side_ports = system.far_bus.cpu_side_ports
    for each in channels:
        system.far_bus.mem_side_ports = each.port
    return system.link.cpu_side_port


def add_memory(
    system: Any, name: str, platform: Values, memory: Values, tag_bytes: int = 0
) -> list[Any]:
    """Add one of the platform's memories with a tag zone on top, and return its ports."""
    if memory["dram"]:
        is_stock = platform["memory.part"] == "stock"
        channels = [
            _controller(memory["dram"], span, is_stock)
            for span in _channel_ranges(platform, memory, tag_bytes)
        ]
        # So that no two channels drain their writes in step; src/builtin/dram/dram.cc says why.
        lengths = 1 if is_stock else min(memory["channels"], 8)
        for index, each in enumerate(channels):
            bursts = int(each.min_writes_per_switch) + index % lengths - (lengths - 1) // 2
            each.min_reads_per_switch = each.min_writes_per_switch = bursts
        setattr(system, "far_channels" if memory["start"] else "channels", channels)
        if "link" in memory:
            return [_add_link(system, platform, memory, channels)]
        return [each.port for each in channels]
    if not memory["bus"]:
        # It only holds the bytes. The workload answers for what is on chip.
        setattr(system, name, objects.SimpleMemory(range=_span(memory)))
        return []
    serial = objects.SerialMemory(range=_span(memory), **dict(zip(_BUS, memory["bus"])))  # noqa: B905
    setattr(system, name, serial)
    if tag_bytes:
        # Outside the address map, so that the guest is never handed its pages.
        zone = AddrRange(serial.range.end, size=tag_bytes)
        system.tag_zone = objects.SimpleMemory(
            range=zone, in_addr_map=False, conf_table_reported=False
        )
        serial.extension = system.tag_zone
    return [serial.port]


def _add_guard(
    system: Any,
    name: str,
    platform: Values,
    parameters: Values,
    memories: list[Values],
    apart: bool,
) -> int:
    """Put it in front of some memories. Returns the bytes that its tags need there."""
    protected = [AddrRange(*span) for span in parameters["protected_ranges"]]
    own = {key: value for key, value in parameters.items() if key not in ("memories", "others")}
    is_chip = "chip" in platform
    guard = objects.CryptoGuard(
        **{**own, "protected_ranges": protected},
        ranges=[_span(each) for each in memories],
        # A port for each channel, since the crossbar has a layer for each of its ports.
        cpu_side_ranges=[
            span
            for each in memories
            for span in ([_span(each)] if "link" in each else _channel_ranges(platform, each))
        ],
        metadata_base=system.mem_ranges[-1].end,
        # Firmware may use every address of its memories, and far memory follows near memory.
        metadata_apart=apart or is_chip or bool(platform["far.share"]),
        metadata_beside_data=is_chip,
    )
    setattr(system, name, guard)
    for _ in guard.cpu_side_ranges:
        guard.cpu_side_ports = system.membus.mem_side_ports
    if guard.metadata_apart:
        return 0
    needed = guard.tag_zone_bytes(sum(int(span.size()) for span in protected), platform["line"])
    return int(-(-needed // 65536) * 65536)


def _add_guards(
    system: Any, platform: Values, guard: Values, apart: bool
) -> tuple[dict[str, Any], int]:
    """The port to which each memory off chip connects, and the bytes that tags need in the last."""
    left = [each for each in platform["memories"] if each["dram"] or each["bus"]]
    named = {f"guard{index}": each for index, each in enumerate(guard.get("others", ()))}
    ports: dict[str, Any] = {}
    for name, each in {**named, "guard": guard}.items():
        own = [m for m in left if "memories" not in each or m["name"] in each["memories"]]
        left = [memory for memory in left if memory not in own]
        tag_bytes = _add_guard(system, name, platform, each, own, apart)
        ports |= {memory["name"]: getattr(system, name).mem_side_port for memory in own}
    return ports, tag_bytes


def guards_of(system: Any) -> list[Any]:
    return [each for each in system.descendants() if isinstance(each, objects.CryptoGuard)]


def base_system(platform: Values, guard: Values | None, metadata_apart: bool = False) -> Any:
    """A clock, a memory bus and the platform's memories, for programs, firmware and traces.

    With the metadata apart, memory is the very same as the baseline's.
    """
    system = objects.System(cache_line_size=platform["line"], mem_mode="timing")
    system.clk_domain = objects.SrcClockDomain(
        clock=f"{platform['cycle_ticks']}ps", voltage_domain=objects.VoltageDomain()
    )
    system.mmap_using_noreserve = True
    system.membus = crossbar(
        platform["line"],
        platform["network_cycles"],
        point_of_coherency=True,
        point_of_unification=True,
    )
    system.system_port = system.membus.cpu_side_ports

    memories = platform["memories"]
    whole = [{"start": 0, "size": platform["memory.size"]}]
    system.mem_ranges = [_span(each) for each in (memories if "chip" in platform else whole)]
    above, tag_bytes = _add_guards(system, platform, guard, metadata_apart) if guard else ({}, 0)
    for index, memory in enumerate(memories):
        name = f"memory{index}" if "chip" in platform else "memory"
        on_top = tag_bytes if memory is memories[-1] else 0
        for port in add_memory(system, name, platform, memory, on_top):
            above.get(memory["name"], system.membus.mem_side_ports).connect(port)
    return system
