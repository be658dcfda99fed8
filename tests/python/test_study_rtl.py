"""The SystemVerilog engine, in Verilator and Yosys."""

import functools
import math
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.backends.engine_model import message_cycles
from cryptoguard.studies.rtl import checks, design
from cryptoguard.studies.rtl.cycles import formula, measure_cycles
from cryptoguard.studies.rtl.design import Design, copy_sources
from cryptoguard.studies.rtl.simulation import Job, Simulator
from cryptoguard.studies.rtl.synthesis import synthesize
from cryptoguard.studies.tools import call

pytestmark = pytest.mark.skipif(not shutil.which("verilator"), reason="verilator is not installed")
needs_yosys = pytest.mark.skipif(not shutil.which("yosys"), reason="yosys is not installed")
DESIGNS = [Design(1, "looped", 0), Design(2, "pipelined", 3), Design(4), Design(8, "looped")]
each_design = pytest.mark.parametrize("chosen", DESIGNS, ids=lambda each: each.name)


@pytest.fixture(scope="module", autouse=True)
def shared_runtime(once):
    """Verilator compiles its own library again for each design, unless it has a cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OBJCACHE", shutil.which("ccache") or "")
        patch.setenv("CCACHE_DIR", str(once("ccache", Path.mkdir)))
        yield


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return functools.cache(lambda chosen: Simulator.build(chosen, tmp_path_factory.mktemp("rtl")))


@each_design
def test_verilator_has_no_warning(chosen, tmp_path):
    parameters = [f"-G{name}={value}" for name, value in chosen.parameters().items()]
    words = ["verilator", "--lint-only", "-Wall", "--top-module", "gcm_engine", *parameters]
    done = subprocess.run(
        [*words, *copy_sources(tmp_path)], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_nist_vectors(built):
    cases = checks.nist_cases()
    assert sum(each.text is None for each in cases) > 1000
    assert checks.passed(built(Design(4)), cases) == len(cases) == 5250


@each_design
@pytest.mark.parametrize("pace", ["alone", "burst", "stalling"])
def test_random_jobs_agree_with_another_library(built, chosen, pace):
    cases = checks.random_cases(150, seed=len(pace))
    assert checks.passed(built(chosen), cases, pace) == len(cases)


def test_the_longest_message(built):
    key, iv, text, aad = bytes(range(16)), bytes(12), b"t" * 8191, b"a" * 8191
    (outcome,) = built(Design(4)).run([Job(key, iv, text, aad)])
    assert (outcome.text, outcome.tag) == cryptoguard.crypto.gcm_encrypt(key, iv, text, aad)


def test_it_opens_the_memory_of_a_run(built, row, tmp_path, backend):
    dump = tmp_path / "dump"
    assert row("basicmath", backend=backend, dump_memory=dump)["status"] == "ok"
    whole, changed = checks.dump_cases(dump, bytes(range(16)))
    engine = built(Design(4))
    opened = engine.run([each.job for each in whole])
    assert all(each.authentic for each in opened)
    memory = b"".join(each.text for each in opened)
    assert memory.startswith(b"\x7fELF") and b"basicmath" in memory
    assert not any(each.authentic for each in engine.run([each.job for each in changed]))
    assert checks.passed(engine, checks.dump_cases(dump, bytes(16))[0]) == 0


def test_the_preset_is_the_measured_engine(built):
    for found in measure_cycles(built(Design(4)), [2, 4, 8, 16, 64, 256]):
        model = message_cycles("rtl-4p", found["blocks"])
        assert (model.latency - 4, model.interval) == (found["measured"], found["interval"])


@pytest.mark.parametrize("lanes", [1, 2, 4, 8])
def test_the_formula_is_what_the_default_engine_charges(lanes):
    for blocks in (1, 4, 64):
        assert formula(blocks, lanes) + 4 == message_cycles("zhang-4p", blocks, lanes).latency
        assert formula(blocks, lanes) == 12 + math.ceil(blocks / lanes) + math.log2(lanes)


def test_an_engine_that_forgets_the_lengths_makes_no_report(tmp_path, monkeypatch):
    shutil.copytree(design.HERE / "hdl", tmp_path / "hdl")
    source = tmp_path / "hdl" / "gcm_engine.sv"
    source.write_text(source.read_text().replace("{arrived.aad_bytes, 3'b0}", "0"))
    monkeypatch.setattr(design, "HERE", tmp_path)
    small = {"lanes": 1, "cores": "looped", "karatsuba": 0, "synthesis": False}
    with pytest.raises(cryptoguard.RunError, match="wrong in 'NIST's vectors'"):
        cryptoguard.study("rtl", out=tmp_path / "out", parameters=small)
    assert not (tmp_path / "out" / "report.html").exists()


@needs_yosys
def test_yosys_reads_the_engine_that_verilator_does(tmp_path):
    chosen = Design(2, "looped")
    changes = " ".join(f"-chparam {name} {value}" for name, value in chosen.parameters().items())
    script = (
        f"read_verilog -defer -sv {' '.join(copy_sources(tmp_path))}; "
        f"hierarchy -top gcm_engine {changes}; proc; opt -fast; rename -top gcm_engine; "
        "write_verilog -noattr netlist.v"
    )
    call(["yosys", "-q", "-p", script], tmp_path)
    options = ("--cc", "--exe", "--build", "-Wno-fatal", "--top-module", "gcm_engine")
    sources = ("netlist.v", shutil.copy(design.HERE / "testbench.cc", tmp_path))
    call(["verilator", *options, "-MAKEFLAGS", "OPT_FAST=-O0", *sources], tmp_path)
    netlist = Simulator(chosen, tmp_path / "obj_dir" / "Vgcm_engine")
    assert checks.passed(netlist, checks.random_cases(60), "stalling") == 60


@needs_yosys
def test_karatsuba_saves_luts(tmp_path):
    plain, split = (
        synthesize("carryless_multiplier", {"BITS": 32, "DEPTH": n}, tmp_path) for n in (0, 1)
    )
    assert plain.registers == split.registers == 0
    # A LUT has six inputs, and so holds at most three partial products.
    assert plain.luts > 32 * 32 / 3
    assert split.luts < 0.95 * plain.luts


@needs_yosys
def test_the_study(cli, tmp_path):
    out = tmp_path / "a folder"
    done = cli(
        "study",
        "rtl",
        "--out",
        out,
        "--param",
        "lanes=1",
        "--param=cores=looped",
        "-w",
        "ecc",
        timeout=3000,
    )
    assert done.returncode == 0, done.stderr
    table = {each.stem: pd.read_csv(each) for each in (out / "tables").glob("*.csv")}
    # Four pads and the mask, one after another; then the lengths, and the sum.
    assert list(table["line"].iloc[0][["formula", "measured"]]) == [20, 4 + 5 * 11 + 2]
    assert list(table["checks"]["NIST's vectors"]) == [5250, 5250]
    assert table["checks"]["groups of the dump opened"].min() > 100
    # The round keys, the state, H, the sum, the mask, and the two outputs.
    assert 17 * 128 < table["area"]["registers"][0] < 18 * 128
    assert table["multipliers"]["LUTs"][:5].is_monotonic_decreasing
