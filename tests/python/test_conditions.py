"""What a scheme sees of the time, the load and the cores, and Counter-light, which acts on that."""

import json

import pandas as pd
import pytest

SMALL = "platform=cloud l2.size=64KiB l3.size=256KiB"
GHZ = 3


@pytest.fixture(scope="module")
def environment(with_schemes):
    return with_schemes("tests/schemes/watcher.cc")


@pytest.fixture(scope="module")
def watched(cli, environment):
    def run(workload, words, backend="builtin"):
        sets = [f"--set={each}" for each in f"guard.scheme=watcher {words}".split()]
        return cli.json("run", workload, *sets, f"--backend={backend}", env=environment)

    return run


def mean_load(row):
    return row["scheme.load_ppm"] / row["scheme.epochs"] / 1e4


@pytest.mark.parametrize("more", ["", "far.share=100 far.bandwidth=4GB/s guard.watch_ns=5000"])
def test_it_sees_the_time_and_the_load_that_the_row_reports(watched, backend, more):
    row = watched("gups:1MiB:1G", f"{SMALL} cores=1 measure=60k {more}", backend)
    nanoseconds, epoch = row["protected_cycles"] / GHZ, int(row["guard.watch_ns"])
    assert row["scheme.epochs"] == pytest.approx(nanoseconds / epoch, abs=2)
    assert row["scheme.max_nanoseconds"] == pytest.approx(nanoseconds, abs=1.5 * epoch)
    assert row["scheme.backwards"] == 0
    assert mean_load(row) == pytest.approx(row["protected_bandwidth_pct"], rel=0.06)


def test_it_sees_who_asks(watched, backend):
    words = f"{SMALL} cores=2 measure=40k l2.prefetcher=none"
    row = watched("gups:1MiB:1G", words, backend)
    assert row["scheme.second_core_reads"] == pytest.approx(row["guard_fills"] / 2, rel=0.05)
    assert row["scheme.unasked_reads"] == 0
    row = watched("triad:1MiB:1G", f"{SMALL} cores=1 measure=40k", backend)
    assert row["scheme.second_core_reads"] == 0
    assert row["scheme.unasked_reads"] > row["guard_fills"] / 4


@pytest.mark.parametrize("platform", ["paper", "modern"])
def test_epochs_end_with_no_access_and_their_work_is_charged(watched, backend, platform):
    words = f"platform={platform} measure=300k guard.watch_ns=500 guard.accounting=full"
    still, busy = (
        watched("gups:4KiB:1G", f"{words} guard.scrub={s}", backend) for s in ("never", "charged")
    )
    assert still["scheme.idle_epochs"] > still["scheme.epochs"] / 4 > 10
    assert still["scheme.scrub_reads"] == 0
    assert busy["scheme.scrub_reads"] == busy["scheme.epochs"]


def test_both_back_ends_show_a_blocking_core_the_same(watched, gem5):
    words = "platform=paper measure=200k guard.scrub=charged guard.accounting=full"
    ours, theirs = (watched("fft", words, backend) for backend in ("builtin", "gem5"))
    for name in ("protected_cycles", "scheme.epochs", "scheme.idle_epochs", "scheme.load_ppm"):
        assert ours[name] == pytest.approx(theirs[name], rel=0.01)


def test_a_sampled_run_keeps_the_time_and_the_load(watched):
    words = f"{SMALL} cores=1 measure=3M"
    whole, sampled = (watched("gups:1MiB:1G", f"{words} sample={s}") for s in ("none", "80k"))
    assert sampled["timing"] == "sampled"
    assert sampled["scheme.epochs"] == pytest.approx(whole["scheme.epochs"], rel=0.05)
    assert mean_load(sampled) == pytest.approx(mean_load(whole), rel=0.1)


@pytest.mark.parametrize(
    ("scrub", "failed"), [("charged", set()), ("free", {"traffic under load"})]
)
def test_an_epoch_must_pay_for_what_it_moves(cli, environment, scrub, failed):
    done = cli("check-scheme", "watcher", f"--set=guard.scrub={scrub}", "--json", env=environment)
    assert {each["check"] for each in json.loads(done.stdout) if each["detail"]} == failed


def test_an_epoch_is_not_too_short(cli, environment):
    words = ["--set=guard.scheme=watcher", "--set=guard.watch_ns=1"]
    done = cli("run", "crc32", *words, env=environment)
    assert done.returncode and "100 ns or more" in done.stderr


@pytest.mark.parametrize(("cores", "least", "most"), [(1, 0, 0), (8, 90, 100)])
def test_counter_light_falls_back_under_load_alone(row, backend, tmp_path, cores, least, most):
    settings = dict(each.split("=") for each in SMALL.split())
    settings |= {"cores": cores, "measure": "60k", "guard.scheme": "counter-light"}
    found = row("gups:1MiB:1G", settings, backend=backend, timeline=tmp_path / "t.csv")
    late = pd.read_csv(tmp_path / "t.csv").iloc[50:]
    assert least <= late["mode_pct.counterless_writes"].mean() <= most
    assert (late["protected_bandwidth_pct"].mean() > 60) == bool(most)
    writes = found["scheme.counter_mode_writes"] + found["scheme.counterless_writes"]
    assert writes == found["guard_writes"] > 0


def test_counter_light_reads_no_counter_and_hides_its_cipher(row):
    settings = dict(each.split("=") for each in SMALL.split()) | {"cores": 1}
    light, xts = (
        row("membench:4MiB:5000:read", settings | {"guard.scheme": scheme})
        for scheme in ("counter-light", "xts")
    )
    assert light["counter_traffic_bytes"] == light["tag_traffic_bytes"] == 0
    assert 0 < light["miss_added_engine_cycles"] < xts["miss_added_engine_cycles"] / 2


@pytest.mark.parametrize(
    ("kind", "caught"), [("spoof", True), ("relocate", True), ("replay", False)]
)
def test_counter_light_catches_just_what_it_claims(cli, kind, caught):
    words = ["attack", "patricia", f"--kind={kind}", "--set=guard.scheme=counter-light", "--json"]
    (score,) = json.loads(cli(*words).stdout)
    assert (score["detected"] > 0, score["missed"] > 0) == (caught, not caught)


def test_an_overflow_in_counter_lights_tree_holds_back_no_read(row):
    settings = dict(each.split("=") for each in SMALL.split()) | {"cores": 1, "measure": "3M"}
    light, tree = (
        row("gups:1MiB:1G", settings | {"guard.scheme": scheme, "guard.cache.size": "2KiB"})
        for scheme in ("counter-light", "sc-64")
    )
    assert light["node_overflows"] > 0 == light["miss_added_rekey_cycles"]
    assert tree["miss_added_rekey_cycles"] > 0
