"""Each engine's latency and throughput as the model computes them, beside what is published."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cryptoguard.backends.engine_model import message_cycles
from cryptoguard.reports.tables import Table
from cryptoguard.settings.engines import find_engine, preset_engines
from cryptoguard.support.files import PathLike

#: Long enough that start-up vanishes, and whole batches for every preset.
_LONG_MESSAGE = 9 * 2**24
_GROUP_BLOCKS = 4

_SHORT_NAMES = {
    "name": "engine",
    "group_cycles": "latency",
    "issue_cycles": "interval",
    "clock_mhz": "MHz",
    "group_throughput_gbps": "groups Gbps",
    "throughput_gbps": "sustained Gbps",
    "published_gbps": "published Gbps",
    "area_mm2": "mm²",
    "slices": "slices",
    "technology": "in",
    "power_mw": "mW",
}


def _row(given: str) -> dict[str, Any]:
    engine = find_engine(given)
    facts, group = engine.facts, message_cycles(given, _GROUP_BLOCKS)

    def gbps(blocks: int, cycles: int) -> float | None:
        return (
            0.128 * blocks * facts["clock_mhz"] / cycles
            if cycles and "clock_mhz" in facts
            else None
        )

    published = facts.get("published_gbps")
    if "published_tag_gbps" in facts:
        # That paper counts the tag's bits once a cycle; each lane takes a block in that time.
        published = facts["published_tag_gbps"] * engine.timing["lanes"]
    return {
        "name": engine.name,
        "source": facts["source"],
        "mode": engine.timing["mode"],
        "lanes": engine.timing["lanes"],
        "group_cycles": group.latency,
        "issue_cycles": group.interval,
        "clock_mhz": facts.get("clock_mhz"),
        "throughput_gbps": gbps(_LONG_MESSAGE, message_cycles(given, _LONG_MESSAGE).latency),
        "group_throughput_gbps": gbps(_GROUP_BLOCKS, group.interval),
        "published_gbps": published,
        **{key: facts.get(key) for key in ("area_mm2", "slices", "technology", "power_mw")},
        **{key: ", ".join(facts.get(key, [])) for key in ("assumed", "measured")},
        "note": facts.get("note", ""),
    }


def engine_frame(files: Sequence[PathLike] = ()) -> pd.DataFrame:
    names = [name for name, each in preset_engines().items() if each.timing["mode"] != "none"]
    frame = pd.DataFrame([_row(name) for name in (*names, *map(str, files))])
    return frame.astype({"slices": "Int64"})


def engine_tables(frame: pd.DataFrame | None = None) -> list[Table]:
    frame = engine_frame() if frame is None else frame
    figures = frame[list(_SHORT_NAMES)].rename(columns=_SHORT_NAMES)
    caption = (
        "Latency and issue interval are cycles for a 64-byte group. The rates are at the published "
        "clock: for groups back to back, and sustained over one long message."
    )
    sources = frame[["name", "source", "assumed", "measured", "note"]].rename(columns=_SHORT_NAMES)
    return [
        Table("engines", caption, figures, digits=4),
        Table("engine-sources", "Where each engine comes from, and what is assumed.", sources),
    ]
