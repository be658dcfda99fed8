"""One complete, checked set of settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any

from cryptoguard.settings import chip, declared
from cryptoguard.settings.definitions import (
    DRAMS,
    KEYS,
    OUTER_CACHES,
    OWN,
    SERIAL_MEMORIES,
    presets,
)
from cryptoguard.settings.engines import Engine, find_engine
from cryptoguard.settings.keys import parse_settings, part_of, show
from cryptoguard.settings.platforms import over, platform_settings
from cryptoguard.support import values
from cryptoguard.support.errors import InputError
from cryptoguard.support.native import core

#: The settings that an engine decides, unless they are given.
FROM_ENGINE = ("lanes", "timestamp_cycles", "aes_cycles", "issue_cycles")

#: The settings that are SimObject parameters as they stand.
_PARAMETERS = {
    **{key: parameter.name for key, parameter in declared.SETTINGS.items()},
    "guard.queue": "queue_entries",
}
#: The SimObject's parameters that are not the core's.
_OF_THE_HOST = ("queue_entries", "engine_clock", "engine_ratio", "protected_ranges")
#: With any other value of one of these, the order of accesses may depend on time.
_BATCHED_AT_DEFAULT = (
    "cpu",
    "cores",
    "mshrs",
    "guard.queue",
    "loop",
    "fast_forward",
    "l2.prefetcher",
)


def beyond_batches(settings: Mapping[str, Any]) -> list[str]:
    """The settings that take the built-in back end off its batched path."""
    beyond = [key for key in _BATCHED_AT_DEFAULT if settings[key] != KEYS[key].default]
    return beyond + ["memory"] * (settings["memory"] in DRAMS)


def is_batched(settings: Mapping[str, Any]) -> bool:
    return not beyond_batches(settings)


def platform_with_cores(platform: Mapping[str, Any], cores: int) -> dict[str, Any]:
    """For two cores or more."""
    return {**platform, "cores": cores, "batched": False}


def is_as_published(engine: Engine, settings: Mapping[str, Any]) -> bool:
    same = all(settings[f"guard.{name}"] == engine.timing[name] for name in FROM_ENGINE)
    return same and settings["guard.latency"] == "own"


@dataclass(frozen=True)
class Point:
    """One complete, checked set of settings, as `resolve` makes it. Index it by a key."""

    settings: Mapping[str, Any]
    engine: Engine
    #: All that a baseline depends on.
    platform: Mapping[str, Any]
    #: The SimObject's parameters.
    guard: Mapping[str, Any]
    #: Bytes that the scheme keeps on chip and off it.
    storage: Mapping[str, int]
    #: What the scheme has to say of these values.
    caution: str = ""
    #: A mix overrides only the cores of a platform, or the default.
    cores_are_given: bool = field(default=False, compare=False)
    #: The settings that were given, and that the scheme has no use for.
    ignored: tuple[str, ...] = field(default=(), compare=False)

    def __getitem__(self, key: str) -> Any:
        return self.settings[key]

    def with_cores(self, cores: int) -> Point:
        platform = platform_with_cores(self.platform, cores)
        return replace(self, settings={**self.settings, "cores": cores}, platform=platform)

    @property
    def engine_is_as_published(self) -> bool:
        return is_as_published(self.engine, self.settings)

    @property
    def warnings(self) -> list[str]:
        found = [declared.SCHEMES[self.guard["scheme"]]["warning"]]
        if self["guard.on_overflow"] == "wrap":
            found.append("guard.on_overflow=wrap is insecure: pads repeat, and replays can pass")
        found.append(self.caution)
        return [each for each in found if each]


def off_chip(platform: Mapping[str, Any]) -> list[chip.Part]:
    """Those of a chip's memories that lie behind the caches."""
    memories = platform["chip"]["memories"] if "chip" in platform else []
    return [each for each in memories if each["bus"]]


def end_of_memory(platform: Mapping[str, Any]) -> int:
    if "chip" in platform:
        return chip.span_of(platform["chip"]["memories"][-1])[1]
    return int(platform["memory.size"])


def core_config(platform: Mapping[str, Any], guard: Mapping[str, Any]) -> Any:
    """What the SimObject would hand the core, for use outside gem5."""
    given = {name: each.default for name, each in declared.PARAMETERS.items()} | dict(guard)
    return core.Config(
        {name: str(value) for name, value in given.items() if name not in _OF_THE_HOST},
        line_bytes=platform["line"],
        cycle_ticks=platform["cycle_ticks"],
        engine_ratio=guard["engine_ratio"],
        channels=len(off_chip(platform)) or platform["memory.channels"],
        metadata_base=end_of_memory(platform),
        protected_ranges=guard["protected_ranges"],
    )


def _check_platform(s: Mapping[str, Any]) -> None:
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


def _check_one_blocking_core(s: Mapping[str, Any], what: str, *more: str) -> None:
    if beyond := beyond_batches(s) + [key for key in more if s[key]]:
        named = ", ".join(f"{key}={show(key, s[key])}" for key in beyond)
        raise InputError(f"{what} needs one in-order core with blocking caches; leave out {named}")


