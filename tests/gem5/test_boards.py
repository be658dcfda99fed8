"""One line puts the guard into a board of the user's, and changes nothing else."""

import configparser
import json
import subprocess

import pytest

from cryptoguard.backends.gem5 import Gem5
from cryptoguard.backends.gem5.stats import read_dump
from cryptoguard.programs.catalog import bundled
from cryptoguard.settings import declared

SCHEMES = [*declared.SCHEMES, *declared.PRESETS]


@pytest.fixture
def threads_on(gem5, guest, board):
    if "X86" not in Gem5.find(gem5).isas:
        pytest.skip("this gem5 has no X86")
    program = guest("threads", "x86")

    def run(caches, guard):
        done = board(program, isa="x86", cores=4, caches=caches, guard=guard)
        run.expected = subprocess.check_output([program], text=True)
        return done

    return run


def config_of(done):
    config = configparser.ConfigParser(interpolation=None, strict=False)
    config.read(done.outdir / "config.ini")
    return config


@pytest.fixture
def bandwidth(simulate):
    """In GB/s."""

    def of(memory, **guard):
        words = [json.dumps({"keep_size": True, **guard})] if guard else []
        done = simulate("tests/gem5/scripts/traffic.py", memory, *words)
        assert done.returncode == 0, done.stderr
        of.warned = "the engine is the limit" in done.stderr
        stats = read_dump(done.outdir / "stats.txt", -1)
        read = sum(stats.matching(r".*generator\.bytesRead").values())
        return 1000 * read / stats.number("simTicks")

    return of


@pytest.mark.quick
@pytest.mark.parametrize(("memory", "channels"), [("hbm2", 8), ("ddr4x8", 8), ("ddr5", 2)])
def test_a_wide_memory_keeps_its_bandwidth(bandwidth, memory, channels):
    stock = bandwidth(memory)
    for keep_size in (True, False):
        kept = bandwidth(memory, scheme="none", keep_size=keep_size)
        assert kept == pytest.approx(stock, rel=0.02)
    # By default only a scheme's own traffic takes bandwidth.
    for scheme in ("xts", "tdx"):
        assert bandwidth(memory, scheme=scheme) == pytest.approx(stock, rel=0.05)
    assert bandwidth(memory, scheme="gcm") > 0.4 * stock
    assert not bandwidth.warned
    one = bandwidth(memory, scheme="gcm", engines="1", issue_cycles=0)
    assert bandwidth.warned
    # A line of 64 bytes in 19 cycles of 333 ps.
    assert one == pytest.approx(64 / 19 / 0.333, rel=0.02)
    assert 0.7 * channels * one < bandwidth(memory, lanes=4) < channels * one


@pytest.mark.quick
@pytest.mark.parametrize("caches", ["classic", "ruby"])
def test_with_none_threads_take_the_time_of_stock_gem5(threads_on, caches):
    stock, guarded = (threads_on(caches, g) for g in (None, {"scheme": "none", "keep_size": True}))
    assert threads_on.expected in guarded.stdout
    assert guarded.stat("simTicks") == pytest.approx(stock.stat("simTicks"), rel=0.005)
    directories = [
        [
            each["addr_ranges"]
            for each in config_of(done).values()
            if "Directory" in each.get("type", "")
        ]
        for done in (stock, guarded)
    ]
    assert directories[0] == directories[1]
    assert bool(directories[0]) == (caches == "ruby")


@pytest.mark.parametrize("scheme", [each for each in SCHEMES if each != "none"])
@pytest.mark.parametrize("caches", ["classic", "ruby"])
def test_threads_give_the_native_output_under_every_scheme(threads_on, caches, scheme):
    done = threads_on(caches, {"scheme": scheme, "keep_size": scheme != "tree"})
    assert threads_on.expected in done.stdout, done.stderr[-2000:]
    assert done.stat("board.memory.guard.writebacks") > 1000


def test_ruby_refuses_to_protect_data_alone(threads_on):
    assert "so it needs protect=all" in threads_on("ruby", {"protect": "data"}).stderr


def test_a_preset_scheme_by_name(board, guest):
    done = board(guest("heap"), guard={"scheme": "sgx", "tree_arity": 4})
    guard = config_of(done)["board.memory.guard"]
    assert (guard["scheme"], guard["counters"], guard["tree_arity"]) == ("tree", "monolithic", "4")


@pytest.mark.parametrize(("keep_size", "mib"), [(True, 3072), (False, 2457)])
def test_the_guests_size(board, guest, keep_size, mib):
    done = board(guest("heap"), size="3GiB", guard={"keep_size": keep_size})
    assert f"the board has {mib} MiB" in done.stdout


def test_a_hierarchy_that_connects_through_the_controllers(board, guest):
    done = board(guest("heap"), caches="controllers", guard={})
    assert done.returncode == 0, done.stderr
    assert done.stat("board.memory.guard.fills") > 0


@pytest.mark.parametrize("mode", ["atomic", "timing"])
def test_a_cache_flush_that_reaches_memory(simulate, guest, mode):
    done = simulate("tests/gem5/scripts/atomic_flush.py", guest("cbo", "glibc"), "gcm", mode)
    assert done.stdout.count("42\n") == 1
    assert "mac_bytes=16" in (done.outdir / "config.ini").read_text()


@pytest.mark.quick
@pytest.mark.parametrize("mode", ["atomic", "timing"])
def test_a_scheme_hears_of_a_cache_flush(simulate, guest, with_schemes, monkeypatch, mode):
    library = with_schemes("tests/schemes/on_flush.cc")["CRYPTOGUARD_SCHEMES"]
    monkeypatch.setenv("CRYPTOGUARD_SCHEMES", library)
    done = simulate("tests/gem5/scripts/atomic_flush.py", guest("cbo", "glibc"), "on-flush", mode)
    assert done.stdout.count("42\n") == 1
    assert done.stat("system.guard.flushedWrites") == 1
    assert "cache_macs=false" in (done.outdir / "config.ini").read_text()


@pytest.mark.quick
@pytest.mark.parametrize("caches", ["classic", "ruby"])
def test_a_boards_checkpoint_with_no_guard_restores(board, kernel_output, tmp_path, caches):
    program, saved = bundled("quicksort").program, str(tmp_path / "saved")
    taken = board(program, save=saved, after_ticks=300_000_000)
    assert kernel_output("quicksort") not in taken.stdout
    for guard in ({"scheme": "tree", "keep_size": True}, {"scheme": "gcm"}):
        done = board(program, caches=caches, restore=saved, guard=guard)
        assert kernel_output("quicksort") in done.stdout, done.stderr[-2000:]


def test_a_core_that_sleeps_on_a_reservation_in_the_guard_is_woken(board, guest):
    for guard in (None, {}):
        done = board(guest("wait", "glibc"), cores=2, caches="controllers", guard=guard)
        assert "woke after 1 sleep" in done.stdout, done.stderr[-2000:]
