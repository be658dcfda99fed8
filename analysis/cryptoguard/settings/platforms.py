"""A platform: a preset, or a file of the user's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from cryptoguard.settings.definitions import DRAMS, presets
from cryptoguard.settings.keys import parse_settings
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.files import check_format, is_toml, path_from, read_toml


def platform_settings(name: str) -> dict[str, Any]:
    """A file or a preset may start from a preset, which it names as `platform`."""
    if not is_toml(name):
        given = parse_settings(presets()["platform"][name])
        return (
            over(platform_settings(given.pop("platform")), given) if "platform" in given else given
        )
    path = path_from(Path(), name)
    with about(path):
        table = read_toml(path)
        check_format(table, 1)
        given = parse_settings(
            {k: v for k, v in table.items() if k not in ("format", "description")}
        )
        if not given:
            raise InputError("it has no settings")
        base = given.pop("platform", "paper")
        if is_toml(base):
            raise InputError("a platform's file can start only from a preset")
        for key, value in given.items():
            if key.endswith(".engine") and is_toml(value):
                given[key] = str(path_from(path.parent, value))
        preset = platform_settings(base)
        if any(key.startswith("memories.") for key in given):
            preset = {k: v for k, v in preset.items() if not k.startswith("memories.")}
        return over(preset, given)


def over(preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """What is given wins, and a part that it replaces takes the preset's settings for it along."""
    dropped = ["l2.prefetcher"] * (given.get("l2.size") == 0)
    if given.get("l2.size") or any(key.startswith("icache.") for key in given):
        dropped.append("dcache.holds")
    memory = given.get("memory", preset.get("memory", "ssram"))
    if memory != preset.get("memory", "ssram"):
        dropped += ["memory.latency", "memory.bus_bytes"]
        dropped += ["memory.channels"] * (memory not in DRAMS)
    return {**{key: value for key, value in preset.items() if key not in dropped}, **given}
