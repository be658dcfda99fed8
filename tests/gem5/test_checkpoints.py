import gzip
import shutil
from functools import partial
from pathlib import Path

import pytest

import cryptoguard
from cryptoguard.programs.catalog import bundled
from cryptoguard.settings import declared

PROGRAM = bundled("quicksort").program
#: Misses and write-backs are in flight at any moment.
LOADED = ["cpu=o3", "mshrs=8", "dcache.size=1k", "memory=ddr4", "memory.channels=2", "clock=3GHz"]


@pytest.fixture
def run(simulate):
    def with_settings(settings, *words):
        sets = [f"--set={each}" for each in (*settings, "memory.size=1MiB")]
        return simulate("configs/run.py", PROGRAM, *sets, *words)

    return with_settings


@pytest.mark.quick
@pytest.mark.parametrize(
    "settings",
    [
        [*LOADED, "guard.scheme=tree", "guard.cache.size=1k"],
        ["guard.timestamp_bits=4"],
        ["guard.scheme=xts", "cores=2"],
        [*LOADED, "guard.scheme=morphable", "guard.cache.size=512", "guard.scatter_pages=true"],
        ["guard.scheme=vault", "guard.tag_cache.size=1k", "guard.verify=speculative"],
        ["guard.scheme=tdx"],
        ["guard.scheme=morphable", "guard.variant=artifact", "guard.cache.size=512"],
    ],
    ids=[
        "tree under load",
        "after rekeying",
        "two cores",
        "counter tree",
        "tag cache",
        "ecc",
        "spill",
    ],
)
def test_a_checkpoint_restores_to_the_same_output(run, tmp_path, settings):
    whole = run(settings, "--checkpoint", tmp_path, "--checkpoint-at", 500_000)
    restored = run(settings, "--restore", tmp_path)
    assert (whole.returncode, restored.returncode) == (0, 0), whole.stderr + restored.stderr
    assert restored.stdout == whole.stdout.replace("Writing checkpoint\n", "")
    assert whole.stdout.endswith(" ok\n")
    assert restored.stat("simInsts") < whole.stat("simInsts") / 2


def test_a_pending_signal_outlasts_a_checkpoint(simulate, guest, tmp_path):
    run = partial(simulate, "configs/run.py", guest("held_signal"), "--set=memory.size=1MiB")
    run("--checkpoint", tmp_path, "--checkpoint-at", 20_000)
    assert run("--restore", tmp_path).stdout.endswith("unblocking\nhandled 10\n")


@pytest.mark.quick
@pytest.mark.parametrize("scheme", ["gcm", "tree", "vault", "morphable"])
def test_a_released_checkpoint_restores(simulate, kernel_output, tmp_path, scheme):
    (sample,) = (Path(__file__).parents[1] / "data").glob(f"*/checkpoint-{scheme}")
    taken = shutil.copytree(sample, tmp_path / "taken")
    (taken / "m5.cpt").write_bytes(gzip.decompress((taken / "m5.cpt.gz").read_bytes()))
    (taken / "guest0").mkdir()
    words = ["--set=memory.size=256KiB", f"--set=guard.scheme={scheme}", "--restore", taken]
    done = simulate("configs/run.py", bundled("basicmath").program, *words)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(kernel_output("basicmath"))


@pytest.mark.parametrize("platform", [[], LOADED], ids=["serial", "ddr4"])
def test_one_unguarded_checkpoint_restores_under_every_scheme(run, tmp_path, platform):
    plain, again = tmp_path / "plain", tmp_path / "again"
    whole = run([*platform, "skip=600k"], "--baseline", "--checkpoint", plain)
    expected = whole.stdout.replace("Writing checkpoint\n", "")
    assert expected.endswith(" ok\n")
    baseline = run(platform, "--baseline", "--restore", plain)
    for scheme in (*declared.SCHEMES, *declared.PRESETS):
        done = run([*platform, f"guard.scheme={scheme}"], "--restore", plain)
        assert (done.returncode, done.stdout) == (0, expected), done.stderr
        overhead = cryptoguard.compare(baseline.outdir, done.outdir)["overhead_pct"][0]
        # These two may hide behind memory, and so cost no more than the noise.
        least = -0.5 if scheme in ("ctr", "prince") else 1
        assert overhead == pytest.approx(0, abs=0.5) if scheme == "none" else overhead > least

    # What was adopted is ciphertext, and goes into the next checkpoint with its metadata.
    tree = [*platform, "guard.scheme=tree"]
    run(tree, "--restore", plain, "--checkpoint", again)
    for folder in (plain, again):
        (store,) = folder.glob("*.pmem")
        assert (b"quicksort" in gzip.decompress(store.read_bytes())) == (folder == plain)
    assert run(tree, "--restore", again).stdout == expected


