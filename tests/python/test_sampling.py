"""Windows of one pass stand for whole runs, and say how well."""

import json
import logging
import random
import runpy
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard import CryptoGuardWarning, InputError
from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits
from cryptoguard.execution.backlog import Backlog
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.catalog import bundled
from cryptoguard.results import sampling
from cryptoguard.results.measurement import stat
from cryptoguard.settings import assignments, resolve
from cryptoguard.support.native import core

benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "sampling.py"))

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

ZIPF = "zipf:4MiB:1G"
SMALL = {"platform": "modern", "l2.size": "32KiB", "measure": "2M"}
WINDOWS = SMALL | {"sample": 40_000}


def holds(sampled, whole):
    assert (sampled["status"], sampled["timing"]) == ("ok", "sampled"), sampled["message"]
    assert sampled["instructions"] == whole["instructions"]
    assert sampled["baseline_cycles"] == pytest.approx(whole["baseline_cycles"], rel=0.06)
    # A 95% interval misses now and then, but hardly ever by half its width again.
    margin = sampled["overhead_high_pct"] - sampled["overhead_pct"]
    assert abs(sampled["overhead_pct"] - whole["overhead_pct"]) < 1.5 * margin
    assert margin < 1.5 + whole["overhead_pct"] / 10


@pytest.mark.parametrize("name", ["btree", "stencil"])
def test_the_interval_holds_the_recorded_whole_run(row, name):
    whole = pd.read_csv(benchmark["RECORD"]).set_index(["case", "scheme"]).loc[name, "sc-64"]
    case = benchmark["CASES"][name]
    settings = assignments(f"{case.settings} sample=auto guard.scheme=sc-64".split())
    found = row(case.command, settings)
    overhead = 100 * (whole["protected_cycles"] / whole["baseline_cycles"] - 1)
    assert found["program_sha256"].startswith(whole["sha256"])
    assert found["overhead_low_pct"] < overhead < found["overhead_high_pct"]
    assert found["overhead_high_pct"] - found["overhead_pct"] <= max(1, found["overhead_pct"] / 20)


@pytest.mark.parametrize(
    ("workload", "words"),
    [
        (ZIPF, "guard.scheme=tree"),
        (ZIPF, "cpu=timing mshrs=1 memory=ddr3 guard.group=256"),
        (ZIPF, "cores=2 guard.scheme=sc-64"),
        (f"{ZIPF}+triad:1MiB:1G", "guard.scheme=gcm measure=1500k"),
        ("triad:256KiB:9000", "loop=true"),
        (ZIPF, "region=all skip=1M fast_forward=100k warmup=10k"),
    ],
)
def test_it_stands_for_the_whole_run(row, workload, words):
    settings = SMALL | assignments(words.split())
    sampled, whole = row(workload, settings | {"sample": 30_000}), row(workload, settings)
    holds(sampled, whole)
    assert sampled["performance_low"] < sampled["normalized_performance"]
    assert sampled["llc_mpki"] == pytest.approx(whole["llc_mpki"], rel=0.1)
    assert sampled["data_traffic_bytes"] == pytest.approx(whole["data_traffic_bytes"], rel=0.12)


def test_the_start_up_of_one_core_is_not_in_the_region_of_another(row):
    mix, settings = (
        f"{ZIPF}+spmv:8MiB:1G",
        SMALL | {"measure": "1500k", "guard.scheme": "morphable"},
    )
    sampled, whole = (row(mix, settings | {"sample": n}) for n in (30_000, "none"))
    for column in ("shared_instructions", "scheme.metadata_misses"):
        assert sampled[column] == pytest.approx(whole[column], rel=0.1)
    holds(sampled, whole)


def test_the_prefetcher_goes_on_between_windows(row, guest):
    """A window alone meets too few misses of so slow a stream to learn it."""
    settings = SMALL | {"l2.prefetcher": "stride", "fast_forward": "100k", "measure": "4M"}
    program = guest("slow_stream")
    sampled, whole = (row(program, settings | {"sample": n}) for n in (60_000, "none"))
    assert sampled["baseline_cycles"] == pytest.approx(whole["baseline_cycles"], rel=0.01)
    holds(sampled, whole)


def test_a_trace_is_sampled(row, tmp_path):
    cryptoguard.trace(ZIPF, SMALL, out=tmp_path / "zipf.trace")
    settings = {"platform": "modern", "l2.size": "32KiB"}
    holds(*(row(tmp_path / "zipf.trace", settings | {"sample": n}) for n in (30_000, "none")))


