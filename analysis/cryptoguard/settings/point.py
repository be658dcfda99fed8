"""One complete, checked set of settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any

from cryptoguard.settings import chip, declared, guard, hosts, machine, ranges, tiers
from cryptoguard.settings.definitions import KEYS, SERIAL_MEMORIES, presets
from cryptoguard.settings.engines import Engine
from cryptoguard.settings.keys import parse_settings
from cryptoguard.settings.platforms import over, platform_settings
from cryptoguard.support.errors import InputError
from cryptoguard.support.native import core


@dataclass(frozen=True)
class Point:
    """One complete, checked set of settings, as `resolve` makes it. Index it by a key."""

    settings: Mapping[str, Any]
    engine: Engine
    #: The machine's description, which is all that a baseline depends on.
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
    #: The same machine under each further guard, where memories have their own.
    others: tuple[Point, ...] = ()

    def __getitem__(self, key: str) -> Any:
        return self.settings[key]

    def with_cores(self, cores: int) -> Point:
        settings = {**self.settings, "cores": cores}
        return replace(self, settings=settings, platform=machine.describe(settings))

    def check_one_guard(self, what: str) -> None:
        if self.others:
            advice = "set far.share to 0 or 100"
            if "chip" in self.platform:
                advice = "choose the memories of one with guard.ranges"
            raise InputError(
                f"{what} is of one guard, and these memories have {1 + len(self.others)}; {advice}"
            )

    @property
    def engine_is_as_published(self) -> bool:
        return guard.is_as_published(self.engine, self.settings)

    @property
    def warnings(self) -> list[str]:
        found = [declared.SCHEMES[self.guard["scheme"]]["warning"]]
        if self["guard.on_overflow"] == "wrap":
            found.append("guard.on_overflow=wrap is insecure: pads repeat, and replays can pass")
        found += [self.caution, hosts.change_of_host(self.settings)]
        found += [warning for other in self.others for warning in other.warnings]
        return [each for each in found if each]


def _with_presets(given: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The settings so far, and the scheme that the core knows them by."""
    s = {name: key.default for name, key in KEYS.items()}
    platform = given.get("platform", s["platform"])
    given = over(platform_settings(platform), dict(given))
    # Results hold every setting, so a file's name is enough to tell it by.
    given["platform"] = PureWindowsPath(platform).name
    if given.get("far.share"):
        given.setdefault("frames", "random")
    name = given.get("guard.scheme", s["guard.scheme"])
    preset = parse_settings(presets()["scheme"].get(name, {}))
    return {**s, **preset, **given, "guard.scheme": name}, preset.get("guard.scheme", name)


def _under_one_guard(
    given: Mapping[str, Any], s: dict[str, Any], scheme: str, memories: Sequence[chip.Part] = ()
) -> Point:
    """From what _with_presets made of `given`. It protects only those memories, if any."""
    if s["dcache.holds"] == "all" and given.get("icache.size"):
        raise InputError("with dcache.holds=all there is no I-cache, so leave out icache.size")
    engine = guard.complete(s, scheme)
    s = _with_memories(s)

    platform = machine.describe(s)
    spans = ranges.protected_spans(s) or list(map(chip.span_of, platform["memories"]))
    spans = ranges.spans_in(spans, list(memories)) if memories else spans
    parameters = guard.parameters(s, scheme, engine, platform, spans)
    try:
        config = guard.core_config(platform, parameters)
        storage = core.storage(config)
    except ValueError as error:
        raise InputError(f"{s['guard.scheme']} on {engine.name}: {error}") from None
    ignored = tuple(key for key in given if not declared.is_used(key, scheme))
    return Point(
        s, engine, platform, parameters, storage, core.caution(config), "cores" in given, ignored
    )


def _with_memories(s: Mapping[str, Any]) -> dict[str, Any]:
    usual = SERIAL_MEMORIES.get(s["memory"], {})
    return chip.with_defaults({**s, **{key: usual[key] for key in usual if s[key] is None}})


def _under_several(given: Mapping[str, Any], s: Mapping[str, Any]) -> Point:
    """A row is of the guard that guard.scheme names, or else of the last memory's."""
    groups = ranges.guards(s)
    if "guard.scheme" in given and s["guard.scheme"] not in (scheme for scheme, _ in groups):
        raise InputError(
            f"guard.scheme={s['guard.scheme']} would protect nothing, since each memory has a "
            "scheme of its own"
        )
    points: list[Point] = []
    names: dict[str, str] = {}
    for scheme, engine in sorted(groups, key=lambda of: (of[0] == s["guard.scheme"], not of[1])):
        own = {**given, "guard.scheme": scheme} | ({"guard.engine": engine} if engine else {})
        memories = groups[scheme, engine]
        point = _under_one_guard(own, *_with_presets(own), memories)
        points.append(
            replace(point, guard={**point.guard, guard.MEMORIES: [m["name"] for m in memories]})
        )
        names |= {f"memories.{m['name']}.engine": point.engine.name for m in memories if engine}
    main = _together(points)
    parameters = {key: value for key, value in main.guard.items() if key != guard.MEMORIES}
    return replace(main, settings={**main.settings, **names}, guard=parameters)


def _together(points: Sequence[Point]) -> Point:
    """The last, with the guards of the others."""
    *others, main = points
    return replace(
        main,
        guard={**main.guard, **({guard.OTHERS: [each.guard for each in others]} if others else {})},
        storage={
            name: (max if name == "tree_levels" else sum)(each.storage[name] for each in points)
            for name in main.storage
        },
        ignored=tuple(key for key in main.ignored if all(key in each.ignored for each in others)),
        others=tuple(others),
    )


def _in_tiers(given: Mapping[str, Any], near: Point) -> Point:
    """Each tier has a guard of its own, and a row has the settings of the near one."""
    points = []
    for memory in reversed(near.platform["memories"]):
        is_far = memory["name"] == tiers.FAR
        own = {**given, "guard.scheme": (is_far and near["far.scheme"]) or near["guard.scheme"]}
        point = _under_one_guard(own, *_with_presets(own), [memory])
        parameters = {**point.guard, guard.MEMORIES: [memory["name"]]}
        parameters |= tiers.behind_a_link(parameters, memory) if is_far else {}
        points.append(replace(point, guard=parameters))
    whole = _together(points)
    return replace(whole, settings={**whole.settings, "guard.scheme": near["guard.scheme"]})


def resolve(settings: Mapping[str, Any] | None = None) -> Point:
    """Fill in the defaults and check the whole. Raises InputError.

    Args:
        settings: Values by their keys, as in `{"guard.scheme": "tree"}`. The rest keep their
            defaults.
    """
    given = parse_settings(settings or {})
    s, scheme = _with_presets(given)
    chip.refuse_unused(s)
    if any("scheme" in each or "engine" in each for each in chip.parts(s, "memories")):
        return _under_several(given, _with_memories(s))
    point = _under_one_guard(given, s, scheme)
    return _in_tiers(given, point) if s["far.share"] else point
