"""Run workloads over settings, and write the results and their report."""

from __future__ import annotations

import os
from collections.abc import Iterator, KeysView, Mapping, Sequence, ValuesView
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Backend
from cryptoguard.backends.gem5 import Gem5
from cryptoguard.backends.gem5.board import Board
from cryptoguard.execution import weighting
from cryptoguard.execution.campaigns import attacks_on_schemes
from cryptoguard.execution.checks import (
    FOR_A_TIMELINE,
    check_timeline,
    checked,
    limits_from,
    recognised,
    recorded_settings,
    tolerance_from,
)
from cryptoguard.execution.experiment import Experiment, make_experiment, schemes_lacking
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.points import choose_executor, measure_points
from cryptoguard.execution.store import locked
from cryptoguard.programs import traces
from cryptoguard.programs.simpoints import simpoints_among
from cryptoguard.programs.standard_input import sharing_stdin
from cryptoguard.programs.workload import Workload
from cryptoguard.reports.sweep_page import write_report
from cryptoguard.results.files import ATTACKS, RESULTS, SIMPOINTS, TIMELINE
from cryptoguard.results.folder import PAGE, Folder
from cryptoguard.settings import Point, resolve
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import PathLike
from cryptoguard.support.names import match
from cryptoguard.support.other_schemes import call_with_schemes

_Work = tuple[Backend, list[Workload], list[Point]]


def _on_ours(plan: Experiment, gem5: PathLike | None, timeline: bool) -> _Work:
    found = plan.find_workloads()
    host = choose_backend(plan.options.get("backend"), gem5)
    found = recognised(host, found, plan.options)
    recorded = recorded_settings(found, plan.axes) | (FOR_A_TIMELINE if timeline else {})
    points = plan.points(len(found), lambda given: resolve({**recorded, **given}))
    weighting.check(found, points)
    if timeline:
        check_timeline(host, found, points)
    return host, checked(host, found, points, weights=True), points


def _on_a_board(plan: Experiment, gem5: PathLike | None) -> _Work:
    assert plan.config
    if match("back end", plan.options.get("backend", "gem5"), ("builtin", "gem5")) != "gem5":
        raise InputError("the script of --config runs only on the gem5 back end")
    if plan.simpoints:
        raise InputError("SimPoints need one of our platforms, and not the script of --config")
    Board.check_keys(plan.axes)
    stock = Gem5.find(gem5)
    found = checked(stock, plan.find_workloads(), []) if plan.workloads or plan.mibench else []
    board = Board.open(stock, plan.config, plan.config_args, found[0] if found else None)
    points = plan.points(max(1, len(found)), board.point)
    return board, checked(board, found, points) or [board.own_workload()], points


def _plain(value: Any) -> Any:
    """Fit to pickle: an axis may be a generator, or a dictionary's keys."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return list(value) if isinstance(value, Iterator | KeysView | ValuesView) else value


def sweep(
    experiment: PathLike | None = None,
    *,
    out: PathLike,
    workloads: PathLike | Sequence[PathLike] = (),
    mibench: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    backend: str | None = None,
    gem5: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    max_instructions: int | str | None = None,
    timeout: float | str | None = None,
    unequal_work: float | str | None = None,
    stdin: PathLike | object | None = None,
    config: PathLike | None = None,
    config_args: Sequence[str] | None = None,
    simpoints: PathLike | None = None,
    weights: PathLike | None = None,
    interval: int | str | None = None,
    timeline: bool = False,
    **trace_options: Any,
) -> pd.DataFrame:
    """Run workloads over settings, write results.csv and a report, and return the results.

    Args:
        experiment: An experiment file, or a bundled one's name.
        out: The folder for the results and the report.
        workloads: Bundled names, manifests, static programs, traces, or mixes such as `"A+B"`. With
            none, the ten kernels run; or, with `config`, whatever that script runs.
        mibench: A MiBench tree, already compiled.
        settings: Values by their keys. A list is an axis, as in `{"guard.scheme": ["gcm",
            "tree"]}`, and every combination runs.
        backend: `"builtin"` or `"gem5"`. It is the first, unless `gem5` is given.
        gem5: The gem5 binary; by default, `$CRYPTOGUARD_GEM5`.
        jobs: How many runs go on at a time; by default, one for each of the host's cores.
        scheduler: The address of a Dask scheduler, or `"slurm"`, to run on a cluster.
        max_instructions: A run that goes on for longer fails.
        timeout: A run that takes more seconds of the host's time fails.
        unequal_work: The percentage by which the two runs' instructions may differ.
        stdin: A file for the program to read, or `"-"` for this process's own standard input.
        config: A gem5 script of your own, in place of our platforms.
        config_args: That script's arguments.
        simpoints: The file of intervals that SimPoint chose.
        weights: The file of SimPoint's weights for them.
        interval: The instructions in each interval.
        timeline: Whether to write timeline.csv, with each run's figures over time, and plot it.
        **trace_options: How to read a trace, as for `run`.
    """
    arguments = dict(locals())
    arguments |= traces.keywords(arguments.pop("trace_options"))
    if experiment and (files := schemes_lacking(experiment)):
        return call_with_schemes(files, partial(sweep, **_plain(arguments)))
    named = [workloads] if isinstance(workloads, str | os.PathLike) else list(workloads)
    plan = make_experiment(experiment, named, mibench, settings or {}, arguments)
    plan.simpoints = simpoints_among(arguments, Path()) or plan.simpoints
    plan.config = Path(config) if config else plan.config
    plan.config_args = plan.config_args if config_args is None else config_args
    if plan.config_args and not plan.config:
        raise InputError(
            "arguments after -- are for the script of --config; a manifest has its own"
        )
    if plan.config and timeline:
        raise InputError("a timeline needs one of our platforms, and not the script of --config")
    limits = limits_from(plan.options.get("max_instructions"), plan.options.get("timeout"))
    tolerance = tolerance_from(plan.options.get("unequal_work"))
    executor = choose_executor(jobs, scheduler, plan.slurm)

    directory = Path(out).expanduser()
    with ExitStack() as stack:
        work = _on_a_board(plan, gem5) if plan.config else _on_ours(plan, gem5, timeline)
        host, found, points = work
        if plan.attacks:
            victims = checked(choose_backend("builtin"), [plan.attacks["workload"]], [])
            plan.attacks["workload"] = victims[0]
        found = stack.enter_context(sharing_stdin(found, stdin))
        stack.enter_context(locked(directory))
        folder = Folder(directory)
        folder.require_free([RESULTS, PAGE, *([ATTACKS] if plan.attacks else [])])
        folder.require_free([SIMPOINTS] * any(each.simpoints for each in found))
        folder.require_free([TIMELINE] * timeline)
        results, intervals, over_time = measure_points(
            Planner(host, limits, timeline),
            executor,
            found,
            points,
            directory,
            unequal_work=tolerance,
        )
        folder.write_rows(SIMPOINTS, intervals)
        folder.write_rows(TIMELINE, over_time)
        folder.write_rows(RESULTS, results)
        attacks = None
        if plan.attacks:
            on_a_chip = not plan.config and any(each.is_firmware for each in found)
            attacks = attacks_on_schemes(points if on_a_chip else plan.points(1), **plan.attacks)
        folder.write_rows(ATTACKS, attacks)
        write_report(directory, results)
    return results
