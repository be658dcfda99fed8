"""Attack one workload at one point."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.execution.campaigns import KINDS, Target, campaign, inject
from cryptoguard.execution.checks import checked, limits_from, on_its_chip, recognised
from cryptoguard.execution.crashes import CRASH, crashes
from cryptoguard.execution.planning import Planner
from cryptoguard.programs import traces
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.mixes import fitted
from cryptoguard.programs.standard_input import with_stdin
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.definitions import UNCOUNTED
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.files import PathLike
from cryptoguard.support.names import match

_SPELLINGS = {"spoofing": "spoof", "relocation": "relocate", "splice": "relocate"}


def _script(point: Point, address: object, cycle: object, seed: int, keep: bool) -> dict[str, Any]:
    if address is None or cycle is None:
        raise InputError("one injection needs both an address and a cycle")
    with about("address"):
        place = values.size(address)
    if not any(start <= place < end for start, end in point.guard["protected_ranges"]):
        raise InputError(
            f"{place:#x} is not a protected physical address; --dump-memory lists some"
        )
    with about("cycle"):
        return {
            "attack_scripted": True,
            "attack_trials": 1,
            "attack_address": place,
            "attack_cycle": values.count(cycle),
            "attack_seed": seed,
            "attack_undo": not keep,
        }


def attack(
    workload: PathLike,
    settings: Mapping[str, Any] | None = None,
    *,
    kinds: str | Sequence[str] = KINDS,
    trials: int | str = 100,
    seed: int | str = 0,
    address: int | str | None = None,
    cycle: int | str | None = None,
    keep: bool = False,
    args: Sequence[str] = (),
    stdin: PathLike | object | None = None,
    backend: str | None = None,
    gem5: PathLike | None = None,
    max_instructions: int | str | None = None,
    timeout: float | str | None = None,
    **trace_options: Any,
) -> pd.DataFrame:
    """Change off-chip memory while a workload runs, and return a row for each kind of attack.

    A clean run comes first, and raises RunError if it raises an alarm.

    Args:
        workload: A bundled name, a manifest, a static program or a trace; or `"A+B"`, for one on
            each core.
        settings: Values by their keys, as in `{"guard.scheme": "tree"}`. The rest keep their
            defaults.
        kinds: Any of `"spoof"`, `"relocate"`, `"replay"` and `"crash"`; by default, the first
            three. A crash cuts the power, and its row has columns of its own.
        trials: How many attacks of each kind to make.
        seed: The seed of the random choices.
        address: With a cycle, one injection at this physical address replaces the campaign.
        cycle: The cycle of that injection.
        keep: Whether to leave that injection in place, so that the run ends as it would on real
            hardware.
        args: The program's own arguments.
        stdin: A file for the program to read, or `"-"` for this process's own standard input.
        backend: `"builtin"` or `"gem5"`. It is the first, unless `gem5` is given.
        gem5: The gem5 binary; by default, `$CRYPTOGUARD_GEM5`.
        max_instructions: A run that goes on for longer fails.
        timeout: A run that takes more seconds of the host's time fails.
        **trace_options: How to read a trace, as for `run`.
    """
    reading = traces.keywords(trace_options)
    words = [values.word(each) for each in (kinds.split(",") if isinstance(kinds, str) else kinds)]
    known = (*KINDS, CRASH)
    chosen = [match("kind of attack", _SPELLINGS.get(each, each), known) for each in words if each]
    chosen = list(dict.fromkeys(chosen))
    if not chosen:
        raise InputError(f"name a kind of attack: {', '.join(known)}")
    with about("trials"):
        count = values.bounded(values.count, 1, 10**9)(trials)
    with about("seed"):
        seed = values.count(seed)
    host, found = choose_backend(backend, gem5), find_workload(workload, args)
    point = resolve(on_its_chip(host, found, settings))
    point.check_one_guard("an attack")
    if any(point[key] for key in UNCOUNTED):
        raise InputError(
            "an attack is scored over the whole run, so fast_forward, warmup and skip must be 0"
        )
    is_scripted = address is not None or cycle is not None or keep
    if is_scripted and CRASH in chosen:
        raise InputError(
            "the power is cut at random accesses, so a crash takes no address or cycle"
        )
    script = _script(point, address, cycle, seed, keep) if is_scripted else None

    with with_stdin(found, stdin) as found:
        (ready,) = checked(host, recognised(host, [found], reading), [point])
        target = Target(
            Planner(host, limits_from(max_instructions, timeout)), ready, fitted(point, ready)
        )
        if script:
            return inject(target, chosen, script)
        changes = [kind for kind in chosen if kind != CRASH]
        frames = [campaign(target, changes, count, seed)] if changes else []
        frames += [crashes(target, count, seed)] if CRASH in chosen else []
    return pd.concat(frames, ignore_index=True)
