"""Attack campaigns, and single scripted injections."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits, Machine, Measurement
from cryptoguard.errors import InputError, RunError, warn
from cryptoguard.execution.local import Threads, measure_all
from cryptoguard.execution.planning import Planner, checked, limits_from
from cryptoguard.files import PathLike, about, match
from cryptoguard.programs.catalog import find_workload
from cryptoguard.programs.manifest import Workload
from cryptoguard.results.rows import failure_of
from cryptoguard.settings import Point, resolve, values

KINDS = ("spoof", "relocate", "replay")
_SPELLINGS = {"spoofing": "spoof", "relocation": "relocate", "splice": "relocate"}
_MAX_RUNS = 200
_SECURITY_SETTINGS = ("guard.scheme", "guard.timestamp_bits", "guard.on_overflow")


@dataclass(frozen=True)
class _Target:
    planner: Planner
    workload: Workload
    point: Point

    def measure(self, attacks: Sequence[Mapping[str, Any]]) -> list[Measurement]:
        """One run for each set of attack parameters."""
        guards = [{**self.point.guard, **each} for each in attacks]
        runs = [self.planner.run(self.workload, Machine(self.point.platform, g)) for g in guards]
        results = measure_all(self.planner, runs, Threads())
        for result in results.values():
            if failure := failure_of(self.workload, result):
                raise RunError(*failure)
        return [results[run.key] for run in runs]

    def attacked(
        self, attacks: Sequence[Mapping[str, Any]], clean: Measurement
    ) -> list[Measurement]:
        results = self.measure(attacks)
        if any(result.output != clean.output for result in results):
            raise RunError("output-differs", "the program's output changed under attack")
        return results


class _Tally(Counter[str]):
    def add(self, figures: Mapping[str, float]) -> None:
        for name in ("attacksPlanted", "attacksDetected", "attacksMissed", "detectionCycles"):
            self[name] += round(figures[name])
        self["longest"] = max(self["longest"], round(figures["maxDetectionCycles"]))
        self["runs"] += 1

    @property
    def scored(self) -> int:
        return self["attacksDetected"] + self["attacksMissed"]


def _seed(seed: int, kind: str, run: int) -> int:
    """Neighbouring seeds must not share runs."""
    return int.from_bytes(hashlib.sha256(f"{seed} {kind} {run}".encode()).digest()[:7])


def _campaign(
    target: _Target, clean: Measurement, kinds: Sequence[str], trials: int, seed: int
) -> dict[str, _Tally]:
    """Run the program, with a new seed each time, until enough trials are scored."""
    writes, reads = clean.figures["writebacks"], clean.figures["fills"]
    # Twice the rate that is needed, since some changed groups are never fetched again.
    rates = {k: 2 * trials / max(1, writes if k == "replay" else reads + writes) for k in kinds}
    # An attacker who counts write-backs on the bus waits for a timestamp to come round.
    age = 2 ** target.point["guard.timestamp_bits"] if clean.figures["timestampWraps"] else 1
    tallies = {kind: _Tally() for kind in kinds}
    unfinished = list(kinds)
    for run in range(_MAX_RUNS):
        attacks = [
            {
                "attack": kind,
                "attack_trials": trials - tallies[kind].scored,
                "attack_seed": _seed(seed, kind, run),
                "attack_rate": min(0.5, rates[kind] * 2**run),
                "attack_age": age,
            }
            for kind in unfinished
        ]
        for attack, result in zip(attacks, target.attacked(attacks, clean), strict=True):
            kind = str(attack["attack"])
            tally = tallies[kind]
            tally.add(result.figures)
            hopeless = not tally.scored and run >= 3 and attack["attack_rate"] == 0.5
            if tally.scored >= trials or hopeless:
                unfinished.remove(kind)
        if not unfinished:
            break
    for kind, tally in tallies.items():
        if tally.scored < trials:
            warn(
                f"only {tally.scored} of {trials} {kind} trials were scored: the program seldom "
                "fetches a written group again; try a smaller dcache.size"
            )
    return tallies


def _scripted(
    target: _Target, clean: Measurement, kinds: Sequence[str], script: Mapping[str, Any]
) -> dict[str, _Tally]:
    tallies = {kind: _Tally() for kind in kinds}
    results = target.attacked([{"attack": kind, **script} for kind in kinds], clean)
    for (kind, tally), result in zip(tallies.items(), results, strict=True):
        tally.add(result.figures)
        if not tally["attacksPlanted"]:
            needed = "written twice" if kind == "replay" else "written"
            warn(
                f"no {kind} was made: by that cycle the group was not {needed}, or the run was over"
            )
        elif not tally.scored:
            warn(f"the {kind} was made, but its group was not fetched again")
    return tallies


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


def _row(target: _Target, kind: str, tally: _Tally) -> dict[str, Any]:
    detected = tally["attacksDetected"]
    return {
        "kind": kind,
        "trials": tally.scored,
        "detected": detected,
        "missed": tally["attacksMissed"],
        "mean_cycles_to_detection": tally["detectionCycles"] / detected if detected else None,
        "max_cycles_to_detection": tally["longest"] if detected else None,
        "runs": tally["runs"],
        "workload": target.workload.name,
        "scheme": target.point["guard.scheme"],
        "timestamp_bits": target.point["guard.timestamp_bits"],
        "on_overflow": target.point["guard.on_overflow"],
        "backend": target.planner.backend.name,
    }


def _frame(target: _Target, tallies: Mapping[str, _Tally]) -> pd.DataFrame:
    frame = pd.DataFrame([_row(target, kind, tally) for kind, tally in tallies.items()])
    return frame.astype({"mean_cycles_to_detection": "float64", "max_cycles_to_detection": "Int64"})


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
    backend: str | None = None,
    gem5: PathLike | None = None,
    max_instructions: int | str | None = None,
    timeout: float | str | None = None,
) -> pd.DataFrame:
    """A row for each kind. With an address and a cycle, one injection replaces the campaign.

    A clean run comes first, and raises RunError if it raises an alarm. With `keep`, an
    injection is not undone, so that the run ends as it would on real hardware.
    """
    words = [values.word(each) for each in (kinds.split(",") if isinstance(kinds, str) else kinds)]
    chosen = [match("kind of attack", _SPELLINGS.get(each, each), KINDS) for each in words if each]
    chosen = list(dict.fromkeys(chosen))
    if not chosen:
        raise InputError(f"name a kind of attack: {', '.join(KINDS)}")
    with about("trials"):
        count = values.bounded(values.count, 1, 10**9)(trials)
    with about("seed"):
        seed = values.count(seed)
    point = resolve(settings)
    if point["warmup"]:
        raise InputError("an attack is scored over the whole run, so warmup must be 0")
    is_scripted = address is not None or cycle is not None or keep
    script = _script(point, address, cycle, seed, keep) if is_scripted else None

    host = choose_backend(backend, gem5)
    (found,) = checked(host, [find_workload(workload, args)], [point])
    target = _Target(Planner(host, limits_from(max_instructions, timeout)), found, point)
    (clean,) = target.measure([{}])
    if script:
        tallies = _scripted(target, clean, chosen, script)
    else:
        tallies = _campaign(target, clean, chosen, count, seed)
    return _frame(target, tallies)


def attacks_on_schemes(
    points: Sequence[Point], workload: Workload, trials: int, seed: int = 0
) -> pd.DataFrame:
    """Campaigns against each scheme among some points, with its guard on the default platform.

    What is caught does not depend on the CPU, so these run on the built-in back end.
    """
    planner = Planner(choose_backend("builtin"), Limits())
    schemes = {}
    for point in points:
        settings = {key: point[key] for key in _SECURITY_SETTINGS}
        schemes[tuple(settings.values())] = resolve(settings)
    frames = []
    for point in schemes.values():
        target = _Target(planner, workload, point)
        (clean,) = target.measure([{}])
        frames.append(_frame(target, _campaign(target, clean, KINDS, trials, seed)))
    return pd.concat(frames, ignore_index=True)
