"""What must hold of every scheme on the in-order platform, whatever else is set."""

import random

import pytest

from cryptoguard.backends import choose_backend
from cryptoguard.execution.checks import checked, limits_from
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.points import measure_points
from cryptoguard.execution.threads import Threads
from cryptoguard.programs.catalog import find_workload
from cryptoguard.results.columns import CAUSES
from cryptoguard.settings import declared, resolve
from trace_files import sample

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

SCHEMES = [each for each in (*declared.SCHEMES, *declared.PRESETS) if each != "none"]
#: The values of each, from the fastest.
SLOWER = {
    "guard.latency": [1, 2, 3, 4, 5, 7, 10, 19, 20, 40],
    "guard.aes_cycles": [1, 2, 3, 10, 11, 12, 30],
    "guard.issue_cycles": [1, 2, 3, 10, 19, 20, 45],
    "guard.clock": ["400MHz", "200MHz", "100MHz", "50MHz", "25MHz"],
}


def measured(workload, settings, directory):
    host, points = choose_backend("builtin"), [resolve(each) for each in settings]
    ready = checked(host, [find_workload(workload)], points)
    return measure_points(Planner(host, limits_from(0, 0)), Threads(1), ready, points, directory)[0]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("key", SLOWER)
def test_a_slower_engine_is_never_quicker_and_the_causes_add_up(saved, tmp_path, scheme, key):
    rng = random.Random(scheme + key)
    workload = rng.choice(["patricia", "usimm", "ramulator-memory", "lackey"])
    others = {
        "guard.scheme": scheme,
        "measure": 100_000,
        "dcache.size": rng.choice(["1KiB", "8KiB"]),
        "memory": rng.choice(["ssram", "sdram"]),
        "guard.overlap": rng.random() < 0.5,
        "guard.issue_cycles": rng.choice([0, 19]),
    }
    if scheme == "counter-light":
        # Otherwise the engine's speed moves the load, and so the mode.
        others["guard.fall_back_pct"] = 100
    if workload != "patricia":
        workload = saved(sample(workload, seed=rng.randrange(99)).data)
    rows = measured(workload, [{**others, key: each} for each in SLOWER[key]], tmp_path)
    assert set(rows["status"]) == {"ok"}
    added = rows["protected_cycles"] - rows["baseline_cycles"]
    assert added.is_monotonic_increasing, (workload, others, list(added))
    assert list(rows[list(CAUSES)].sum(axis=1)) == list(added)


def test_a_key_stream_that_takes_no_time(tmp_path):
    fixed = {"guard.overlap": True, "guard.issue_cycles": 19}
    rows = measured("patricia", [{**fixed, "guard.latency": n} for n in range(1, 11)], tmp_path)
    assert rows["overhead_pct"].is_monotonic_increasing
