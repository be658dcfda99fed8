"""Neither the layout nor an accident of timing puts the two runs of a pair in other states."""

import json
import math
import random

import pytest

import cryptoguard
from cryptoguard.programs.catalog import MEMORY_BOUND
from cryptoguard.reports.traffic import bytes_per_instruction

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

XTS = {"guard.scheme": "xts"}


def test_copies_of_a_stream_cost_the_same_in_every_layout(row):
    settings = {"platform": "micro2018", "warmup": "500k", "measure": "1M", **XTS}
    found = [row("triad:16MiB", settings | {"layout": n})["overhead_pct"] for n in range(5)]
    assert min(found) > -1 and max(found) - min(found) < 3


def test_two_channels_do_not_drain_in_step(row):
    """Each record of zipf has two lines on each."""
    settings = {"platform": "modern", "memory": "ddr3", "skip": "2M", "measure": "3M", **XTS}
    found = [row("zipf:16MiB", settings | {"layout": n})["overhead_pct"] for n in (0, 1, 5)]
    assert max(found) - min(found) < 1


def test_a_load_that_often_aliases_still_waits_for_its_store(row, guest, backend):
    """That program starts by counting in a volatile variable."""
    settings = {"platform": "modern", "guard.scheme": "none", "region": "all", "measure": "100k"}
    ours, stock = (
        row(guest("open_region"), settings | {"cpu.store_sets": each}, backend=backend)[
            "baseline_cycles"
        ]
        for each in ("filtered", "stock")
    )
    assert ours == pytest.approx(stock, rel=0.03)


def test_one_chance_alias_does_not_make_a_guard_a_gain(row, backend):
    settings = {"platform": "modern", "memory": "hbm2", "guard.scheme": "sgx"}
    assert row("gups:256KiB:500", settings, backend=backend)["overhead_pct"] > 0


@pytest.mark.parametrize("seed", range(24))
def test_short_runs_are_steady(row, seed):
    """Only the noise of a DRAM's queues is left, which grows as the root of a run's length."""
    draw = random.Random(seed)
    size, steps = draw.choice(["256KiB", "1MiB"]), draw.choice([300, 1000, 3000])
    workload = f"{draw.choice(MEMORY_BOUND)}:{size}:{steps}"
    settings = {"platform": draw.choice(["modern", "server", "micro2018"]), **XTS}
    runs = [row(workload, settings | {"layout": draw.randrange(1000)}) for _ in range(3)]
    found = [each["overhead_pct"] for each in runs]
    noise = 100 * 6 / math.sqrt(runs[0]["baseline_cycles"])
    assert min(found) > -1 - noise, (workload, settings, found)
    assert max(found) - min(found) < 3 + 3 * noise, (workload, settings, found)


