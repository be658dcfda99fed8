"""All that works on the batched host works on the event-driven host, and says it is an estimate."""

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits
from cryptoguard.execution.backlog import Backlog
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.catalog import bundled
from cryptoguard.results.columns import CAUSES
from cryptoguard.settings import assignments, resolve
from trace_files import KINDS, sample

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

O3 = {"cpu": "o3", "mshrs": 8, "memory": "ddr4", "clock": "2GHz"}
SHORT = {"measure": 50_000}


@pytest.mark.parametrize(
    ("words", "timing"),
    [
        ("cpu.width=2 cpu.window=32 l2.size=64k skip=10", "exact"),
        *((each, "estimate") for each in ("cpu=o3", "cores=2", "mshrs=2", "memory=ddr4")),
        *((each, "estimate") for each in ("guard.queue=8", "loop=true", "fast_forward=10")),
        ("l2.size=64k l2.prefetcher=stride", "estimate"),
        *((f"platform={each}", "estimate") for each in ("modern", "server", "micro2018")),
    ],
)
def test_the_settings_choose_the_path(row, words, timing):
    result = row("quicksort", {**assignments(words.split()), **SHORT})
    assert (result["status"], result["timing"]) == ("ok", timing), result["message"]
    assert result[list(CAUSES)].isna().all() == (timing == "estimate")


def test_a_baseline_takes_the_path_of_its_guarded_run():
    planner = Planner(choose_backend("builtin"), Limits())
    base, _ = planner.pair(bundled("fft").hashed(), resolve({"guard.queue": 8}))
    assert base.machine.platform["host"] == "events"


def test_each_machine_is_a_batch_of_its_own():
    planner = Planner(choose_backend("builtin"), Limits())
    points = [resolve({**cpu, "guard.scheme": s}) for cpu in ({}, O3) for s in ("gcm", "xts")]
    runs = [run for point in points for run in planner.pair(bundled("fft").hashed(), point)]
    assert sorted(len(batch.machines) for batch in Backlog(planner, runs).first) == [1, 1, 1, 3]


def test_a_program_does_the_same_work_on_both_paths(row, tmp_path):
    batched = row("quicksort", stdout=tmp_path / "batched")
    ours = row("quicksort", O3, stdout=tmp_path / "ours", dump_memory=tmp_path / "dump")
    assert ours["instructions"] == batched["instructions"]
    assert (tmp_path / "ours").read_text() == (tmp_path / "batched").read_text()
    assert "ciphertext" in (tmp_path / "dump").read_text()


def test_the_columns_of_speed_follow_from_the_cycles(row):
    result = row("quicksort", SHORT)
    assert result["baseline_ipc"] == pytest.approx(1 / result["baseline_cpi"])
    assert result["protected_ipc"] == pytest.approx(1 / result["protected_cpi"])
    assert result["normalized_performance"] == pytest.approx(100 / (100 + result["overhead_pct"]))
    assert result["llc_mpki"] > result["dcache_fills"] / 50
    assert row("quicksort", {**SHORT, "l2.size": "1MiB"})["llc_mpki"] < result["llc_mpki"]


@pytest.mark.parametrize("narrow", [{"cpu.width": 1}, {"cpu.window": 16}, {"mshrs": 1}], ids=str)
def test_a_smaller_core_is_slower(row, narrow):
    settings = {**O3, "dcache.size": "64KiB", "dcache.assoc": 8}
    wide, small = (row("triad:256KiB:20000", settings | each) for each in ({}, narrow))
    assert small["baseline_cycles"] > wide["baseline_cycles"]


def test_the_prefetcher_helps_a_stream(row):
    settings = {"l2.size": "32KiB", "memory": "ddr4", "clock": "2GHz"}
    plain, ahead = (
        row("triad:1MiB:20000", {**settings, "l2.prefetcher": each}) for each in ("none", "stride")
    )
    assert ahead["baseline_cycles"] < plain["baseline_cycles"]


@pytest.mark.parametrize("script", ["lll", "l(l)ll(l)l", "l(ll", "lrlldrl", "lxllxl"])
def test_markers_count_the_same_instructions(row, guest, script):
    batched, ours = (row(guest("regions"), each, args=[script]) for each in ({}, O3))
    assert ours["instructions"] == batched["instructions"]


def test_skip_fast_forward_and_warmup_follow_one_another(row):
    whole = row("basicmath", O3)["instructions"]
    rest = row("basicmath", {**O3, "skip": 1000, "fast_forward": 20_000, "warmup": 300})
    assert rest["instructions"] == whole - 21_300
    assert row("basicmath", {"fast_forward": "1G"})["status"] == "too-short"


def test_fast_forward_warms_the_caches(row):
    settings = {"dcache.size": "1MiB", "mshrs": 2, **SHORT}
    cold, warm = (row("quicksort", {**settings, key: 400_000}) for key in ("skip", "fast_forward"))
    assert warm["dcache_fills"] < cold["dcache_fills"] / 10


