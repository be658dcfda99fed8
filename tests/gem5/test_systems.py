"""The plugin in systems that the built-in back end does not cover."""

import json
from pathlib import Path

import pytest

import cryptoguard
from cryptoguard.backends.base import Limits, Machine
from cryptoguard.backends.gem5 import outcome
from cryptoguard.programs.catalog import bundled
from cryptoguard.settings import resolve
from cryptoguard.support.native import core

BOARD = "tests/gem5/scripts/board.py"


@pytest.mark.parametrize(
    "settings",
    [
        {"cpu": "minor"},
        {"cpu": "o3", "line": 16, "guard.group": 64},
        {"platform": "modern", "guard.scheme": "tree"},
    ],
    ids=str,
)
def test_other_cpus_and_memories_give_the_baselines_output(row, guest, gem5, settings):
    result = row(guest("heap", "glibc"), settings, backend="gem5")
    assert result["status"] == "ok", result["message"]
    assert result["overhead_pct"] > 0


def test_the_server_runs_a_copy_on_each_core(row, gem5):
    settings = {"platform": "server", "guard.scheme": "morphable"}
    result = row("kv:1GiB:2000", settings, backend="gem5")
    assert result["status"] == "ok", result["message"]
    assert (result["cores"], result["tree_levels"], result["tag_traffic_bytes"]) == (4, 3, 0)
    assert result["level1_traffic_bytes"] > result["level2_traffic_bytes"] > 0
    assert result["overhead_pct"] > 0


def test_four_cores_behind_a_short_queue_give_the_baselines_output(row, gem5):
    settings = {"platform": "modern", "cores": 4, "l2.size": "16KiB", "guard.queue": 2}
    result = row("basicmath", settings, backend="gem5")
    assert result["status"] == "ok", result["message"]
    assert result["overhead_pct"] > 0


@pytest.mark.parametrize(
    ("first", "status"), [("tgkill(100, 100, 6)", "aborted"), ("exit_group(1)", "wrong-exit")]
)
def test_a_core_that_ends_badly_before_the_others_fails_the_run(tmp_path, first, status):
    end = {"cause": "exiting with last active thread context", "code": 0, "warmed_up": True}
    (tmp_path / "end.json").write_text(json.dumps(end))
    calls = [(0, first), (1, "write(1, 0x10, 21)"), (1, "brk(0)"), (1, "exit_group(0)")]
    (tmp_path / "syscalls.txt").write_text(
        "".join(f"1: system.cpu{core}: T0 : syscall Calling {call}...\n" for core, call in calls)
    )
    result = outcome.read(tmp_path, Machine(resolve().platform, None), Limits())
    assert result.status == status
    assert "cpu0" in result.message


@pytest.mark.quick
@pytest.mark.parametrize(
    "settings", [{"cpu": "o3", "mshrs": 8}, {"memory": "ddr4", "clock": "1GHz"}], ids=str
)
def test_the_guard_adds_nothing_of_its_own(row, guest, gem5, settings):
    result = row(guest("heap", "glibc"), settings | {"guard.scheme": "none"}, backend="gem5")
    assert result["overhead_pct"] == 0


@pytest.mark.parametrize("more", [{}, {"platform": "modern", "l2.size": "16KiB"}], ids=str)
def test_the_guard_adds_nothing_on_two_cores_and_two_channels(row, gem5, more):
    settings = {"cores": 2, "memory": "ddr4", "memory.channels": 2, "guard.scheme": "none"}
    result = row("quicksort", settings | more, backend="gem5")
    assert result["protected_cycles"] == result["baseline_cycles"]


def test_more_engines_relieve_a_slow_one(row, guest, gem5):
    slow = {"platform": "modern", "l2.size": "16KiB", "guard.engine": "compact-gcm"}
    one, two, each = (
        row(guest("reader"), slow | {"guard.engines": count}, args=["1000"], backend="gem5")
        for count in (1, 2, "per-channel")
    )
    assert max(two["overhead_pct"], each["overhead_pct"]) < 0.8 * one["overhead_pct"]
    assert two["engine_busy_cycles"] == pytest.approx(one["engine_busy_cycles"], rel=0.05)


