"""Near memory and far memory. A page's frame is random, so each tier is a range of addresses."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

from cryptoguard.settings.chip import Part
from cryptoguard.settings.definitions import DRAMS
from cryptoguard.support import values
from cryptoguard.support.errors import InputError

NEAR, FAR = "near", "far"
_STEP = 65536
#: gem5's crossbars take no packet that is a microsecond late.
_LONGEST_TICKS = 900_000


def ticks_of(s: Mapping[str, Any], key: str) -> int:
    """Of a delay, which is rounded up to whole cycles."""
    ticks = values.cycles_of(s[key], s["clock"]) * values.period_ps(s["clock"])
    if ticks > _LONGEST_TICKS:
        raise InputError(f"{key}={s[key]} is more than {_LONGEST_TICKS // 1000}ns")
    return int(ticks)


def _check(s: Mapping[str, Any]) -> None:
    if s["memory"] not in DRAMS:
        raise InputError("far memory lies beside a DRAM, so set platform=cloud or memory=ddr5")
    if s["frames"] != "random":
        raise InputError("far.share is a share of random frames, so leave out frames=ordered")
    if s["guard.ranges"] != "all":
        raise InputError(
            "with far memory, leave out guard.ranges; guard.scheme=none or far.scheme=none leaves "
            "a tier unprotected"
        )
    if s["line"] < 64:
        raise InputError("a CXL link carries lines of 64 bytes, so line is at least 64")
    if s["far.memory"] == "hbm2" and s["line"] > 64:
        raise InputError("gem5's hbm2 changes pseudo-channel every 64 bytes, so line is at most 64")


def split(s: Mapping[str, Any], whole: Part) -> list[Part]:
    """The tiers of the one memory that have any pages."""
    _check(s)
    size = round(whole["size"] * s["far.share"] / 100 / _STEP) * _STEP
    if abs(100 * size / whole["size"] - s["far.share"]) > s["far.share"] / 100:
        raise InputError("a tier is a multiple of 64KiB, so far.share needs a larger memory.size")
    near = whole | {"name": NEAR, "size": whole["size"] - size}
    link = {
        "ticks": ticks_of(s, "far.latency"),
        "rate": round(values.bytes_per_second(s["far.bandwidth"])),
    }
    far = whole | {"name": FAR, "start": near["size"], "size": size, "link": link}
    far |= {
        "dram": s["far.memory"] or s["memory"],
        "channels": s["far.channels"] or whole["channels"],
    }
    return [each for each in (near, far) if each["size"]]


def behind_a_link(guard: Mapping[str, Any], memory: Part) -> dict[str, Any]:
    """What differs for the guard of that memory."""
    # Each guard numbers its lines from 0, so one key would give both the same pads.
    key = hashlib.sha256(f"{FAR} {guard['key']}".encode()).hexdigest()[: len(guard["key"])]
    # The link is its one channel, and holds each access for about as long again as a DRAM does.
    queue = 2 * memory["channels"] * guard["queue_entries"]
    return {"key": key, "queue_entries": queue, "link_rate": memory["link"]["rate"]}
