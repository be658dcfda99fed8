"""Firmware's functions, and what their names say of a halt or a wait in them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from elftools.elf.constants import SH_FLAGS

from cryptoguard.programs.symbols import FUNCTION, LABEL, Symbol
from cryptoguard.support.errors import InputError, unknown

#: A function's start, its size and all its names.
Function = tuple[int, int, tuple[str, ...]]

#: The first that matches is a function's role, as src/machine/devices/firmware.hh has them.
_ROLES = {
    "main": re.compile("main"),
    "exits": re.compile("_?exit|_Exit"),
    # FreeRTOS, RT-Thread, Micrium, NuttX, RTX, ChibiOS, RIOT and Zephyr.
    "idles": re.compile(
        "prvIdleTask|rt_thread_idle_entry|idle_thread_entry|OS_TaskIdle|OS_IdleTask|up_idle"
        "|osRtxIdleThread|__idle_thread|idle_thread|arch_cpu_idle"
    ),
    "fails": re.compile(
        r"(?i).*(assert|abort|panic|fatal|error_?handler|stack_?overflow|malloc_?failed|chk_fail).*"
    ),
}


def functions_in(elf: Any, symbols: Sequence[Symbol]) -> list[Function]:
    """In order, and apart. One with no size, as in assembly, goes on to the next."""
    ends = {
        number: each["sh_addr"] + each["sh_size"]
        for number, each in enumerate(elf.iter_sections())
        if each["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
    }
    alike: dict[int, list[Symbol]] = {}
    for each in sorted(symbols, key=lambda s: (s.start, not s.size, s.name[0] == "_", s.name)):
        is_code = each.kind in (FUNCTION, LABEL) and each.start < ends.get(each.section, 0)
        if is_code and each.name[0] not in "$.":
            alike.setdefault(each.start, []).append(each)
    found: list[Function] = []
    for (start, named), following in zip(alike.items(), [*alike, 2**64][1:], strict=True):
        if not found or start >= found[-1][0] + found[-1][1]:
            size = named[0].size or min(following, ends[named[0].section]) - start
            found.append((start, size, tuple(each.name for each in named)))
    return found


def _as_written(name: str) -> str:
    """A compiler adds to the name of a function that it has specialised."""
    return name.partition(".")[0]


def _names(functions: Sequence[Function]) -> set[str]:
    return {_as_written(name) for *_, names in functions for name in names}


def check_name(name: str, functions: Sequence[Function]) -> None:
    if not functions:
        raise InputError("the firmware has no symbols")
    if _as_written(name) not in (known := _names(functions)):
        raise unknown("function", name, known, lists=False)


def with_roles(
    functions: Sequence[Function], entry: int, idle: Collection[str], ends_in: Collection[str]
) -> list[dict[str, Any]]:
    """As the hosts take them."""
    has_main = "main" in _names(functions)
    chosen = {_as_written(name): "idles" for name in idle}
    chosen |= {_as_written(name): "ends" for name in ends_in}

    def role_of(start: int, names: list[str]) -> str:
        roles = [chosen[name] for name in names if name in chosen]
        roles += [role for role, rule in _ROLES.items() if any(map(rule.fullmatch, names))]
        return roles[0] if roles else "ends" * (start == entry and not has_main)

    return [
        {"name": names[0], "start": start, "size": size}
        | {"role": role_of(start, list(map(_as_written, names)))}
        for start, size, names in functions
    ]
