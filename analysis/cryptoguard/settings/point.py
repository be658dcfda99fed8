"""One complete, checked set of settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any

from cryptoguard.settings import chip, declared, guard, hosts, machine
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

    def __getitem__(self, key: str) -> Any:
        return self.settings[key]

    def with_cores(self, cores: int) -> Point:
        settings = {**self.settings, "cores": cores}
        return replace(self, settings=settings, platform=machine.describe(settings))

    @property
    def engine_is_as_published(self) -> bool:
        return guard.is_as_published(self.engine, self.settings)

    @property
    def warnings(self) -> list[str]:
        found = [declared.SCHEMES[self.guard["scheme"]]["warning"]]
        if self["guard.on_overflow"] == "wrap":
            found.append("guard.on_overflow=wrap is insecure: pads repeat, and replays can pass")
        found += [self.caution, hosts.change_of_host(self.settings)]
        return [each for each in found if each]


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


def resolve(settings: Mapping[str, Any] | None = None) -> Point:
    """Fill in the defaults and check the whole. Raises InputError.

    Args:
        settings: Values by their keys, as in `{"guard.scheme": "tree"}`. The rest keep their
            defaults.
    """
    given = parse_settings(settings or {})
    s, scheme = _with_presets(given)
    chip.refuse_unused(s)
    engine = guard.complete(s, scheme)
    s |= {
        key: value for key, value in SERIAL_MEMORIES.get(s["memory"], {}).items() if s[key] is None
    }
    s = chip.with_defaults(s)

    platform = machine.describe(s)
    parameters = guard.parameters(s, scheme, engine, platform)
    try:
        config = guard.core_config(platform, parameters)
        storage = core.storage(config)
    except ValueError as error:
        raise InputError(f"{s['guard.scheme']} on {engine.name}: {error}") from None
    ignored = tuple(key for key in given if not declared.is_used(key, scheme))
    return Point(
        s, engine, platform, parameters, storage, core.caution(config), "cores" in given, ignored
    )
