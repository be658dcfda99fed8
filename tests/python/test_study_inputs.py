"""What every study does with bad input, a missing tool, and a folder that is in use."""

import importlib.metadata
import os

import pytest

import cryptoguard
from cryptoguard.studies import tools

QUICK = {"algorithms": "des-encrypt", "longest": 128}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rtl --param lanes=3", "lanes: '3' is not a power of two"),
        ("rtl --param lanes=,", "at least one"),
        ("rtl --param lane=4", "did you mean 'lanes'"),
        ("rtl --param lanes", "is not KEY=VALUE"),
        ("rtl --param lanes=1 --param LANES=2", "lanes is set twice"),
        ("rtl --set guard.lanes=2", "see --param"),
        ("rtl -w fft -w aes", "one workload"),
        ("leakage --param noise=-1", "noise: '-1' is not a number"),
        ("leakage --param noise=0", "is not from 0.01"),
        ("leakage --param traces=1G", "traces"),
        ("leakage -w fft", "takes no workload"),
        ("boot --param key=00", "hex digits"),
        (f"boot --param key={'00' * 32}", "AES-128 alone"),
        ("boot -w no/such/program", "does not exist"),
        ("offload --param algorithms=md5", "unknown value 'md5'"),
        ("offload --set guard.scheme=tree", "chooses guard.scheme itself"),
        ("offload --set cpu=minor", "use --backend gem5"),
        ("silicon --param seed=1", "has no parameters"),
        ("baselines --param seed=1", "has no parameters"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(cli, tmp_path, words, message):
    done = cli("study", *words.split(), "--out", tmp_path / "out")
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["rtl", "boot"])
def test_a_trace_is_no_program(tmp_path, name):
    cryptoguard.trace("ecc", out=tmp_path / "ecc.trace")
    with pytest.raises(cryptoguard.InputError, match="trace"):
        cryptoguard.study(name, out=tmp_path / "out", workloads=tmp_path / "ecc.trace")


def test_missing_programs_are_named_with_how_to_get_them(cli, tmp_path):
    bare = {key: value for key, value in os.environ.items() if key != "CRYPTOGUARD_GEM5"}
    bare["PATH"] = str(tmp_path)
    found = {each["check"]: each for each in cli.json("doctor", env=bare)}
    for name in ("verilator", "yosys"):
        assert found[name]["status"] == "absent"
        assert f"apt install {name}" in found[name]["detail"]
    done = cli("study", "rtl", "--out", tmp_path / "out", env=bare)
    assert done.returncode == 2
    assert "apt install verilator" in done.stderr


def test_missing_packages_are_named_and_the_page_says_what_was_not_run(tmp_path, monkeypatch):
    def absent(name):
        raise importlib.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(importlib.metadata, "version", absent)
    with pytest.raises(cryptoguard.InputError, match=r"scalib is needed.*\[studies\]"):
        cryptoguard.study("leakage", out=tmp_path)
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="without cryptography-vectors"):
        cryptoguard.study("offload", out=tmp_path, parameters=QUICK)
    assert "were not run" in (tmp_path / "report.html").read_text()
    assert not (tmp_path / "tables" / "vectors.csv").exists()


@pytest.mark.parametrize("name", ["rtl", "boot", "offload"])
def test_a_study_names_the_extra_that_a_plain_install_lacks(cli, at_start, tmp_path, name):
    at_start("import sys; sys.modules['cryptography'] = None")
    done = cli("study", name, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert "needs cryptography" in done.stderr and "[studies]" in done.stderr


def test_a_tool_that_fails_is_quoted(tmp_path):
    with pytest.raises(cryptoguard.RunError, match="sh ended with 3:\nno licence"):
        tools.call(["sh", "-c", "echo no licence >&2; exit 3"], tmp_path)


def test_a_study_keeps_the_rows_and_the_files_of_others(tmp_path):
    cryptoguard.sweep(workloads=["ecc"], out=tmp_path)
    rows = (tmp_path / "results.csv").read_bytes()
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "mine.txt").write_text("mine")
    cryptoguard.study("boot", out=tmp_path, parameters={"trials": 1})
    assert (tmp_path / "earlier" / "results-1.csv").read_bytes() == rows
    assert not (tmp_path / "results.csv").exists()
    cryptoguard.study("offload", out=tmp_path, parameters=QUICK)
    assert [each.name for each in (tmp_path / "files").iterdir()] == ["mine.txt"]

    (tmp_path / "files" / "image.gcm").write_text("mine too")
    with pytest.raises(cryptoguard.InputError, match="would be lost"):
        cryptoguard.study("boot", out=tmp_path, parameters={"trials": 1})
    assert (tmp_path / "files" / "image.gcm").read_text() == "mine too"
