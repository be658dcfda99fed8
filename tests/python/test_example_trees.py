"""The trees in examples/ conform, and do what they are there to show."""

import itertools
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import cryptoguard
from cryptoguard.reports.costs import cost_sections

FILES = {
    "sgx-prefetch": "examples/counter_prefetch.cc",
    "vault-srrip": "examples/srrip_cache.cc",
    "osiris": "examples/osiris.cc",
}


@pytest.fixture
def env(with_schemes):
    return with_schemes(*FILES.values())


@pytest.fixture
def run(cli, env):
    def with_settings(workload, *settings, backend="builtin"):
        sets = (f"--set={each}" for each in settings)
        return cli.json("run", workload, *sets, f"--backend={backend}", env=env)

    return with_settings


@pytest.mark.parametrize("scheme", FILES)
def test_it_is_short_and_conforms(cli, env, scheme):
    assert len((Path(__file__).parents[2] / FILES[scheme]).read_text().splitlines()) < 150
    checks = pd.DataFrame(cli.json("check-scheme", scheme, env=env))
    assert set(checks["status"]) == {"ok"}
    of_defaults = set(checks["check"][checks["variant"] == ""])
    assert ({"crashes", "replay while off"} <= of_defaults) == (scheme == "osiris")


def test_the_prefetcher_lowers_the_overhead_of_a_stream(run, backend):
    # The next block of counters is of use only if its frames hold the next pages.
    settings = ("platform=modern", "frames=ordered", "l2.prefetcher=none", "measure=100k")
    plain, ahead = (
        run("triad:4MiB", *settings, f"guard.scheme={each}", backend=backend)
        for each in ("sgx-mee", "sgx-prefetch")
    )
    assert ahead["overhead_pct"] < 0.9 * plain["overhead_pct"]
    assert ahead["scheme.metadata_misses"] < plain["scheme.metadata_misses"] / 2
    assert ahead["scheme.prefetch_traffic_bytes"] == 64 * ahead["scheme.prefetch_reads"] > 0
    # A prefetch is a read of metadata, and no miss.
    demanded = ahead["scheme.metadata_misses"]
    assert ahead["metadata_reads"] == demanded + ahead["scheme.prefetch_reads"]


def test_with_no_depth_the_prefetcher_is_its_tree(run):
    plain = run("quicksort", "guard.scheme=sgx-mee")
    idle = run("quicksort", "guard.scheme=sgx-prefetch", "guard.prefetch_depth=0")
    assert idle["protected_cycles"] == plain["protected_cycles"]


def test_a_kind_of_traffic_has_its_own_bar(cli, env, tmp_path):
    words = ["sweep", "-w", "crc32", "--set=guard.scheme=sgx-mee,sgx-prefetch", "--out", tmp_path]
    assert cli(*words, env=env).returncode == 0
    # Here the scheme is not installed.
    cryptoguard.report(tmp_path)
    traffic = pd.read_csv(tmp_path / "tables" / "traffic.csv")
    assert traffic["prefetch"][0] == 0 < traffic["prefetch"][1]
    plot = cost_sections(cryptoguard.load_results(tmp_path))[1].parts[0]
    plot.draw(figure := Figure())
    assert "prefetch" in [each.get_text().strip() for each in figure.findobj(Text)]
    assert (pd.read_csv(tmp_path / "tables" / "metadata-reads.csv")["counters"] > 0).all()


def test_the_other_policy_differs_but_is_the_same_with_one_way(run):
    def pair(*settings):
        small = ("dcache.size=1KiB", "guard.cache.size=1KiB", "guard.scatter_pages=true")
        return (
            run("patricia", *small, *settings, f"guard.scheme={s}")
            for s in ("vault", "vault-srrip")
        )

    lru, srrip = pair()
    assert srrip["metadata_reads"] != lru["metadata_reads"]
    lru, srrip = pair("guard.cache.assoc=1")
    assert srrip["protected_cycles"] == lru["protected_cycles"]


@pytest.mark.quick_in_gem5
def test_the_persistent_tree_recovers(cli, env, backend):
    words = ["attack", "patricia", "--kind=crash", "--set=guard.scheme=osiris", "--trials=40"]
    (found,) = cli.json(*words, "--set=measure=300k", f"--backend={backend}", env=env)
    assert (found["trials"], found["recovered"], found["max_lost_bytes"]) == (40, 40, 0)
    assert found["detected"] > 30
    assert found["missed"] == 0
    # It reads at least every written line, over a bus of four bytes.
    assert found["mean_cycles_to_recover"] > found["mean_checked_bytes"] / 4


def test_it_writes_less_the_longer_it_may_wait(run):
    rows = [run("quicksort", "guard.scheme=osiris", f"guard.stop_loss={n}") for n in (1, 4, 16)]
    assert rows[0]["scheme.persist_writes"] == rows[0]["dcache_writebacks"]
    for often, seldom in itertools.pairwise(rows):
        assert often["metadata_writes"] > 2 * seldom["metadata_writes"]