@pytest.mark.parametrize(
    "script", ["l" * 9 + "(ll)l" * 20, "l" * 20 + "r" + "l" * 20 + "r" + "l" * 30]
)
def test_only_regions_that_are_kept_count(row, guest, script):
    settings = {"cpu": "o3", "mshrs": 4, "dcache.size": "2KiB"}
    holds(
        *(row(guest("regions"), settings | {"sample": n}, args=[script]) for n in (20_000, "none"))
    )


def test_a_marker_that_never_comes_leaves_the_whole_program(row, guest):
    settings, args = {"cpu": "o3", "mshrs": 4, "dcache.size": "2KiB"}, ["l" * 30]
    holds(*(row(guest("regions"), settings | {"sample": n}, args=args) for n in (20_000, "none")))


@pytest.mark.parametrize(
    ("size", "words", "column"),
    [
        ("256KiB", "guard.scheme=morphable", "page_reencryptions"),
        ("64KiB", "guard.scheme=gcm guard.timestamp_bits=5", "rekeys"),
    ],
)
def test_every_overflow_is_counted_and_charged(row, size, words, column):
    settings = SMALL | {"measure": "4M"} | assignments(words.split())
    sampled, whole = (row(f"gups:{size}:1G", settings | {"sample": n}) for n in (40_000, "none"))
    assert whole[column] >= 3
    for name in (column, "reencryption_traffic_bytes"):
        assert sampled[name] == pytest.approx(whole[name], rel=0.15)
    holds(sampled, whole)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("blank_figures")
def test_every_scheme_keeps_its_bytes_from_window_to_window(tmp_path, seed):
    choose = random.Random(seed).choice
    settings = {
        **WINDOWS,
        "measure": "700k",
        "sample": 20_000,
        "skip": choose([0, 5000]),
        "guard.scheme": list(core.schemes()),
        "guard.tag_cache.size": [0, "1KiB", "4KiB"][seed],
        "guard.cache.size": choose(["1KiB", "8KiB"]),
    }
    results = cryptoguard.sweep(workloads="gups:64KiB:1G", settings=settings, out=tmp_path)
    assert set(results["status"]) == {"ok"}, set(results["message"])
    assert results.set_index("scheme")["overhead_pct"]["none"] == pytest.approx(0, abs=0.05)


def test_a_users_scheme_has_every_byte(cli, with_schemes):
    words = [f"--set={key}={value}" for key, value in SMALL.items()]
    environment = with_schemes("examples/counter_prefetch.cc")
    sampled, whole = (
        cli.json("run", ZIPF, *words, "--set=guard.scheme=sgx-prefetch", each, env=environment)
        for each in ("--set=sample=40k", "--set=sample=none")
    )
    holds(sampled, whole)


def test_points_that_share_their_caches_share_a_pass():
    planner = Planner(choose_backend("builtin"), Limits())
    changes = [{}, {"guard.scheme": "xts"}, {"memory": "ddr5"}, {"cpu.width": 2}, {"l2.size": "1M"}]
    points = [resolve(WINDOWS | each) for each in changes]
    runs = [run for point in points for run in planner.pair(bundled("fft").hashed(), point)]
    assert [len(batch.machines) for batch in Backlog(planner, runs, 8).first] == [7, 2]


@pytest.mark.parametrize("workload", [ZIPF, f"{ZIPF}+triad:1MiB:1G"])
@pytest.mark.usefixtures("blank_figures")
def test_a_figure_is_the_same_in_any_batch(tmp_path, caplog, monkeypatch, workload):
    def sweep(folder, *schemes):
        settings = WINDOWS | {"measure": "1500k", "sample": 25_000, "guard.scheme": list(schemes)}
        return cryptoguard.sweep(workloads=workload, settings=settings, out=tmp_path / folder)

    sweep("resumed", "sc-64")
    monkeypatch.setattr(logging.getLogger("cryptoguard"), "propagate", True)
    with caplog.at_level(logging.INFO, "cryptoguard"):
        resumed = sweep("resumed", "xts", "sc-64")
    assert "1 runs to do, 2 already done" in caplog.text
    assert set(resumed["timing"]) == {"sampled"}
    pd.testing.assert_frame_equal(resumed, sweep("together", "xts", "sc-64"))


