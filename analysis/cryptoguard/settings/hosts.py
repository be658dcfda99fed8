"""Which of the built-in back end's two hosts times a machine."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cryptoguard.settings.chip import parts
from cryptoguard.settings.definitions import DRAMS, KEYS
from cryptoguard.settings.keys import show
from cryptoguard.support.errors import InputError

BATCHED, EVENTS = "batched", "events"
#: With any other value of one of these, the order of accesses may depend on time.
_BATCHED_AT_DEFAULT = (
    *("cpu", "cores", "mshrs", "guard.queue"),
    *("loop", "fast_forward", "sample", "l2.prefetcher", "network.latency"),
)


def _beyond_batches(s: Mapping[str, Any]) -> list[str]:
    beyond = [key for key in _BATCHED_AT_DEFAULT if s[key] != KEYS[key].default]
    asks_for_events = s.get("host") == EVENTS and not parts(s, "memories")
    return beyond + ["memory"] * (s["memory"] in DRAMS) + ["host"] * asks_for_events


def host_of(settings: Mapping[str, Any]) -> str:
    return EVENTS if _beyond_batches(settings) else BATCHED


def check_batched(s: Mapping[str, Any], what: str, *more: str) -> None:
    """Raise InputError unless the batched host can time the machine, and `more` are all zero."""
    if beyond := _beyond_batches(s) + [key for key in more if s[key]]:
        named = ", ".join(f"{key}={show(key, s[key])}" for key in beyond)
        raise InputError(f"{what} needs one in-order core with blocking caches; leave out {named}")


def change_of_host(s: Mapping[str, Any]) -> str:
    """A warning, if something else than `host` has chosen the host."""
    if s["host"] == EVENTS and host_of(s) == BATCHED:
        return "firmware needs an exact clock, so it runs on the batched host whatever host says"
    if _beyond_batches(s) != ["guard.queue"]:
        return ""
    return (
        "only the built-in back end's event-driven host times a guard.queue other than "
        f"{KEYS['guard.queue'].default}; to compare sizes of the queue on one host, set host=events"
    )
