"""Settings for a guard in a gem5 system of the user's own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cryptoguard.settings import declared
from cryptoguard.settings.definitions import presets
from cryptoguard.settings.guard import PARAMETERS
from cryptoguard.settings.keys import parse_settings
from cryptoguard.settings.point import resolve
from cryptoguard.support.errors import InputError


def on_a_board(given: Mapping[str, Any]) -> dict[str, Any]:
    """Unless a platform is named, the guard is one that keeps up with any memory."""
    if given.get("guard.mac_place") == "inline":
        raise InputError("guard.mac_place=inline needs a serial memory of one of our platforms")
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
            del guard[PARAMETERS[key]]
    if given.get("guard.ranges", "all") == "all":
        del guard["protected_ranges"]
    return guard