def _platform(s: Mapping[str, Any]) -> dict[str, Any]:
    own = (key for key in s if not key.startswith("guard.") and not part_of(key))
    platform = {key: s[key] for key in own if key != "platform"}
    if s["dcache.write"] == "through":
        _check_one_blocking_core(s, "dcache.write=through", "l2.size")
    if described := chip.chip_of(s):
        _check_one_blocking_core(s, "a chip with its own memories")
        if s["layout"] or s["frames"] == "random":
            raise InputError(
                "firmware lies where it was linked, so it can have no layout and no random frames"
            )
        platform["chip"] = described
    platform["cycle_ticks"] = values.period_ps(s["clock"])
    platform["setup_cycles"] = values.cycles_of(s["memory.latency"] or 0, s["clock"])
    platform["bus_bytes"] = s["memory.bus_bytes"] or 0
    # In the proportions of gem5's O3, whose window is 192.
    platform["issue_queue"] = s["cpu.window"] // 3
    platform["load_queue"] = platform["store_queue"] = s["cpu.window"] // 6
    platform["registers"] = max(256, s["cpu.window"] + 64)
    # A baseline must take its guarded run's path, which guard.queue may decide.
    platform["batched"] = is_batched(s)
    return platform


def _fixed_latency(s: Mapping[str, Any]) -> str:
    """In cycles, since the core knows only a period that is rounded to picoseconds."""
    if s["guard.latency"] == "own":
        return ""
    return str(values.cycles_of(s["guard.latency"], s["guard.clock"]))


def _guard(
    s: Mapping[str, Any], scheme: str, engine: Engine, platform: Mapping[str, Any]
) -> dict[str, Any]:
    spans = chip.protected_spans(s) or [(0, s["memory.size"])]
    if max(end for _, end in spans) > end_of_memory(platform):
        raise InputError(
            f"guard.ranges goes past the {show('memory.size', s['memory.size'])} of memory"
        )
    timing = dict(engine.timing)
    return {
        "scheme": scheme,
        "engine_mode": timing.pop("mode"),
        **timing,
        **{parameter: s[key] for key, parameter in _PARAMETERS.items()},
        "latency": _fixed_latency(s),
        "engine_clock": f"{float(10**12 / values.hertz(s['guard.clock'])):.12g}ps",
        # Not from the core's period, which is rounded to picoseconds.
        "engine_ratio": float(values.hertz(s["clock"]) / values.hertz(s["guard.clock"])),
        "protected_ranges": spans,
        "bus_bytes": platform["bus_bytes"],
    }


def _with_presets(given: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The settings so far, and the scheme that the core knows them by."""
    s = {name: key.default for name, key in KEYS.items()}
    platform = given.get("platform", s["platform"])
    given = over(platform_settings(platform), dict(given))
    # Results hold every setting, so a file's name is enough to tell it by.
    given["platform"] = PureWindowsPath(platform).name
    name = given.get("guard.scheme", s["guard.scheme"])
    preset = parse_settings(presets()["scheme"].get(name, {}))
    return {**s, **preset, **given, "guard.scheme": name}, preset.get("guard.scheme", name)


def _engine_for(name: str | None, own: Engine) -> Engine:
    if name is None or values.word(name) == OWN:
        return own
    engine, mode = find_engine(name), own.timing["mode"]
    if not engine.modes:
        return engine
    return engine.in_mode(mode) if mode in engine.modes else own


def resolve(settings: Mapping[str, Any] | None = None) -> Point:
    """Fill in the defaults and check the whole. Raises InputError.

    Args:
        settings: Values by their keys, as in `{"guard.scheme": "tree"}`. The rest keep their
            defaults.
    """
    given = parse_settings(settings or {})
    s, scheme = _with_presets(given)
    chip.refuse_unused(s)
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
        **SERIAL_MEMORIES.get(s["memory"], {}),
        "guard.clock": s["clock"],
        "guard.group": s["line"],
        "guard.on_overflow": "halt" if engine.timing["fixed_key"] else "rekey",
    }
    s.update({key: value for key, value in derived.items() if s[key] is None})
    s["guard.engine"] = engine.name
    s = chip.with_defaults(s)

    _check_platform(s)
    platform = _platform(s)
    guard = _guard(s, scheme, engine, platform)
    try:
        config = core_config(platform, guard)
        storage = core.storage(config)
    except ValueError as error:
        raise InputError(f"{s['guard.scheme']} on {engine.name}: {error}") from None
    ignored = tuple(key for key in given if not declared.is_used(key, scheme))
    return Point(
        s, engine, platform, guard, storage, core.caution(config), "cores" in given, ignored
    )


def on_a_board(given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings for a gem5 system of the user's own, whose guard keeps up with its memory."""
    return dict(given) if "platform" in given else {**presets()["board"], **given}


def guard_parameters(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that put a preset engine or scheme in a gem5 system of your own.

    Args:
        settings: Values by their keys, as in `{"guard.scheme": "tree"}`.
    """
    given = parse_settings(settings)
    # The user's memory may be of any size.
    largest = {"memory.size": "1024GiB"} if "guard.ranges" in given else {}
    point = resolve(largest | on_a_board(given))
    guard = dict(point.guard)
    for name in ("group_bytes", "metadata_cache_bytes", "tag_cache_bytes"):
        guard[name] = f"{guard[name]}B"
    if guard["latency"]:
        guard["latency"] = str(point["guard.latency"])  # A time, on the system's own clock.
    # These belong to the system, unless they were asked for.
    del guard["bus_bytes"], guard["engine_ratio"]
    for key, name in (("group", "group_bytes"), ("clock", "engine_clock")):
        if f"guard.{key}" not in given:
            del guard[name]
    # So that these follow the scheme, should the caller change it.
    for key, own in declared.own_settings(guard["scheme"]).items():
        if key not in (*given, "guard.mac_place") and point[key] == own:
            del guard[_PARAMETERS[key]]
    if given.get("guard.ranges", "all") == "all":
        del guard["protected_ranges"]
    return guard