def frames_of(row, path, settings, **options):
    assert row("crc32", settings, dump_memory=path, **options)["status"] == "ok"
    return {json.loads(line)["address"] // 4096 for line in path.read_text().splitlines()}


def test_random_frames_lie_all_over_memory_and_follow_the_layout(row, tmp_path):
    first, again, other = (
        frames_of(row, tmp_path / "dump", {"frames": "random", "layout": n}) for n in (0, 0, 1)
    )
    assert first == again and not first & other
    assert max(first) - min(first) > 65536 // 2


@pytest.mark.parametrize("workload", ["quicksort", "heap"])
def test_random_frames_give_gem5s_cycles(row, guest, gem5, workload):
    program = guest(workload) if workload == "heap" else workload
    settings = {"frames": "random", "layout": 3, "dcache.size": "32KiB"}
    ours, theirs = (row(program, settings, backend=each) for each in ("builtin", "gem5"))
    for column in ("status", "baseline_cycles", "protected_cycles", "dcache_fills"):
        assert ours[column] == theirs[column]


def test_random_frames_can_fill_the_memory_and_no_more(row, backend):
    settings = {"frames": "random", "memory.size": "1152KiB"}
    assert row("gups:1MiB:100", settings, backend=backend)["status"] == "ok"
    assert row("gups:2MiB:100", settings, backend=backend)["status"] == "out-of-memory"


def test_a_skip_over_random_frames_leaves_memory_whole(row):
    settings = {"platform": "micro2018", "cores": 1, "l2.size": "64KiB", "skip": "300k"}
    assert row("quicksort", settings)["status"] == "ok"


def test_the_parts_of_a_mix_compete_in_their_regions(row, backend):
    """The first part's start-up is much the longer."""
    settings = {"platform": "modern", "guard.scheme": "vault"}
    gups = "gups:16MiB:2k" if backend == "builtin" else "gups:2MiB:2k"
    mix = row(f"{gups}+triad:256KiB:2k", settings, backend=backend)
    assert mix["shared_cycles"] == pytest.approx(mix["protected_cycles"], rel=0.01)
    alone = row(gups, settings, backend=backend)
    assert mix["core0.protected_cycles"] > 1.1 * alone["protected_cycles"]


def test_recordings_in_a_mix_compete_in_their_regions(row, tmp_path, backend):
    settings = {"platform": "modern", "memory.size": "512MiB"}
    for name in ("gups:4MiB:2k", "triad:256KiB:2k"):
        cryptoguard.trace(name, {"platform": "modern"}, out=tmp_path / name[:4])
    mix = row(f"{tmp_path}/gups+{tmp_path}/tria", settings, backend=backend)
    assert mix["shared_cycles"] == pytest.approx(mix["protected_cycles"], rel=0.01)
    assert mix["core0.instructions"] == row(tmp_path / "gups", settings)["instructions"]


def test_measure_waits_for_a_recordings_region(row, tmp_path):
    cryptoguard.trace("gups:1MiB:2k", out=tmp_path / "gups")
    played, run = (row(each, {"measure": 5000}) for each in (tmp_path / "gups", "gups:1MiB:2k"))
    assert played["baseline_cycles"] == pytest.approx(run["baseline_cycles"], rel=0.01)


def test_a_program_with_no_marker_waits_for_its_neighbours_region(row, backend):
    mix = row("gups:1MiB:2k+kv:64KiB:200", {"platform": "modern"}, backend=backend)
    assert mix["shared_cycles"] == pytest.approx(mix["protected_cycles"], rel=0.01)


def test_a_program_that_never_reaches_its_marker_runs_beside_the_others(row, guest, saved, backend):
    part = saved(f'program = "{guest("regions")}"\nargs = ["l"]', "part.toml")
    mix = row(f"{part}+kv:64KiB:200", {"platform": "modern"}, backend=backend)
    assert mix["shared_cycles"] == pytest.approx(mix["protected_cycles"], rel=0.01)


def test_traffic_and_instructions_of_a_mix_are_from_the_same_time():
    settings = {"platform": "modern", "loop": True, "measure": "100k", **XTS}
    parts = ["triad:1MiB", "walk:1MiB"]
    *alone, mix = (
        bytes_per_instruction(cryptoguard.run(each, settings)).sum(axis=1)[0]
        for each in (*parts, "+".join(parts))
    )
    # A part that loops also runs its start-up, which misses less than its region.
    assert min(alone) / 2 < mix < max(alone)


@pytest.mark.parametrize("opened", [(), ("-DRESET",)])
def test_a_region_that_is_open_at_the_end_does_not_count_the_next_start(row, guest, opened):
    settings = {"loop": True, "measure": "2M"}
    closed = row(guest("open_region", flags=("-static", "-DCLOSE")), settings)
    left_open = row(guest("open_region", flags=("-static", *opened)), settings)
    assert closed["overhead_pct"] > 100
    assert left_open["overhead_pct"] == pytest.approx(closed["overhead_pct"], abs=2)


@pytest.mark.parametrize(
    "settings",
    [
        *({"platform": each} for each in ("paper", "modern", "server", "micro2018")),
        *({"platform": "modern", "cpu.width": width} for width in range(1, 17)),
        {"platform": "modern", "cpu.width": 1, "cpu.window": 1024, "mshrs": 64},
    ],
    ids=str,
)
def test_a_glibc_program_runs_in_gem5(row, guest, gem5, settings):
    assert row(guest("count", "glibc"), settings, backend="gem5")["status"] == "ok"
