"""The description of a machine, which both built-in hosts and gem5 are built from.

It is plain values: every setting but the guard's, and what follows from them. `memories` lists
what chip.py describes, in the order of addresses. A platform that is no chip has just one, or
the tiers of tiers.py.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cryptoguard.settings import chip, hosts, tiers
from cryptoguard.settings.definitions import DRAMS, OUTER_CACHES, SERIAL_MEMORIES
from cryptoguard.settings.keys import part_of
from cryptoguard.support import values
from cryptoguard.support.errors import InputError

Platform = Mapping[str, Any]


def off_chip(platform: Platform) -> list[chip.Part]:
    """The memories that lie behind the caches."""
    return [each for each in platform["memories"] if each["bus"] or each["dram"]]


def end_of_memory(platform: Platform) -> int:
    return chip.span_of(platform["memories"][-1])[1]


def with_cores(platform: Platform, cores: int) -> dict[str, Any]:
    """For two cores or more."""
    return {**platform, "cores": cores, "host": hosts.EVENTS}


def _check(s: Mapping[str, Any]) -> None:
    for cache in ("icache", "dcache", *OUTER_CACHES):
        size, ways = s[f"{cache}.size"], s[f"{cache}.assoc"]
        if 0 < size < ways * s["line"]:
            raise InputError(
                f"{cache}.size={values.show_size(size)} is less than one set: "
                f"{ways} way(s) of {s['line']} bytes"
            )
    if s["memory.size"] % 65536:
        raise InputError("memory.size must be a multiple of 64KiB")
    if s["memory"] in DRAMS and (s["memory.latency"], s["memory.bus_bytes"]) != (None, None):
        raise InputError(
            f"{s['memory']} has its own timing; memory.latency and memory.bus_bytes are for "
            f"{' and '.join(SERIAL_MEMORIES)}"
        )
    if s["memory"] == "hbm2" and s["line"] > 64:
        raise InputError("gem5's hbm2 changes pseudo-channel every 64 bytes, so line is at most 64")
    if s["memory.channels"] > 1 and s["memory"] not in DRAMS:
        raise InputError(f"{s['memory']} has one channel, so memory.channels must be 1")
    if s["l3.size"] and not s["l2.size"]:
        raise InputError("an L3 lies below an L2, so it needs l2.size")
    if s["l2.prefetcher"] != "none" and not s["l2.size"]:
        raise InputError("l2.prefetcher fills an L2, so it needs l2.size")
    if s["loop"] and not s["measure"]:
        raise InputError("a workload that loops never ends, so loop needs measure")
    if s["l2.size"] and s["guard.protect"] != "all":
        raise InputError("an L2 holds code and data alike, so it needs guard.protect=all")
    if s["l2.size"] and s["dcache.holds"] == "all":
        raise InputError("an L2 needs two L1s, so it needs dcache.holds=data")
    if s["guard.mac_place"] == "inline" and s["memory"] in DRAMS:
        raise InputError(f"a burst of {s['memory']} has a fixed length, so no tag can be inline")
    if s["host"] == hosts.BATCHED:
        hosts.check_batched(s, "host=batched")
    if s["dcache.write"] == "through":
        hosts.check_batched(s, "dcache.write=through", "l2.size")


def _one_memory(s: Mapping[str, Any]) -> chip.Part:
    memory = {"name": "memory", "start": 0, "size": s["memory.size"], "protected": True}
    memory |= {"read_only": False, "read_cycles": 0, "write_cycles": 0}
    if s["memory"] in DRAMS:
        return memory | {"dram": s["memory"], "channels": s["memory.channels"], "bus": None}
    setup = values.cycles_of(s["memory.latency"], s["clock"])
    bus = [setup, setup, 8 * s["memory.bus_bytes"], 1, 1]
    return memory | {"dram": "", "channels": 1, "bus": bus}


def describe(s: Mapping[str, Any]) -> dict[str, Any]:
    """From whole settings. Raises InputError."""
    _check(s)
    own = (key for key in s if not key.startswith(("guard.", "power.")) and not part_of(key))
    platform = {key: s[key] for key in own if key not in ("platform", "far.scheme")}
    if described := chip.chip_of(s):
        hosts.check_batched(s, "a chip with its own memories")
        if s["layout"] or s["frames"] == "random":
            raise InputError(
                "firmware lies where it was linked, so it can have no layout and no random frames"
            )
        platform["chip"] = described
        platform["measure"] = 0 if described["measure_cycles"] else s["measure"]
    platform["dma"] = chip.streams(s)
    platform["memories"] = described.pop("memories") if described else [_one_memory(s)]
    if s["far.share"]:
        platform["memories"] = tiers.split(s, platform["memories"][0])
    platform["cycle_ticks"] = values.period_ps(s["clock"])
    platform["network_cycles"] = tiers.ticks_of(s, "network.latency") // platform["cycle_ticks"]
    # In the proportions of gem5's O3, whose window is 192.
    platform["issue_queue"] = s["cpu.window"] // 3
    platform["load_queue"] = platform["store_queue"] = s["cpu.window"] // 6
    platform["registers"] = max(256, s["cpu.window"] + 64)
    # A baseline must take its guarded run's host, which guard.queue may decide.
    platform["host"] = hosts.host_of(s)
    return platform
