"""The command takes other ISAs, threads, and every memory."""

import subprocess

import pytest

import cryptoguard
from cryptoguard.backends.gem5 import Gem5
from cryptoguard.programs.elf import read_image


@pytest.fixture(params=["glibc", "x86"])
def threads(request, gem5, guest):
    """The program, and what it prints outside gem5."""
    program = guest("threads", request.param)
    if request.param == "x86" and "X86" not in Gem5.find(gem5).isas:
        pytest.skip("this gem5 has no X86")
    runner = [] if request.param == "x86" else [request.getfixturevalue("qemu")]
    return program, subprocess.check_output([*runner, program], text=True)


def test_a_threaded_program_is_one_program_on_all_the_cores(row, threads, tmp_path):
    program, expected = threads
    result = row(program, {"cores": 4}, backend="gem5", stdout=tmp_path / "out")
    assert (result["status"], result["threaded"]) == ("ok", 1)
    assert (tmp_path / "out").read_text() == expected


def test_more_threads_than_cores(row, threads):
    result = row(threads[0], {"cores": 2}, backend="gem5")
    assert result["status"] == "too-few-cores"
    assert "raise cores" in result["message"]


def test_a_manifest_can_say_that_there_is_one_program(row, guest, gem5, tmp_path):
    (tmp_path / "w.toml").write_text(f'program = "{guest("words")}"\nthreaded = true')
    one, two = (row(tmp_path / "w.toml", {"cores": n}, backend="gem5") for n in (1, 2))
    assert one["instructions"] == two["instructions"]


def test_an_isa_that_a_host_lacks_is_named(guest):
    with pytest.raises(cryptoguard.InputError, match="use --backend gem5"):
        cryptoguard.run(guest("threads", "x86"))
    with pytest.raises(cryptoguard.InputError, match=r"x64\); use a gem5 that is built with"):
        read_image(guest("threads", "x86"), ["Riscv", "Arm"])


def test_rdtime_gets_a_clear_message(row, guest, gem5):
    result = row(guest("misbehave"), args=["counter"], backend="gem5")
    assert "no timer for rdtime" in result["message"]


@pytest.mark.parametrize("memory", ["ddr5", "lpddr5", "hbm2"])
def test_each_memory(row, guest, gem5, memory):
    settings = {"platform": "modern", "l2.size": "16KiB", "memory": memory, "memory.channels": 4}
    none, tree = (
        row(guest("heap"), settings | {"guard.scheme": scheme}, backend="gem5")
        for scheme in ("none", "tree")
    )
    assert none["overhead_pct"] == 0
    assert tree["overhead_pct"] > 0