def test_a_checkpoint_for_each_interval_gives_the_whole_runs_overhead(run, row, tmp_path):
    """As for SimPoints, where every interval is a point of equal weight."""
    interval, warmup, cycles = 150_000, 20_000, {"--baseline": 0, "--set=guard.scheme=gcm": 0}
    for index in (1, 2, 3):
        saved = tmp_path / str(index)
        taking = [f"skip={index * interval - warmup - 1}", "measure=2"]
        run(taking, "--baseline", "--checkpoint", saved)
        for side in cycles:
            done = run([f"warmup={warmup}", f"measure={interval}"], side, "--restore", saved)
            assert done.stat("system.cpu.commitStats0.numInsts") == interval
            cycles[side] += done.stat("system.cpu.numCycles")
    whole = row(PROGRAM, {"warmup": interval, "measure": 3 * interval, "memory.size": "1MiB"})
    before, after = cycles.values()
    assert 100 * (after / before - 1) == pytest.approx(whole["overhead_pct"], rel=0.01)


def test_a_checkpoint_is_refused_by_another_guard_and_a_flipped_bit_is_caught(run, tmp_path):
    taken = tmp_path / "taken"
    run([], "--checkpoint", taken, "--checkpoint-at", 1000, "--max-instructions", 2000)
    assert "taken with another key" in run(["guard.key=" + "ab" * 16], "--restore", taken).stderr
    assert "taken with another scheme" in run(["guard.scheme=zhang"], "--restore", taken).stderr
    assert "holds ciphertext" in run([], "--baseline", "--restore", taken).stderr

    # A checkpoint holds the backing store as it is, so this changes it behind the guard's back.
    (store,) = (
        path for path in taken.glob("*.pmem") if len(gzip.decompress(path.read_bytes())) == 1 << 20
    )
    memory = bytearray(gzip.decompress(store.read_bytes()))
    assert b"ELF" not in memory[:64]
    assert b"quicksort" not in memory
    memory[0x9000] ^= 0x10
    store.write_bytes(gzip.compress(memory))
    done = run([], "--restore", taken)
    assert done.returncode == 3
    assert "integrity violation at 0x9000: the tag does not match" in done.stderr


@pytest.mark.quick
@pytest.mark.parametrize(
    "guard",
    [None, {"scheme": "gcm"}, {"scheme": "tree"}, {"scheme": "morphable", "keep_size": True}],
    ids=str,
)
def test_a_checkpoint_under_a_ruby_that_flushes(board, kernel_output, tmp_path, guard):
    """Ruby writes its lines back after the guard has been told to."""
    saved = str(tmp_path / "saved")
    taken = board(PROGRAM, caches="flushing", guard=guard, save=saved, after_ticks=300_000_000)
    assert taken.returncode == 0, taken.stderr[-2000:]
    assert kernel_output("quicksort") not in taken.stdout
    # Stock gem5 never ends the warm-up of a restore into Ruby.
    done = board(PROGRAM, guard=guard, restore=saved)
    assert kernel_output("quicksort") in done.stdout, done.stderr[-2000:]


@pytest.mark.quick
def test_a_halt_during_a_drain_ends_the_run(simulate):
    done = simulate("tests/gem5/scripts/draining.py", PROGRAM)
    assert done.returncode and "fatal" in done.stderr
    assert "CryptoGuard: timestamp overflow" in done.stderr