@pytest.mark.quick
@pytest.mark.parametrize("name", ["heap", "files"])
@pytest.mark.parametrize(
    "settings",
    [
        {"dcache.size": "16k"},
        {"line": 16, "dcache.assoc": 2, "guard.scheme": "tree"},
        {"guard.reorder": True},
    ],
    ids=str,
)
def test_both_hosts_leave_the_same_cycles_and_ciphertext(
    row, guest, gem5, tmp_path, name, settings
):
    (tmp_path / "in.txt").write_text("some words\n" * 1000)
    ours, theirs = (
        row(
            guest(name, "glibc"),
            settings,
            args=[str(tmp_path / "in.txt")],
            backend=host,
            dump_memory=tmp_path / host,
        )
        for host in ("builtin", "gem5")
    )
    figures = ["status", "instructions", "dcache_fills", "baseline_cycles", "protected_cycles"]
    assert list(ours[figures]) == list(theirs[figures])
    dumps = [
        [json.loads(line) for line in (tmp_path / host).read_text().splitlines()]
        for host in ("builtin", "gem5")
    ]
    assert [[(g["address"], g["timestamp"]) for g in dump] for dump in dumps[:1]] == [
        [(g["address"], g["timestamp"]) for g in dumps[1]]
    ]
    # Only the few groups that hold a host's path or file times may differ.
    assert sum(a != b for a, b in zip(*dumps, strict=True)) < len(dumps[0]) / 20


def test_switching_from_an_atomic_cpu(simulate):
    words = ["--set", "cpu=o3", "--set", "guard.scheme=tree", "--fast-forward", 500_000]
    done = simulate("configs/run.py", bundled("quicksort").program, *words)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(" ok\n")
    assert 0 < done.stat("system.detailed.commitStats0.numInsts") < 200_000


def test_the_statistics_and_the_debug_flag(simulate, guest):
    done = simulate(
        "configs/run.py",
        guest("reader"),
        "--set",
        "dcache.size=1MiB",
        "--",
        "100",
        options=["--debug-flags=CryptoGuard"],
    )
    assert "is done after 43 cycles" in done.stdout
    fills = done.stat("system.guard.fills")
    assert done.stat("system.guard.tagBytes") == 16 * fills
    assert done.stat("system.guard.addedEngineCycles") == 19 * fills
    assert done.stat("system.guard.readLatency::samples") == fills + done.stat(
        "system.guard.freeFills"
    )
    cycles = done.stat("system.cpu.numCycles")
    assert done.stat("system.guard.engineUtilization") == pytest.approx(
        19 * fills / cycles, rel=1e-4
    )
    assert done.stat("system.guard.functionalWrites") > 0


def test_the_simobjects_defaults_are_the_default_settings(simulate):
    defaults = json.loads(simulate("tests/gem5/scripts/defaults.py").stdout)
    ours = {**resolve().guard, "engines": str(resolve()["guard.engines"])}
    differing = {name for name in ours.keys() & defaults.keys() if ours[name] != defaults[name]}
    # The SimObject leaves these to the system around it and to the scheme.
    assert differing == {"group_bytes", "bus_bytes", "engine_mode", "mac_place", "mac_bytes"}
    assert defaults["mac_place"] == "own"


def test_compare_reads_real_statistics(simulate, row):
    program = bundled("basicmath").program
    runs = [simulate("configs/run.py", program, *words) for words in (["--baseline"], [])]
    compared = cryptoguard.compare(*(done.outdir / "stats.txt" for done in runs)).iloc[0]
    assert compared["overhead_pct"] == pytest.approx(row("basicmath")["overhead_pct"])


def test_the_example_board(simulate, guest):
    done = simulate("configs/example_board.py", guest("heap", "glibc"))
    assert done.returncode == 0, done.stderr
    assert done.stat("board.memory.guard.counterReads") > 0
    stats = done.outdir / "stats.txt"
    assert cryptoguard.compare(stats, stats)["baseline_instructions"][0] == done.stat("simInsts")


@pytest.mark.parametrize(
    ("hierarchy", "cpu", "memory", "settings"),
    [
        # With no cache, each atomic and each reservation is the guard's to carry out.
        ("none", "timing", "simple", {}),
        ("none", "atomic", "SingleChannelDDR3_1600", {"guard.scheme": "sgx"}),
        (
            "l1",
            "minor",
            "SingleChannelHBM",
            {"guard.engine": "compact-gcm", "guard.clock": "published"},
        ),
    ],
)
def test_any_standard_memory_and_hierarchy(
    simulate, row, guest, tmp_path, hierarchy, cpu, memory, settings
):
    done = simulate(BOARD, guest("heap", "glibc"), hierarchy, cpu, memory, json.dumps(settings))
    assert done.returncode == 0, done.stderr
    row(guest("heap", "glibc"), stdout=tmp_path / "expected")
    assert (tmp_path / "expected").read_text() in done.stdout