def test_fast_forward_ages_the_counters(row, tmp_path):
    """Each pass writes a line once, and its timestamp wraps at the 16th write."""
    (tmp_path / "t").write_text("99 0 64\n")
    settings = {"guard.timestamp_bits": 4, "guard.on_overflow": "wrap", "loop": True}
    fresh, aged = (
        row(tmp_path / "t", {**settings, "measure": 1000, key: 1000})
        for key in ("skip", "fast_forward")
    )
    assert (fresh["timestamp_wraps"], aged["timestamp_wraps"]) == (0, 1)


def test_a_looping_program_reads_its_input_again(row, guest, tmp_path):
    (tmp_path / "in").write_text("x" * 1000)
    options = {"stdin": tmp_path / "in", "stdout": tmp_path / "out"}
    once = row(guest("count"), **options)["instructions"]
    result = row(guest("count"), {"loop": True, "measure": 4 * once - 5}, **options)
    assert result["status"] == "ok", result["message"]
    assert result["instructions"] == 4 * once - 5
    assert (tmp_path / "out").read_text() == "1000\n"


def test_a_program_that_fails_does_not_loop(row):
    result = row(bundled("kv").program, {"loop": True, "measure": "1M"}, args=["nonsense"])
    assert result["status"] == "wrong-exit"


@pytest.mark.parametrize("kind", KINDS)
def test_a_trace_plays_out_of_order_and_loops(row, tmp_path, kind):
    made = sample(kind)
    (tmp_path / "t").write_bytes(made.data)
    once = row(tmp_path / "t", O3)
    assert (once["instructions"], once["trace_reads"]) == (made.instructions, made.reads)
    assert "up to 8 instruction(s) take a cycle" in once["trace_model"]
    thrice = row(tmp_path / "t", {**O3, "loop": True, "measure": 3 * made.instructions})
    assert thrice["trace_reads"] == pytest.approx(3 * made.reads, abs=2)


def test_a_trace_of_misses_needs_no_caches(row, tmp_path):
    (tmp_path / "t").write_bytes(sample("usimm").data)
    result = row(tmp_path / "t", {**O3, "dcache.size": 0})
    assert result["llc_mpki"] == 1000 * result["trace_reads"] / result["instructions"]


def test_a_layout_moves_the_cycles_and_repeats(row):
    first, again, other = (row("fft", {**O3, **SHORT, "layout": n}) for n in (1, 1, 2))
    assert first["protected_cycles"] == again["protected_cycles"] != other["protected_cycles"]


@pytest.mark.parametrize(("scheme", "missed"), [("gcm", 0), ("morphable", 0), ("xts", 10)])
def test_attacks_are_scored(scheme, missed):
    settings = {**O3, "guard.scheme": scheme, "dcache.size": "2KiB", "measure": 300_000}
    found = cryptoguard.attack("quicksort", settings, kinds="spoof", trials=10)
    assert list(found[["trials", "missed"]].iloc[0]) == [10, missed]


def test_limits_stop_a_run(row):
    endless = {**O3, "loop": True, "measure": "1000G"}
    assert row("fft", endless, timeout=0.2)["status"] == "timeout"
    assert row("fft", O3, max_instructions=1000)["status"] == "instruction-limit"


def test_a_region_of_no_cycles_is_too_short(row):
    window = {"fast_forward": 160_000, "warmup": 60_000, "measure": 1}
    assert row("triad:4MiB", {"platform": "modern", **window})["status"] == "too-short"


def test_a_sweep_says_which_rows_are_estimates(cli, tmp_path):
    done = cli("sweep", "-w", "fft", "--set=cpu=timing,o3", "--set=measure=9k", "--out", tmp_path)
    assert "Timing is exact in 1 of 2 rows" in done.stdout
    assert "timing is an estimate in 1 of 2 rows" in done.stderr
    assert (tmp_path / "report.html").read_text().count("docs/out-of-order.md") == 2
    assert list(pd.read_csv(tmp_path / "results.csv")["timing"]) == ["exact", "estimate"]


def test_what_cannot_be_done_is_refused_by_name(tmp_path):
    prefetching = {"l2.size": "64k", "l2.prefetcher": "stride"}
    out = tmp_path / "t"
    for words, attempt in {
        "fast_forward": lambda: cryptoguard.attack("fft", {"fast_forward": 1}),
        "l2.prefetcher": lambda: cryptoguard.trace("fft", prefetching, out=out),
        "set loop when": lambda: cryptoguard.trace("fft", {"loop": True, **SHORT}, out=out),
    }.items():
        with pytest.raises(cryptoguard.InputError, match=words):
            attempt()


def test_a_recording_is_of_one_core_whatever_the_platform(tmp_path):
    def records(name, settings):
        cryptoguard.trace("fft", {**settings, **SHORT}, out=tmp_path / name)
        return (tmp_path / name).read_text().splitlines()[3:]

    assert records("a", {**O3, "cores": 4, "fast_forward": 900}) == records("b", {"warmup": 900})


def test_a_wrong_path_leaves_the_hit_rate_a_share(row):
    """Here it misses more often than the program reads."""
    found = row("kv:64MiB:1G", {"platform": "modern", "measure": "4M"})
    assert 0 < found["dcache_read_hit_pct"] < 100
