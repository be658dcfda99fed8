"""The cycles that the simulator charges for a message, outside any simulation."""

from __future__ import annotations

from typing import NamedTuple

from cryptoguard.settings.engines import find_engine
from cryptoguard.settings.guard import core_config
from cryptoguard.settings.point import resolve
from cryptoguard.support.native import core


class Cycles(NamedTuple):
    latency: int
    #: Until the engine takes the next message.
    interval: int
    #: GHASH or the MAC alone.
    hashing: int


def message_cycles(engine: str, blocks: int, lanes: int | None = None) -> Cycles:
    """For a message of 16-byte blocks, under the standard scheme of the engine's mode."""
    settings = {"guard.engine": engine, "guard.scheme": find_engine(engine).timing["mode"]}
    point = resolve({**settings, **({"guard.lanes": lanes} if lanes else {})})
    return Cycles(*core.engine_cycles(core_config(point.platform, point.guard), blocks))


def hash_cycles(engine: str, blocks: int, lanes: int | None = None) -> int:
    return message_cycles(engine, blocks, lanes).hashing
