"""What a sweep covers, from an experiment file and from arguments."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cryptoguard.programs import catalog, simpoints, traces
from cryptoguard.programs.simpoints import SimPoints, simpoints_among
from cryptoguard.programs.workload import Workload
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.keys import flattened, once_each, parse_value
from cryptoguard.support import scheme_libraries, values
from cryptoguard.support.errors import InputError, about, warn
from cryptoguard.support.files import PathLike, check_format, is_toml, path_from, read_toml
from cryptoguard.support.names import fields
from cryptoguard.support.paths import CONFIGS

MAX_POINTS = 100_000

_OPTIONS = ("backend", "max_instructions", "timeout", "unequal_work")
_TABLES = ("settings", "axes", "attacks", "slurm")
_KEYS = (
    "format",
    "description",
    "workloads",
    "schemes",
    "mibench",
    "config",
    "config_args",
    *_OPTIONS,
    *traces.OPTIONS,
    *simpoints.OPTIONS,
    *_TABLES,
)


def _expanded(name: str, value: Any) -> Sequence[Any]:
    """1..10 stands for ten values."""
    ends = (
        re.fullmatch(r"\s*(\d{1,18})\s*\.\.\s*(\d{1,18})\s*", value)
        if isinstance(value, str)
        else None
    )
    if not ends:
        return [value]
    span = range(int(ends[1]), int(ends[2]) + 1)
    if not 0 < len(span) <= MAX_POINTS:
        raise InputError(f"{name}: {value} must rise, and have at most {MAX_POINTS:,} values")
    return span


def _axis(name: str, given: Any, base: Path) -> list[Any]:
    if isinstance(given, str):
        # A comma inside a number is ambiguous here, and 8,192 would be two sizes.
        given = [part for part in given.split(",") if part.strip()]
        if stray := [
            part for part in given[1:] if len(part) == 3 and part[0] == "0" and part.isdigit()
        ]:
            raise InputError(f"{name}: commas part the values, so '{stray[0]}' stands alone")
    listed = list(given) if isinstance(given, Iterable) else [given]
    spans = [_expanded(name, each) for each in listed]
    if sum(map(len, spans)) > MAX_POINTS:
        raise InputError(f"{name} has more than {MAX_POINTS:,} values, which is the limit")
    listed = [value for span in spans for value in span]
    if not listed:
        raise InputError(f"{name} has no values")
    parsed = [parse_value(name, each) for each in listed]
    if name == "platform" or name.endswith(".engine"):
        parsed = [str(path_from(base, each)) if is_toml(each) else each for each in parsed]
    return list(dict.fromkeys(parsed))


@dataclass
class Experiment:
    #: Each workload as it was named, with the directory that its path starts from.
    workloads: list[tuple[str, Path]] = field(default_factory=list)
    mibench: Path | None = None
    #: The values of each key that was set. A fixed setting has one.
    axes: dict[str, list[Any]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    attacks: dict[str, Any] | None = None
    slurm: dict[str, Any] = field(default_factory=dict)
    #: A gem5 script of the user's, and its arguments.
    config: Path | None = None
    config_args: Sequence[str] | None = None
    #: Those of its one workload.
    simpoints: SimPoints | None = None

    def set(self, pairs: Iterable[tuple[str, Any]], base: Path) -> None:
        for name, given in once_each(pairs).items():
            self.axes[name] = _axis(name, given, base)

    def find_workloads(self) -> list[Workload]:
        """With a MiBench tree, its programs' names mean them, and not the bundled kernels."""
        found, picked = [], []
        for given, base in dict.fromkeys(self.workloads):
            if self.mibench and (name := catalog.mibench_name(given)):
                picked.append(name)
            else:
                found.append(catalog.find_workload(given, base=base, mibench=self.mibench))
        if self.mibench and (picked or not any(each.mix for each in found)):
            found += catalog.mibench_workloads(self.mibench, picked)

        by_name: dict[str, Workload] = {}
        for workload in found or map(catalog.find_workload, catalog.KERNELS):
            if by_name.setdefault(workload.name, workload) != workload:
                raise InputError(
                    f"two workloads are named '{workload.name}'; a manifest can set 'name'"
                )
        distinct: dict[str, Workload] = {}
        for workload in by_name.values():
            facts = json.dumps([workload.identity(), workload.expected_exits])
            if (twin := distinct.setdefault(facts, workload)) is not workload:
                warn(f"{workload.name} is another name for {twin.name}, and the means count both")
        if not self.simpoints:
            return list(by_name.values())
        first, *others = by_name.values()
        if others or first.mix:
            raise InputError(
                "SimPoints are of one program; name it, or give each its own in a manifest"
            )
        return [replace(first, simpoints=self.simpoints)]

    def points(
        self, workloads: int, resolve: Callable[[Mapping[str, Any]], Point] = resolve
    ) -> list[Point]:
        total = workloads * math.prod(len(axis) for axis in self.axes.values())
        if total > MAX_POINTS:
            raise InputError(f"this sweep has {total:,} points, and the limit is {MAX_POINTS:,}")
        distinct: dict[str, Point] = {}
        for combination in itertools.product(*self.axes.values()):
            point = resolve(dict(zip(self.axes, combination, strict=True)))
            twin = distinct.setdefault(json.dumps(point.settings), point)
            if twin.engine != point.engine:
                raise InputError(f"two engines are named '{point.engine.name}'")
        return list(distinct.values())


