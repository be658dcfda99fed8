"""Batches end soon, fit in memory, and give the figures of one large batch."""

import itertools
import logging
import os
import subprocess
import sys

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits
from cryptoguard.backends.builtin import budget
from cryptoguard.execution import backlog, progress
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.catalog import find_workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import resolve

AXES = {"guard.aes_cycles": list(range(10, 20)), "guard.scheme": ["gcm", "tree"]}


def backlog_of(settings, workers=1):
    planner, workload = Planner(choose_backend("builtin"), Limits()), find_workload("crc32")
    runs = [run for each in settings for run in planner.pair(workload, resolve(each))]
    return backlog.Backlog(planner, runs, workers)


def guards_in(batches):
    return [sum(bool(machine.guard) for machine in batch.machines) for batch in batches]


@pytest.mark.parametrize(("seconds", "most"), [(0.1, 64), (5, 32), (999, 8)])
def test_the_first_batch_sets_the_size_of_the_rest(seconds, most):
    plan = backlog_of({"guard.key": f"{key:032x}"} for key in range(1, 101))
    assert guards_in(plan.first) == [8]
    later = guards_in(plan.after(0, [Measurement("ok", seconds=seconds)] * 9))
    assert len(later) == -(-92 // most) and max(later) <= most
    assert len({run.key for part in plan.parts for run in part}) == plan.total == 101


def test_points_that_differ_only_in_time_stay_together():
    axes = itertools.product(range(1, 21), ("2KiB", "4KiB"), ("gcm", "tree"))
    keys = ("guard.aes_cycles", "dcache.size", "guard.scheme")
    plan = backlog_of((dict(zip(keys, each, strict=True)) for each in axes), workers=4)
    assert guards_in(plan.first) == [20] * 4
    for batch in plan.first:
        assert len({(m.caches, m.stored_bytes) for m in batch.machines if m.guard}) == 1


def test_one_point_runs_its_guest_once():
    assert [len(batch.machines) for batch in backlog_of([{}], workers=8).first] == [2]


@pytest.mark.parametrize("scheme", ["gcm", "tree", "morphable"])
def test_sharing_bytes_changes_no_figure(tmp_path, row, scheme):
    fixed = {"guard.scheme": scheme, "dcache.size": "2KiB"}
    axes = {
        "guard.lanes": [1, 4],
        "guard.clock": ["100MHz", "70MHz"],
        "guard.accounting": ["full", "engine-only"],
        "memory.latency": [2, 30],
    }
    results = cryptoguard.sweep(workloads="fft", settings=fixed | axes, out=tmp_path, jobs=1)
    assert results["protected_cycles"].nunique() == 16
    for _, shared in results.iterrows():
        alone = row("fft", fixed | {key: shared[key] for key in axes})
        pd.testing.assert_series_equal(alone, shared, check_names=False)


@pytest.mark.parametrize("size", ["1", "600KiB"])
def test_a_small_budget_changes_no_figure(tmp_path, monkeypatch, size):
    roomy = cryptoguard.sweep(workloads="crc32", settings=AXES, out=tmp_path / "a")
    monkeypatch.setenv(budget.VARIABLE, size)
    tight = cryptoguard.sweep(workloads="crc32", settings=AXES, out=tmp_path / "b")
    pd.testing.assert_frame_equal(roomy, tight)


def test_progress_shows_with_no_terminal(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0)
    monkeypatch.setattr(logging.getLogger("cryptoguard"), "propagate", True)
    with caplog.at_level(logging.INFO, "cryptoguard"):
        cryptoguard.sweep(workloads="crc32", settings=AXES, out=tmp_path, jobs=2)
    assert "sweep: 21 of 21 runs are done, and about 00:00 is left" in caplog.text


@pytest.mark.parametrize("settings", [{}, {"cpu": "o3"}, {"cpu": "o3", "sample": 20_000}], ids=str)
def test_a_run_says_how_far_it_has_come(row, monkeypatch, settings):
    heard = []
    monkeypatch.setattr(progress.Progress, "hear", lambda _, runs: heard.append(runs))
    # It is asked ten times a second, whatever the host's speed.
    row("gups:1MiB:1G", {"measure": "100M", **settings}, timeout=2)
    assert heard[0] == 0 < max(heard) <= 2


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB only on Linux")
def test_a_large_footprint_at_sixteen_points_stays_under_2_gib(guest, tmp_path):
    (tmp_path / "w.toml").write_text(f'program = "{guest("touch")}"\nargs = ["200"]')
    axis = "--set=guard.key=" + ",".join(f"{key:032x}" for key in range(10, 26))
    words = ["sweep", "-w", tmp_path / "w.toml", axis, "--jobs=2", "--out", tmp_path / "out"]
    process = subprocess.Popen([sys.executable, "-m", "cryptoguard", *words])
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0
    assert usage.ru_maxrss < 2 << 20


@pytest.mark.parametrize(
    ("walltime", "lifetime"),
    [("04:00:00", "14160s"), ("1-2", "93360s"), (40, "2160s"), ("4:00", "180s")],
)
def test_slurms_workers_retire_before_their_wall_time(walltime, lifetime):
    jobqueue = pytest.importorskip("dask_jobqueue.slurm")
    from cryptoguard.execution.cluster import slurm_options

    options = slurm_options({"walltime": walltime})
    del options["scheduler_options"]
    script = jobqueue.SLURMJob(scheduler="tcp://127.0.0.1:1", name="w", **options).job_script()
    assert f"--lifetime {lifetime} --lifetime-stagger" in script
    own = ["--lifetime", "1h"]
    assert slurm_options({"worker_extra_args": own})["worker_extra_args"] == own
