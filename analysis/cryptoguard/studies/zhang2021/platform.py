"""The paper's system, which every experiment here starts from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cryptoguard.settings import Point, resolve
from cryptoguard.settings.engines import Engine, preset_engines

_MODES = ("gcm", "ccm", "amp-mp", "xts")


def as_in_the_paper(settings: Mapping[str, Any]) -> Point:
    """It protects data, and not code."""
    return resolve({"guard.protect": "data", **settings})


def compared_engines() -> list[Engine]:
    """Those that are set beside the paper's. One of many modes is a platform's, not a design."""
    engines = preset_engines().values()
    return [each for each in engines if each.timing["mode"] in _MODES and not each.modes]