def test_a_boards_clock_ratio_is_exact(simulate, guest):
    # An engine's period of 333.3 ps is 333 ticks, and 3,000 of them are 1,000 cycles of the board.
    settings = {"guard.clock": "3GHz", "guard.aes_cycles": 3000 - 7, "guard.protect": "all"}
    done = simulate(BOARD, guest("heap"), "l1", "timing", "simple", json.dumps(settings))
    engine, fills = (done.stat(f"board.memory.guard.{n}") for n in ("addedEngineCycles", "fills"))
    assert engine == 1000 * fills > 0


def test_a_board_protects_only_the_ranges_of_its_settings(simulate, guest):
    settings = json.dumps({"guard.ranges": "16MiB:32MiB"})
    done = simulate(BOARD, guest("heap"), "l1", "timing", "simple", settings)
    assert done.stat("board.memory.guard.fills") == 0
    assert done.stat("board.memory.guard.freeFills") > 0


@pytest.mark.quick
def test_a_board_takes_a_scheme_of_the_users_own(simulate, guest, tmp_path, monkeypatch):
    source = Path(__file__).parents[2] / "examples" / "early_gcm.cc"
    cryptoguard.build_scheme(source, tmp_path / "early.so")
    settings = json.dumps({"guard.scheme": "early-gcm", "guard.short_tag_bytes": 4})
    words = [BOARD, guest("heap"), "l1", "timing", "simple", settings]

    monkeypatch.setenv("CRYPTOGUARD_SCHEMES", str(tmp_path / "early.so"))
    done = simulate(*words)
    assert done.stat("board.memory.guard.earlyFills") == done.stat("board.memory.guard.fills") > 0
    assert "short_tag_bytes=4" in (done.outdir / "config.ini").read_text()

    monkeypatch.setenv("CRYPTOGUARD_SCHEMES", str(source))
    assert "build-scheme" in simulate("tests/gem5/scripts/defaults.py").stderr


def test_a_masked_store_with_no_cache(simulate, guest):
    assert (
        "x.x.x.x.x.x.x.x."
        in simulate(BOARD, guest("masked", "glibc"), "none", "timing", "simple", "{}").stdout
    )


def test_output_that_differs_fails_the_row_unless_the_manifest_skips_it(row, guest, gem5, tmp_path):
    manifest = f'program = "{guest("misbehave")}"\nargs = ["clock"]\n'
    for extra, status in (("", "output-differs"), ('ignore_lines = ["^Time"]', "ok")):
        (tmp_path / "w.toml").write_text(manifest + extra)
        assert row(tmp_path / "w.toml", backend="gem5")["status"] == status


def test_a_sweep_keeps_each_runs_logs_and_empty_statistics_fail(gem5, tmp_path):
    cryptoguard.sweep(workloads="basicmath", backend="gem5", out=tmp_path)
    (folder,) = tmp_path.glob("runs/basicmath-8KiB-gcm-*")
    assert {"gem5.log", "stats.txt", "config.ini", "stdout.txt"} <= {
        p.name for p in folder.iterdir()
    }

    (folder / "stats.txt").write_text("")
    end = {"cause": "exiting with last active thread context", "code": 0, "warmed_up": True}
    (folder / "end.json").write_text(json.dumps(end))
    result = outcome.read(folder, Machine(resolve().platform, None), Limits())
    assert result.status == "error"
    assert "is empty" in result.message
    assert (folder / "gem5.log").read_text().strip().splitlines()[-1] in result.message


def test_doctor_accepts_this_gem5_and_tells_a_stale_plugin(cli, gem5, monkeypatch):
    assert {each["check"]: each["status"] for each in cli.json("doctor")}["gem5"] == "ok"
    monkeypatch.setattr(core, "FINGERPRINT", "of-newer-sources")
    checks = cryptoguard.doctor().set_index("check")
    assert checks["status"]["gem5"] == "failed"
    assert "stale CryptoGuard plugin" in checks["detail"]["gem5"]
