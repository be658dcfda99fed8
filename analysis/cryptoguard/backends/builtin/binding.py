"""The simulator's native code, which takes machines and gives measurements."""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any

from cryptoguard.backends.base import Machine
from cryptoguard.backends.builtin.budget import NO_LIMIT
from cryptoguard.backends.processes import Stop
from cryptoguard.results.measurement import Measurement, Profile
from cryptoguard.results.timeline import in_equal_parts
from cryptoguard.settings.guard import MEMORIES, core_config, each_guard
from cryptoguard.support import scheme_libraries
from cryptoguard.support.listening import listener

native: Any = import_module("cryptoguard._builtin")
scheme_libraries.load_into(native)


def spec_of(machine: Machine, page_limit: int = NO_LIMIT) -> Any:
    spec = native.MachineSpec(dict(machine.platform), page_limit)
    for guard in each_guard(machine.guard):
        config, dump = core_config(machine.platform, guard), os.fsencode(machine.dump or "")
        is_chip = "chip" in machine.platform
        spec.protect(config, guard["queue_entries"], dump, is_chip, guard.get(MEMORIES, []))
    return spec


def measurement_of(raw: Any) -> Measurement:
    result = Measurement(raw.status, raw.message, raw.exit_status, "", raw.figures)
    result.timeline = in_equal_parts(raw.timeline)
    if (found := raw.profile).code or found.frames:
        result.profile = Profile(found.code, found.data, found.frames, found.fetches)
    return result


def poll_of(should_stop: Stop, runs: int) -> Callable[[float], bool]:
    """What a host asks now and then, as it goes through so many runs at once."""

    def poll(share_done: float) -> bool:
        listener.get()(runs * min(share_done, 1))
        return should_stop()

    return poll
