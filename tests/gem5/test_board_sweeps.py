"""sweep --config pairs, resumes and reports on a script of the user's."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard

SCRIPTS = Path(__file__).parent / "scripts"
BOARD = SCRIPTS / "any_board.py"
SCHEMES = {"guard.scheme": ["none", "sgx"]}


@pytest.fixture
def sweep(gem5, tmp_path):
    return lambda config=BOARD, **options: cryptoguard.sweep(
        config=config, out=tmp_path / "out", **options
    )


def test_the_figures_are_those_of_the_board_run_by_hand(sweep, simulate, guest, tmp_path):
    results = sweep(config_args=[str(guest("heap"))], settings=SCHEMES)
    assert list(results["status"]) == ["ok", "ok"], list(results["message"])
    guard = json.dumps({"guard": {"scheme": "sgx", "keep_size": True}})
    by_hand = [simulate(BOARD, guest("heap"), *words).outdir for words in ([], [guard])]
    expected = cryptoguard.compare(*by_hand)["overhead_pct"][0]
    assert list(results["overhead_pct"]) == [0, pytest.approx(expected, abs=0.01)]

    row = results.iloc[1]
    facts = ["workload", "clock", "memory.channels", "memory.size", "cpu", "dcache.size"]
    assert list(row[facts]) == ["any_board", "3GHz", 2, 256 << 20, "", ""]
    pd.testing.assert_frame_equal(cryptoguard.load_results(tmp_path / "out"), results)
    assert len(cryptoguard.report(tmp_path / "out"))


def test_it_resumes_until_the_script_changes(cli, gem5, guest, tmp_path):
    script = Path(shutil.copy(BOARD, tmp_path))
    words = ["sweep", "--config", script, "-w", guest("poll"), "--out", tmp_path / "out"]
    first = cli(*words)
    assert first.returncode == 0, first.stderr
    assert "0 runs to do" in cli(*words).stderr
    script.write_text(script.read_text().replace("3GHz", "2GHz"))
    assert "2 runs to do" in cli(*words).stderr


def test_a_workloads_markers_and_arguments_reach_the_board(sweep, row, guest, tmp_path):
    manifest = tmp_path / "w.toml"
    manifest.write_text(f'program = "{guest("regions")}"\nargs = ["ll(l)l"]')
    for region in ("marked", "all"):
        (ours,) = sweep(workloads=manifest, settings={"region": region})["instructions"]
        assert ours == pytest.approx(row(manifest, {"region": region})["instructions"], abs=200)


def test_a_guard_in_the_script_gives_way_to_the_sweeps(sweep, guest):
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="replace the keywords"):
        results = sweep(
            SCRIPTS.parents[2] / "configs" / "example_board.py",
            workloads=guest("heap"),
            settings={"guard.scheme": "none"},
        )
    assert list(results["overhead_pct"]) == [0]


@pytest.mark.quick
def test_a_script_without_the_standard_library(sweep, guest):
    results = sweep(SCRIPTS / "atomic_flush.py", workloads=guest("heap"), config_args=["{}", "no"])
    assert results["status"][0] == "ok", results["message"][0]
    assert results["tag_traffic_bytes"][0] > 0


def test_runs_that_the_clock_stops_give_no_figure(sweep):
    (status,) = sweep(SCRIPTS / "traffic.py", config_args=["ddr5"])["status"]
    assert status == "work-differs"


def test_the_limits_and_a_guest_that_fails(sweep, guest, tmp_path):
    for what, status in (("loop", "instruction-limit"), ("fail", "wrong-exit")):
        (tmp_path / "w.toml").write_text(f'program = "{guest("misbehave")}"\nargs = ["{what}"]')
        assert sweep(workloads=tmp_path / "w.toml", max_instructions="50k")["status"][0] == status


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"settings": {"dcache.size": "2k"}}, "the script decides dcache.size"),
        ({"config": "absent.py"}, "no gem5 script"),
        ({}, r"any_board.py: line \d+: IndexError"),
        ({"config": SCRIPTS / "memtest.py", "config_args": ["{ }"]}, "CryptoGuard of its own"),
        ({"backend": "builtin"}, "only on the gem5 back end"),
    ],
)
def test_what_cannot_work_is_refused(sweep, options, words):
    with pytest.raises(cryptoguard.InputError, match=words):
        sweep(**options)