@pytest.mark.usefixtures("blank_figures")
def test_it_runs_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"workloads": ZIPF, "settings": WINDOWS | {"guard.scheme": ["xts", "gcm"]}}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        far = cryptoguard.sweep(**options, scheduler=cluster.scheduler_address, out=tmp_path / "a")
    pd.testing.assert_frame_equal(far, cryptoguard.sweep(**options, out=tmp_path / "b"))


@pytest.mark.usefixtures("blank_figures")
def test_auto_takes_more_windows_until_it_is_sure(tmp_path):
    settings = SMALL | {"measure": "8M", "sample": "auto", "guard.scheme": "xts", "memory": "ddr3"}
    (found,) = cryptoguard.sweep(workloads=ZIPF, settings=settings, out=tmp_path).to_dict("records")
    saved = [json.loads(each.read_text()) for each in tmp_path.glob("runs/*/measurement.json")]
    counts = {each["figures"]["samples"] for each in saved}
    assert (found["sample"], found["samples"]) == ("auto", max(counts))
    assert len(counts) > 1
    assert found["overhead_high_pct"] - found["overhead_pct"] <= 1


def test_a_short_program_is_timed_whole_and_says_so(row):
    settings = SMALL | {"measure": "100k"}
    with pytest.warns(CryptoGuardWarning, match="too short for windows"):
        found = row(ZIPF, settings | {"sample": "auto"})
    assert (found["timing"], found["samples"]) == ("estimate", 0)
    assert found["overhead_low_pct"] == found["overhead_pct"] == row(ZIPF, settings)["overhead_pct"]
    few = row(ZIPF, settings | {"sample": "1M"})
    assert (few["status"], few["message"][-15:]) == ("too-short", "set sample=auto")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sample": 100}, "at least 20,000 instructions"),
        ({"sample": "often"}, "not auto, none"),
        ({"sample": "auto", "platform": "mcu"}, "leave out sample=auto"),
    ],
)
def test_what_cannot_be_sampled_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        resolve(settings)


def test_gem5_refuses_it(gem5, row):
    with pytest.raises(InputError, match="sample needs the built-in back end"):
        row("crc32", {"sample": "auto"}, gem5=gem5)


def test_the_interval_holds_a_known_ratio_19_times_in_20():
    generator, held = random.Random(1), 0
    for _ in range(1000):
        before = [generator.uniform(50, 150) for _ in range(stat.GROUPS)]
        after = [1.3 * each + generator.gauss(0, 20) for each in before]
        base, run = (
            {stat.cycles: sum(groups), stat.instructions: 1, stat.samples: 99}
            | {stat.groupOf(0, group): cycles for group, cycles in enumerate(groups)}
            for groups in (before, after)
        )
        columns = sampling.interval_columns(base, run, 1, False)
        held += columns["overhead_low_pct"] < 30 < columns["overhead_high_pct"]
    assert 930 <= held <= 970


def test_the_page_has_intervals_and_names_the_ties(tmp_path):
    settings = WINDOWS | {"guard.scheme": ["xts", "sev", "sc-64"]}
    results = cryptoguard.sweep(workloads=[ZIPF, "gups:1MiB:1G"], settings=settings, out=tmp_path)
    pd.testing.assert_frame_equal(cryptoguard.load_results(tmp_path), results)
    by_scheme = results.assign(margin=results["overhead_high_pct"] - results["overhead_pct"])
    own = by_scheme[by_scheme["scheme"] == "sc-64"]
    mean, margin = own["overhead_pct"].mean(), (own["margin"] ** 2).sum() ** 0.5 / 2

    table = pd.read_csv(tmp_path / "tables/overhead.csv", index_col="workload")
    assert table.loc["arithmetic mean", "guard.scheme=sc-64 ±"] == pytest.approx(margin, abs=0.01)
    assert cryptoguard.intervals(results)["high_pct"].iloc[-1] == pytest.approx(mean + margin)
    ties = pd.read_csv(tmp_path / "tables/ties.csv")
    assert [set(each) for each in ties.iloc[:, :2].to_numpy()] == [{"xts", "sev"}]

    cryptoguard.report(tmp_path, baseline="sc-64", budget=mean + margin / 2, out=tmp_path / "more")
    margins = pd.read_csv(tmp_path / "more/tables/normalized-margins.csv")
    assert (margins["sc-64"] == 0).all()
    assert (margins["xts"] > 0).all()
    designs = pd.read_csv(tmp_path / "more/tables/designs.csv", index_col=0)
    assert designs.loc["sc-64", "meets the budget"] == "perhaps"
    assert "95% confidence intervals from sampling" in (tmp_path / "more/report.html").read_text()
