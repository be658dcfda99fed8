"""A scheme that is kept outside the repository works as ours do."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard

EXAMPLE = Path(__file__).parents[2] / "examples" / "early_gcm.cc"
EARLY = "--set=guard.scheme=early-gcm"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The environment of a user whose scheme lies in a folder with an awkward name."""
    folder = tmp_path_factory.mktemp("my schemes")
    source = shutil.copy(EXAMPLE, folder / "-early gcm.cc")
    return {**os.environ, "CRYPTOGUARD_SCHEMES": str(source), "XDG_CACHE_HOME": str(folder)}


def added(result):
    return result["protected_cycles"] - result["baseline_cycles"]


def test_it_passes_the_conformance_check(cli, own):
    checks = pd.DataFrame(cli.json("check-scheme", "early-gcm", env=own))
    assert set(checks["status"]) == {"ok"}
    assert {"round trips", "order under load", "checkpoints", "replay"} <= set(checks["check"])
    assert "guard.early_release=false" in set(checks["variant"])


def test_it_runs_on_the_event_driven_host(cli, own):
    words = ["run", "fft+quicksort", "--set=cpu=o3", "--set=mshrs=4", "--set=measure=50k"]
    ours, plain = cli.json(*words, EARLY, env=own), cli.json(*words, env=own)
    assert (ours["scheme"], ours["timing"]) == ("early-gcm", "estimate")
    assert 0 < added(ours) != added(plain)


def test_its_declarations_reach_help_settings_and_results(cli, own, guest, backend):
    assert "guard.short_tag_bytes=8B" in cli("run", "--help", env=own).stdout
    words = ["run", guest("reader"), EARLY, "--set=dcache.size=1MiB", f"--backend={backend}"]

    def run(*settings):
        done = cli(*words, *settings, "--json", "--", "1000", env=own)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    early, late = run(), run("--set=guard.early_release=no", "--set=guard.short_tag_bytes=4")
    fills = early["guard_fills"]
    # The tag arrives during the key stream, and only the hash is left out.
    assert (added(early), early["unverified_cycles"]) == (16 * fills, 3 * fills)
    assert (added(late), late["unverified_cycles"]) == (19 * fills, 0)
    assert (early["scheme.early_fills"], late["scheme.early_fills"]) == (fills, 0)
    assert late["tag_traffic_bytes"] == 4 * fills


def test_a_value_out_of_its_declared_range_is_refused(cli, own):
    done = cli("run", "ecc", EARLY, "--set=guard.short_tag_bytes=3", env=own)
    assert done.returncode == 2
    assert "guard.short_tag_bytes: '3' is not a power of two from 4B to 16B" in done.stderr


def test_it_can_be_attacked(cli, own):
    rows = cli.json("attack", "patricia", EARLY, "--trials=20", env=own)
    assert [(each["detected"], each["missed"]) for each in rows] == [(20, 0)] * 3


def test_its_results_open_whole_where_it_is_not_installed(cli, own, tmp_path):
    axis = "--set=guard.early_release=true,false"
    assert cli("sweep", "-w", "crc32", EARLY, axis, "--out", tmp_path, env=own).returncode == 0
    results = cryptoguard.load_results(tmp_path)
    assert list(results["scheme.early_fills"]) == [results["guard_fills"][0], 0]
    assert cryptoguard.report(tmp_path).shape[1] == 3


def test_a_change_to_one_of_its_headers_is_measured_again(cli, own, tmp_path):
    source = tmp_path / "mine.cc"
    source.write_text(
        '#include "blocks.hh"\n' + EXAMPLE.read_text().replace("{groupBlocks()}", "{BLOCKS}")
    )
    cycles = []
    for blocks, to_do in ((4, "2 runs to do, 0"), (40, "1 runs to do, 1")):
        (tmp_path / "blocks.hh").write_text(f"#define BLOCKS {blocks}\n")
        words = ["sweep", "-w", "crc32", EARLY, "--out", tmp_path / "out"]
        done = cli(*words, env={**own, "CRYPTOGUARD_SCHEMES": str(source)})
        assert done.returncode == 0 and f"{to_do} already done" in done.stderr
        cycles.append(cryptoguard.load_results(tmp_path / "out")["protected_cycles"][0])
    assert cycles[0] < cycles[1]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("absent.cc", None, "there is no such file"),
        ("typo.cc", "int x = ;", "it does not compile"),
        ("empty.cc", "", "it registers no scheme"),
        ("text.so", "not a library", "text.so"),
    ],
)
def test_a_file_that_is_no_scheme_is_named(cli, own, tmp_path, name, text, message):
    if text is not None:
        (tmp_path / name).write_text(text)
    for words in (["schemes"], ["run", "--help"]):
        done = cli(*words, env={**own, "CRYPTOGUARD_SCHEMES": name}, cwd=tmp_path)
        assert done.returncode == 2
        assert f"CRYPTOGUARD_SCHEMES: {name}" in done.stderr
        assert message in done.stderr


def test_a_parameter_that_it_forgot_to_list_fails_the_run(cli, own, tmp_path):
    (tmp_path / "mine.cc").write_text(EXAMPLE.read_text().replace("TagBytes, Early}", "TagBytes}"))
    done = cli("run", "ecc", EARLY, env={**own, "CRYPTOGUARD_SCHEMES": "mine.cc"}, cwd=tmp_path)
    assert done.returncode == 1
    assert "uses early_release, but does not list that parameter" in done.stderr


def test_a_library_of_another_version_is_refused(cli, own, tmp_path):
    (tmp_path / "old.cc").write_text('extern "C" const char *cryptoguardFingerprint(){return "";}')
    subprocess.run(["c++", "-shared", "-fPIC", "old.cc", "-o", "old.so"], cwd=tmp_path, check=True)
    done = cli("schemes", env={**own, "CRYPTOGUARD_SCHEMES": "old.so"}, cwd=tmp_path)
    assert done.returncode == 2
    assert "built for another version" in done.stderr


def test_building_never_writes_over_a_source(cli, tmp_path):
    source = shutil.copy(EXAMPLE, tmp_path)
    assert cli("build-scheme", source, "--out", source).returncode == 2
    assert Path(source).read_text() == EXAMPLE.read_text()


@pytest.mark.parametrize("scheme", cryptoguard.schemes()["scheme"])
def test_our_own_schemes_conform(scheme):
    assert set(cryptoguard.check_scheme(scheme)["status"]) == {"ok"}


def test_a_maximum_is_not_summed_over_regions(cli, with_schemes, guest, backend):
    words = ["run", guest("regions"), "--set=guard.scheme=faulty", "--set=dcache.size=64"]
    words += [f"--backend={backend}", "--json", "--", "(l)(l)(l)"]
    result = json.loads(cli(*words, env=with_schemes("tests/schemes/faulty.cc")).stdout)
    assert result["scheme.max_at_once"] == 1
