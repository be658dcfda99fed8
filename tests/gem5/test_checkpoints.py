import gzip
import shutil
from pathlib import Path

import pytest

from cryptoguard.programs.catalog import bundled

PROGRAM = bundled("quicksort").program
#: Misses and write-backs are in flight at any moment.
LOADED = ["cpu=o3", "mshrs=8", "dcache.size=1k", "memory=ddr4", "memory.channels=2", "clock=3GHz"]


@pytest.fixture
def run(simulate):
    def with_settings(settings, *words):
        sets = [f"--set={each}" for each in (*settings, "memory.size=1MiB")]
        return simulate("configs/run.py", PROGRAM, *sets, *words)

    return with_settings


@pytest.mark.parametrize(
    "settings",
    [
        [*LOADED, "guard.scheme=tree", "guard.cache.size=1k"],
        ["guard.timestamp_bits=4"],
        ["guard.scheme=xts", "cores=2"],
    ],
    ids=["tree under load", "after rekeying", "two cores"],
)
def test_a_checkpoint_restores_to_the_same_output(run, tmp_path, settings):
    whole = run(settings, "--checkpoint", tmp_path, "--checkpoint-at", 500_000)
    restored = run(settings, "--restore", tmp_path)
    assert (whole.returncode, restored.returncode) == (0, 0), whole.stderr + restored.stderr
    assert restored.stdout == whole.stdout.replace("Writing checkpoint\n", "")
    assert whole.stdout.endswith(" ok\n")
    assert restored.stat("simInsts") < whole.stat("simInsts") / 2


@pytest.mark.parametrize("scheme", ["gcm", "tree"])
def test_a_released_checkpoint_restores(simulate, kernel_output, tmp_path, scheme):
    sample = Path(__file__).parents[1] / "data" / "format-1" / f"checkpoint-{scheme}"
    taken = shutil.copytree(sample, tmp_path / "taken")
    (taken / "m5.cpt").write_bytes(gzip.decompress((taken / "m5.cpt.gz").read_bytes()))
    (taken / "guest0").mkdir()
    words = ["--set=memory.size=256KiB", f"--set=guard.scheme={scheme}", "--restore", taken]
    done = simulate("configs/run.py", bundled("basicmath").program, *words)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(kernel_output("basicmath"))


def test_a_checkpoint_is_refused_by_another_guard_and_a_flipped_bit_is_caught(run, tmp_path):
    taken, plain = tmp_path / "taken", tmp_path / "plain"
    run([], "--checkpoint", taken, "--checkpoint-at", 1000, "--max-instructions", 2000)
    run([], "--baseline", "--checkpoint", plain, "--max-instructions", 2000)
    assert "taken with another key" in run(["guard.key=" + "ab" * 16], "--restore", taken).stderr
    assert "taken with another scheme" in run(["guard.scheme=zhang"], "--restore", taken).stderr
    assert run([], "--restore", plain).returncode != 0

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
