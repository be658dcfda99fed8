"""Attack campaigns, and single scripted injections."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Backend, Limits, Machine
from cryptoguard.execution.local import measure_or_raise
from cryptoguard.execution.planning import Planner
from cryptoguard.programs import firmware
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement, stat
from cryptoguard.settings import KEYS, Point, resolve
from cryptoguard.settings.definitions import UNCOUNTED
from cryptoguard.settings.guard import core_config
from cryptoguard.settings.hosts import BATCHED, host_of
from cryptoguard.support.errors import InputError, RunError, warn
from cryptoguard.support.files import is_toml
from cryptoguard.support.native import core
from cryptoguard.support.scheme_libraries import scheme_sha256

KINDS = ("spoof", "relocate", "replay")
MAX_RUNS = 200


@dataclass(frozen=True)
class Target:
    planner: Planner
    workload: Workload
    point: Point

    def description(self) -> dict[str, Any]:
        """The columns of a campaign's row that say what was attacked."""
        return {
            "workload": self.workload.name,
            "scheme": self.point["guard.scheme"],
            "timestamp_bits": self.point["guard.timestamp_bits"],
            "on_overflow": self.point["guard.on_overflow"],
            "backend": self.planner.backend.name,
            **self.point.settings,
            "scheme_sha256": scheme_sha256(self.point.guard["scheme"]),
        }

    def measure(self, attacks: Sequence[Mapping[str, Any]]) -> list[Measurement]:
        """One run for each set of attack parameters."""
        guards = [{**self.point.guard, **each} for each in attacks]
        # An attack is scored wherever it is found, in a marked region or not.
        platform = {**self.point.platform, "region": "all"}
        runs = [self.planner.run(self.workload, Machine(platform, g)) for g in guards]
        return measure_or_raise(self.planner, runs)

    def attacked(
        self, attacks: Sequence[Mapping[str, Any]], clean: Measurement
    ) -> list[Measurement]:
        results = self.measure(attacks)
        if any(result.output != clean.output for result in results):
            raise RunError("output-differs", "the program's output changed under attack")
        return results


class _Tally(Counter[str]):
    def add(self, figures: Mapping[str, float]) -> None:
        for name in (
            stat.attacksPlanted,
            stat.attacksDetected,
            stat.attacksMissed,
            stat.detectionCycles,
        ):
            self[name] += round(figures[name])
        self["longest"] = max(self["longest"], round(figures[stat.maxDetectionCycles]))
        self["runs"] += 1

    @property
    def scored(self) -> int:
        return self[stat.attacksDetected] + self[stat.attacksMissed]


def _row(target: Target, kind: str, tally: _Tally) -> dict[str, Any]:
    detected = tally[stat.attacksDetected]
    return {
        "kind": kind,
        "trials": tally.scored,
        "detected": detected,
        "missed": tally[stat.attacksMissed],
        "mean_cycles_to_detection": tally[stat.detectionCycles] / detected if detected else None,
        "max_cycles_to_detection": tally["longest"] if detected else None,
        "runs": tally["runs"],
        **target.description(),
    }


def _frame(target: Target, tallies: Mapping[str, _Tally]) -> pd.DataFrame:
    frame = pd.DataFrame([_row(target, kind, tally) for kind, tally in tallies.items()])
    return frame.astype({"mean_cycles_to_detection": "float64", "max_cycles_to_detection": "Int64"})


def seed_for(seed: int, kind: str, run: int) -> int:
    """Neighbouring seeds must not share runs."""
    return int.from_bytes(hashlib.sha256(f"{seed} {kind} {run}".encode()).digest()[:7])


def campaign(target: Target, kinds: Sequence[str], trials: int, seed: int) -> pd.DataFrame:
    """Run the program, with a new seed each time, until enough trials are scored."""
    (clean,) = target.measure([{}])
    writes, reads = clean.figures["writebacks"], clean.figures["fills"]
    # Twice the rate that is needed, since some changed groups are never fetched again.
    rates = {k: 2 * trials / max(1, writes if k == "replay" else reads + writes) for k in kinds}
    # An attacker who counts write-backs on the bus waits for a timestamp to come round.
    age = 2 ** target.point["guard.timestamp_bits"] if clean.figures["timestampWraps"] else 1
    tallies = {kind: _Tally() for kind in kinds}
    unfinished = list(kinds)
    for run in range(MAX_RUNS):
        attacks = [
            {
                "attack": kind,
                "attack_trials": trials - tallies[kind].scored,
                "attack_seed": seed_for(seed, kind, run),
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
    return _frame(target, tallies)


def inject(target: Target, kinds: Sequence[str], script: Mapping[str, Any]) -> pd.DataFrame:
    """One injection of each kind, at the script's address and cycle."""
    (clean,) = target.measure([{}])
    tallies = {kind: _Tally() for kind in kinds}
    results = target.attacked([{"attack": kind, **script} for kind in kinds], clean)
    for (kind, tally), result in zip(tallies.items(), results, strict=True):
        tally.add(result.figures)
        if not tally[stat.attacksPlanted]:
            needed = "written twice" if kind == "replay" else "written"
            warn(
                f"no {kind} was made: by that cycle the group was not {needed}, or the run was over"
            )
        elif not tally.scored:
            warn(f"the {kind} was made, but its group was not fetched again")
    return _frame(target, tallies)


def _nearest(backend: Backend, workload: Workload, point: Point) -> Point:
    """The point with no warm-up, and with the default for each setting that cannot be batched.

    A scheme that may act on the load keeps those settings, since they decide what it catches.
    """
    is_timed = not core.bytes_identity(core_config(point.platform, point.guard))

    def runs(settings: Mapping[str, Any]) -> bool:
        try:
            trial = resolve(settings)
            for part in workload.parts:
                firmware.check(trial, part)
                backend.check(trial, part)
        except InputError:
            return False
        return is_timed or host_of(trial.settings) == BATCHED

    wanted = {key: value for key, value in point.settings.items() if value is not None}
    wanted |= {"guard.engine": str(point.engine.file or point.engine.name)}
    wanted |= dict.fromkeys(UNCOUNTED, 0)
    if not is_timed:
        wanted |= {key: KEYS[key].default for key in ("cores", "cpu.width", "cpu.window")}
    # Its settings are all here, and its file need not be.
    wanted["platform"] = "paper" if is_toml(point["platform"]) else point["platform"]
    kept = wanted if runs(wanted) else {}
    # One setting may need another, as a tiny cache needs its short line, so go round again.
    while key := next((k for k in wanted if k not in kept and runs({**kept, k: wanted[k]})), ""):
        kept[key] = wanted[key]
    return resolve(kept).with_cores(len(workload.mix)) if workload.mix else resolve(kept)


def attacks_on_schemes(
    points: Sequence[Point], workload: Workload, trials: int, seed: int = 0
) -> pd.DataFrame:
    """The campaigns that `attack` gives at each point, with the settings that they ran under.

    Where what is caught does not depend on the CPU, these run on the batched host.
    """
    planner = Planner(choose_backend("builtin"), Limits())
    nearest = (_nearest(planner.backend, workload, point) for point in points)
    distinct = {json.dumps(point.settings): point for point in nearest}
    targets = [Target(planner, workload, point) for point in distinct.values()]
    return pd.concat([campaign(each, KINDS, trials, seed) for each in targets], ignore_index=True)
