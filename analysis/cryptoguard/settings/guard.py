"""From settings to a guard: its engine, and the parameters of its SimObject and of the core."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cryptoguard.settings import chip, declared, ranges
from cryptoguard.settings.definitions import OWN
from cryptoguard.settings.engines import Engine, find_engine
from cryptoguard.settings.keys import show
from cryptoguard.settings.machine import Platform, end_of_memory, off_chip
from cryptoguard.support import values
from cryptoguard.support.errors import InputError
from cryptoguard.support.native import core

#: The settings that an engine decides, unless they are given.
FROM_ENGINE = ("lanes", "timestamp_cycles", "aes_cycles", "issue_cycles")

#: The settings that are SimObject parameters as they stand.
PARAMETERS = {
    **{key: parameter.name for key, parameter in declared.SETTINGS.items()},
    "guard.queue": "queue_entries",
}
#: The SimObject's parameters that are not the core's.
_OF_THE_HOST = ("queue_entries", "engine_clock", "engine_ratio", "protected_ranges")
#: With several guards: the memories of one, and all the others as a list.
MEMORIES, OTHERS = "memories", "others"


def is_as_published(engine: Engine, settings: Mapping[str, Any]) -> bool:
    same = all(settings[f"guard.{name}"] == engine.timing[name] for name in FROM_ENGINE)
    return same and settings["guard.latency"] == "own"


def _engine_for(name: str | None, own: Engine) -> Engine:
    if name is None or values.word(name) == OWN:
        return own
    engine, mode = find_engine(name), own.timing["mode"]
    if not engine.modes:
        return engine
    return engine.in_mode(mode) if mode in engine.modes else own


def complete(s: dict[str, Any], scheme: str) -> Engine:
    """Fill in the settings that are left to the scheme or to its engine, and return that."""
    about_scheme = declared.SCHEMES[scheme]
    engine = _engine_for(s["guard.engine"], find_engine(about_scheme["engine"]))

    # What a scheme has no use for is dropped, so that one sweep can cover them all.
    if about_scheme["engine"] == "none":
        engine = find_engine("none")
        s.update({f"guard.{name}": None for name in (*FROM_ENGINE, "clock")})
        s["guard.latency"] = "own"
    if not about_scheme["authenticates"]:
        s["guard.group"] = None

    s |= {key: own for key, own in declared.own_settings(scheme).items() if s[key] == OWN}

    if s["guard.clock"] == "published":
        if "clock_mhz" not in engine.facts:
            raise InputError(f"the engine {engine.name} has no published clock")
        s["guard.clock"] = values.clock(f"{engine.facts['clock_mhz']}MHz")
    derived = {
        **{f"guard.{name}": engine.timing[name] for name in FROM_ENGINE},
        "guard.clock": s["clock"],
        "guard.group": s["line"],
        "guard.on_overflow": "halt" if engine.timing["fixed_key"] else "rekey",
    }
    s.update({key: value for key, value in derived.items() if s[key] is None})
    s["guard.engine"] = engine.name
    return engine


def parameters(
    s: Mapping[str, Any], scheme: str, engine: Engine, platform: Platform, spans: list[chip.Span]
) -> dict[str, Any]:
    if max(end for _, end in spans) > end_of_memory(platform):
        raise InputError(
            f"guard.ranges goes past the {show('memory.size', s['memory.size'])} of memory"
        )
    timing, latency = dict(engine.timing), s["guard.latency"]
    fixed = ranges.spans_in(spans, [each for each in platform["memories"] if each["read_only"]])
    return {
        **({"read_only_bytes": sum(end - start for start, end in fixed)} if fixed else {}),
        "scheme": scheme,
        "engine_mode": timing.pop("mode"),
        **timing,
        **{parameter: s[key] for key, parameter in PARAMETERS.items()},
        # In cycles, since the core knows only a period that is rounded to picoseconds.
        "latency": "" if latency == OWN else str(values.cycles_of(latency, s["guard.clock"])),
        "engine_clock": f"{float(10**12 / values.hertz(s['guard.clock'])):.12g}ps",
        # Not from the core's period, which is rounded to picoseconds.
        "engine_ratio": float(values.hertz(s["clock"]) / values.hertz(s["guard.clock"])),
        "protected_ranges": spans,
        "bus_bytes": s["memory.bus_bytes"] or 0,
    }


def each_guard(guard: Mapping[str, Any] | None) -> list[Mapping[str, Any]]:
    """The last stands before every memory that no other names."""
    return [*guard.get(OTHERS, ()), guard] if guard else []


def core_config(platform: Platform, guard: Mapping[str, Any]) -> Any:
    """What the SimObject would hand the core, for use outside gem5."""
    given = {name: each.default for name, each in declared.PARAMETERS.items()} | dict(guard)
    foreign = (*_OF_THE_HOST, MEMORIES, OTHERS)
    channels = sum(
        1 if "link" in each else each["channels"]
        for each in off_chip(platform)
        # The guards of a chip share its buses.
        if "chip" in platform or MEMORIES not in guard or each["name"] in guard[MEMORIES]
    )
    return core.Config(
        {name: str(value) for name, value in given.items() if name not in foreign},
        line_bytes=platform["line"],
        cycle_ticks=platform["cycle_ticks"],
        engine_ratio=guard["engine_ratio"],
        channels=channels,
        metadata_base=end_of_memory(platform),
        protected_ranges=guard["protected_ranges"],
    )
