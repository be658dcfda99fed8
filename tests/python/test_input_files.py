"""Experiment files and manifests, in the forms that people save them."""

import gzip
import lzma
import os
import re
import shutil
import sys

import pytest

import cryptoguard
from cryptoguard.execution.experiment import read_experiment
from cryptoguard.programs.catalog import bundled, find_workload, mibench_workloads
from cryptoguard.settings import guard_parameters

EXPERIMENT = """\
workloads = ["ecc", "café/my program.toml"]
[settings]
guard.accounting = "engine-only"
[axes]
"dcache.size" = ["2KiB", "8KiB"]
"""
MANIFEST = (
    'program = "le programme"\nargs = ["données/in put.txt"]\ninputs = ["données/in put.txt"]\n'
)

ENCODINGS = {
    "plain": lambda text: text.encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "bare cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "utf-16 and an odd byte": lambda text: text.encode("utf-16") + b"\n",
    "gzip": lambda text: gzip.compress(text.encode("cp1252")),
    "xz": lambda text: lzma.compress(text.encode("utf-16")),
    "a stray byte before": lambda text: b"# 1\x962\n" + text.encode(),
    "a stray byte last": lambda text: text.encode() + b"# caf\xe9",
    "windows-1252": lambda text: text.encode("cp1252"),
    "backslashes": lambda text: text.replace("/", "\\\\").encode(),
    "letter case": lambda text: re.sub(
        r"(?m)^\[?[a-z]+|KiB|ecc|dcache", lambda m: m[0].upper(), text
    ).encode(),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "café" / "données").mkdir(parents=True)
    (tmp_path / "café" / "données" / "in put.txt").write_text("words")
    shutil.copy(bundled("ecc").program, tmp_path / "café" / "le programme")
    return tmp_path


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_each_way_of_saving_reads_the_same(folder, encode):
    (folder / "e.toml").write_bytes(encode(EXPERIMENT))
    (folder / "café" / "my program.toml").write_bytes(encode(MANIFEST))
    experiment = read_experiment(folder / "e.toml")
    assert experiment.axes == {"guard.accounting": ["engine-only"], "dcache.size": [2048, 8192]}
    kernel, ours = experiment.find_workloads()
    assert (kernel.name, ours.name, ours.args) == ("ecc", "my program", ("in put.txt",))
    assert ours.inputs["in put.txt"].read_text() == "words"


def test_a_number_that_was_cut_short_is_not_read_as_a_smaller_one(saved):
    with pytest.raises(cryptoguard.InputError, match="at line 1, column 13"):
        read_experiment(saved("timeout = 123".encode("utf-16")[:-1]))


def test_gem5_opens_gzip_without_xopen(saved, monkeypatch):
    engine = saved(gzip.compress(b'base = "zhang-4p"\nlanes = 2'), "engine.toml")
    monkeypatch.setitem(sys.modules, "_m5", object())
    monkeypatch.setitem(sys.modules, "xopen", None)
    assert guard_parameters({"guard.engine": str(engine)})["lanes"] == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('workload = ["ecc"]', "did you mean 'workloads'"),
        ('workloads = ["eccc"]', "did you mean 'ecc'"),
        ("[axes]\ndcache.sise = [1]", "did you mean 'dcache.size'"),
        ("[axes]\nline = []", "line has no values"),
        ("[settings]\nline = [16, 32]", "belong in a sweep's axes"),
        ("[settings]\nline = 16\n[axes]\nline = [32]", "line is set twice"),
        ("[settings]\ndcache.size = 8KiB", "after a statement (at line 2, column 16)"),
        ('[settings]\nmemory = "sdram"\nmemory.size = "1MiB"', "Cannot overwrite a value"),
        ("timeout\N{NO-BREAK SPACE}= 3", "(at line 1, column 8)"),
        ("```toml\ntimeout = 3\n```", "not valid TOML: Invalid statement (at line 1, column 1)"),
        ("settings = 3", "must be a table"),
        ("format = 2", "format is 2"),
        ("timeout = 'soon'", "timeout: 'soon'"),
        ("[axes]\nline = [16, 128]\nguard.group = [64]", "line size (128 bytes)"),
        ('[axes]\ncpu = ["timing", "minor"]', "--backend gem5"),
    ],
)
def test_a_wrong_experiment_is_refused_before_anything_is_written(tmp_path, text, message):
    (tmp_path / "e.toml").write_text(text)
    with pytest.raises(cryptoguard.InputError, match=re.escape(message)):
        cryptoguard.sweep(tmp_path / "e.toml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_accented_name_prints_in_an_ascii_locale(cli, tmp_path):
    (tmp_path / "w.toml").write_text(f'name = "Zoë"\nprogram = "{bundled("ecc").program}"')
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = cli("sweep", "-w", tmp_path / "w.toml", "--out", tmp_path, env=os.environ | ascii_only)
    assert done.returncode == 0
    assert "Zo\\xeb" in done.stdout
    assert cryptoguard.load_results(tmp_path)["workload"][0] == "Zoë"


def test_a_sweep_past_the_limit_is_refused(tmp_path):
    axes = {f"guard.{name}_cycles": range(1000) for name in ("aes", "timestamp", "issue")}
    with pytest.raises(
        cryptoguard.InputError, match="10,000,000,000 points, and the limit is 100,000"
    ):
        cryptoguard.sweep(out=tmp_path, settings=axes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("args = []", "needs 'program'"),
        ('program = "nothing"', "nothing does not exist"),
        ('program = "p"\ninput = ["x"]', "did you mean 'inputs'"),
        ('program = "p"\ninputs = ["a/x", "b/x"]', "already has a file named 'x'"),
        ('program = "p"\noutputs = ["../x"]', "outside the run directory"),
        ('program = "p"\nignore_lines = ["("]', "is no pattern"),
        ('program = "p"\nexpected_exit = 300', "from 0 to 255"),
        ('program = "p"\nargs = [true]', "is not text"),
    ],
)
def test_a_wrong_manifest_is_named(tmp_path, text, message):
    (tmp_path / "w.toml").write_text(text)
    with pytest.raises(cryptoguard.InputError, match=re.escape(message)):
        find_workload(tmp_path / "w.toml")


def test_the_expected_exit_status_comes_from_the_manifest(row, guest, backend, tmp_path):
    (tmp_path / "w.toml").write_text(
        f'program = "{guest("misbehave")}"\nargs = "fail"\nexpected_exit = 1'
    )
    assert row(tmp_path / "w.toml", backend=backend)["status"] == "ok"
    assert row(tmp_path / "w.toml", args=["nothing"], backend=backend)["status"] == "wrong-exit"


def test_a_declared_output_must_be_written(row, tmp_path):
    (tmp_path / "w.toml").write_text(f'program = "{bundled("ecc").program}"\noutputs = ["result"]')
    assert row(tmp_path / "w.toml")["status"] == "missing-output"


def test_a_mibench_tree_runs_what_it_has_as_compiled_and_lists_the_rest(tmp_path):
    with pytest.raises(cryptoguard.InputError, match="compile them"):
        mibench_workloads(tmp_path)
    (tmp_path / "telecomm" / "FFT").mkdir(parents=True)
    shutil.copy(bundled("ecc").program, tmp_path / "telecomm" / "FFT" / "fft")
    with pytest.warns(cryptoguard.CryptoGuardWarning, match=r"patricia \(network.*rijndael"):
        results = cryptoguard.sweep(mibench=tmp_path, out=tmp_path / "out")
    assert list(results["workload"] + " " + results["status"]) == ["mibench/fft ok"]
    assert results["program_sha256"][0] == find_workload("ecc").hashes["guest"]