def _locate(given: PathLike) -> Path:
    bundled = CONFIGS / "experiments" / f"{Path(given).name}.toml"
    return bundled if not Path(given).is_file() and bundled.is_file() else Path(given)


def _attacks(table: Mapping[str, Any], base: Path) -> dict[str, Any]:
    given = fields(table, ("workload", "trials", "seed"))
    workload = catalog.find_workload(values.text(given.get("workload", "patricia")), base=base)
    return {
        "workload": workload,
        "trials": values.bounded(values.count, 1, 10**9)(given.get("trials", 100)),
        "seed": values.count(given.get("seed", 0)),
    }


def schemes_lacking(given: PathLike) -> dict[Path, str]:
    """The files of schemes that it names, each with what an error calls it.

    There are none in a process that was started with them.
    """
    path = _locate(given)
    if not path.is_file():
        return {}  # A pipe can be read only once.
    with about(path):
        table = fields(read_toml(path), _KEYS)
        with about("schemes"):
            names = values.texts(table.get("schemes", []))
            files = {path_from(path.parent, name): f"{path}: schemes: {name}" for name in names}
    return {} if files.keys() <= scheme_libraries.FURTHER.keys() else files


def read_experiment(given: PathLike) -> Experiment:
    """A file, or the name of a bundled one. Its paths start from its own directory."""
    path = _locate(given)
    base = path.parent
    with about(path):
        table = fields(read_toml(path), _KEYS)
        check_format(table, 1)
        if not table:
            raise InputError("the file is empty")
        if "schemes" in table and not path.is_file():
            raise InputError("only a file can name 'schemes', and this is a pipe")
        for name in _TABLES:
            if not isinstance(table.get(name, {}), dict):
                raise InputError(f"'{name}' must be a table, headed [{name}]")
        if table.get("workloads") == [] and "mibench" not in table:
            raise InputError("'workloads' is empty")
        experiment = Experiment(
            workloads=[(name, base) for name in values.texts(table.get("workloads", []))],
            mibench=path_from(base, values.text(table["mibench"])) if "mibench" in table else None,
            options={name: values.text(table[name]) for name in _OPTIONS if name in table}
            | traces.options_among(table),
            simpoints=simpoints_among(table, base),
            attacks=_attacks(table["attacks"], base) if "attacks" in table else None,
            slurm=table.get("slurm", {}),
            config=path_from(base, values.text(table["config"])) if "config" in table else None,
            config_args=values.texts(table["config_args"]) if "config_args" in table else None,
        )
        fixed = [(name, [value]) for name, value in flattened(table.get("settings", {}))]
        experiment.set([*fixed, *flattened(table.get("axes", {}))], base)
        return experiment


def make_experiment(
    file: PathLike | None,
    workloads: Sequence[PathLike],
    mibench: PathLike | None,
    settings: Mapping[str, Any],
    options: Mapping[str, Any],
) -> Experiment:
    """Arguments win over the file."""
    experiment = read_experiment(file) if file else Experiment()
    if workloads or mibench:
        experiment.workloads = [(str(each), Path()) for each in workloads]
        named = any(
            part.startswith(catalog.MIBENCH_PREFIX)
            for each in workloads
            for part in str(each).split("+")
        )
        experiment.mibench = Path(mibench) if mibench else experiment.mibench if named else None
    experiment.set(flattened(settings), Path())
    known = (*_OPTIONS, *traces.OPTIONS)
    experiment.options |= {name: options[name] for name in known if options.get(name) is not None}
    return experiment
