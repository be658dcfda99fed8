"""The settings of the cores reach gem5. test_mixes.py has several cores on both hosts."""

import configparser

import pytest

import cryptoguard
from cryptoguard.backends.gem5.stats import read_dumps
from cryptoguard.programs.catalog import bundled
from trace_files import sample

pytestmark = [
    pytest.mark.quick,
    pytest.mark.usefixtures("gem5"),
    pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning"),
]
FFT = bundled("fft").program


def sets(*words):
    return [f"--set={word}" for word in words]


@pytest.mark.parametrize(
    ("width", "window", "expected"), [(1, 16, [5, 2, 256]), (16, 1024, [341, 170, 1088])]
)
def test_the_width_and_the_window_shape_the_o3(simulate, width, window, expected):
    shape = sets(f"cpu.width={width}", f"cpu.window={window}", "l2.prefetcher=stride")
    done = simulate("configs/run.py", FFT, *sets("platform=modern", "measure=20k"), *shape)
    assert done.returncode == 0, done.stderr
    config = configparser.ConfigParser(interpolation=None)
    config.read(done.outdir / "config.ini")
    cpu, queue = config["system.cpu"], config["system.cpu.instQueues"]
    assert {int(cpu[f"{stage}Width"]) for stage in ("fetch", "issue", "commit")} == {width}
    assert int(cpu["numROBEntries"]) == window
    found = queue["numEntries"], cpu["LQEntries"], cpu["numPhysIntRegs"]
    assert list(map(int, found)) == expected
    assert done.stat("system.l2.prefetcher.pfIssued") > 0


@pytest.mark.parametrize("skip", [0, 100_000])
def test_fast_forward_leaves_the_caches_and_counters_as_a_warmup_does(row, skip):
    settings = {"skip": skip, "measure": 30_000, "guard.timestamp_bits": 2}
    settings |= {"guard.on_overflow": "wrap", "dcache.size": "2KiB"}
    ours = row("quicksort", {**settings, "fast_forward": 100_000}, backend="gem5")
    warmed = row("quicksort", {**settings, "warmup": 100_000})
    assert (ours["instructions"], ours["timing"]) == (30_000, "exact")
    for column in ("protected_cycles", "dcache_fills", "timestamp_wraps"):
        assert ours[column] == pytest.approx(warmed[column], rel=0.01)


def test_a_checkpoint_taken_after_both_untimed_phases_restores(simulate, guest, tmp_path):
    def run(*words):
        return simulate("configs/run.py", guest("regions"), *words, "--", "l")

    whole = run(*sets("skip=3000", "fast_forward=3000"), "--checkpoint", tmp_path)
    restored = run("--restore", tmp_path, *sets("fast_forward=1000"))
    assert (whole.returncode, restored.returncode) == (0, 0), whole.stderr + restored.stderr
    assert whole.stat("system.cpu.workload.numSyscalls") > 0


def test_the_flag_of_that_name_still_works(simulate):
    done = simulate("configs/run.py", FFT, "--fast-forward", 5000, *sets("measure=1000"))
    assert done.stat("system.detailed.commitStats0.numInsts") == 1000


@pytest.mark.parametrize("script", ["l", "l(l)"])
def test_copies_leave_only_the_dumps_that_count(simulate, guest, script):
    done = simulate("configs/run.py", guest("regions"), *sets("cores=2"), "--", script)
    # Where no marker says what counts, the end of the first copy also parts two dumps.
    dumps = list(read_dumps(done.outdir / "stats.txt"))
    assert len(dumps) <= (2 if script == "l" else 1)
    assert 50_000 < dumps[0].number("system.cpu0.commitStats0.numInsts") < 90_000


def test_what_gem5_cannot_do_is_refused_by_name(tmp_path):
    (tmp_path / "t").write_bytes(sample("champsim").data)
    for words, workload, settings in (
        ("loop needs the built-in", "fft", {"loop": True, "measure": 9}),
        ("cannot mix programs with traces", f"fft+{tmp_path}/t", {}),
        ("l2.prefetcher", tmp_path / "t", {"l2.size": "64k", "l2.prefetcher": "stride"}),
    ):
        with pytest.raises(cryptoguard.InputError, match=words):
            cryptoguard.run(workload, settings, backend="gem5")
