"""gem5's own random tester, which checks every read against a shadow memory."""

import json
import re

import pytest

from cryptoguard.settings.declared import SCHEMES

pytestmark = pytest.mark.quick


@pytest.fixture
def memtest(simulate):
    return lambda **options: simulate("tests/gem5/scripts/memtest.py", json.dumps(options))


def passed(done):
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout.strip().endswith("maximum number of loads reached")


@pytest.mark.parametrize("line", [16, 64])
@pytest.mark.parametrize("memory", ["simple", "ddr4"])
def test_a_million_accesses(memtest, memory, line):
    done = memtest(memory=memory, line=line, loads=670_000, guard={"group_bytes": "64B"})
    assert passed(done)
    kinds = ("fills", "writebacks", "functionalReads", "functionalWrites")
    assert sum(done.stat(f"system.guard.{kind}") for kind in kinds) >= 1_000_000


@pytest.mark.parametrize(("line", "group", "bursts"), [(16, 64, 1), (32, 256, 4), (64, 128, 2)])
def test_a_group_takes_one_burst_for_each_64_bytes(memtest, line, group, bursts):
    done = memtest(memory="ddr4", line=line, guard={"group_bytes": f"{group}B", "queue_entries": 1})
    assert passed(done)
    data, tags = (done.stat(f"system.guard.{kind}Reads") for kind in ("data", "tag"))
    # One access may still be in the guard when the tester stops.
    assert bursts * data + tags - done.stat("system.memory.readBursts") in (0, bursts + 1)


@pytest.mark.parametrize("entries", [1, 8])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_four_testers_behind_an_l2_saturate_ddr4(memtest, scheme, entries):
    guard = {"scheme": scheme, "queue_entries": entries, "metadata_cache_bytes": "1KiB"}
    guard |= {"overlap": entries > 1, "reorder": entries > 1}
    done = memtest(memory="ddr4", channels=2, testers=4, caches=True, guard=guard)
    assert passed(done)
    # `none` has no queue of its own.
    assert scheme == "none" or done.stat("system.guard.refusals") > 1000


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "atomic", "caches": True, "testers": 4, "guard": {"scheme": "tree"}},
        {"memory": "serial", "testers": 2, "guard": {"reorder": True, "queue_entries": 32}},
        {"memory": "ddr4", "channels": 2, "caches": True, "guard": {"group_bytes": "512B"}},
        {"memory": "ddr4", "channels": 2, "line": 16, "guard": {"scheme": "tree"}},
        {"memory": "ddr4", "channels": 2, "memory_mib": 16, "guard": {"metadata_apart": True}},
        {"memory_mib": 16, "line": 16, "guard": {"metadata_apart": True, "scheme": "sgx"}},
        {"caches": True, "protected": [[0x104000, 0x108000], [0x800000, 0x808000]]},
    ],
    ids=[
        "atomic mode",
        "a memory that pushes back",
        "groups across channels",
        "tree blocks wider than a line",
        "metadata apart",
        "more metadata than memory",
        "protected ranges",
    ],
)
def test_other_systems(memtest, options):
    assert passed(memtest(**options))


@pytest.mark.parametrize(
    "guard",
    [
        {"tag_cache_bytes": "256B", "verify": "speculative"},
        {"scheme": "tdx", "mac_place": "zone", "tag_cache_bytes": "256B", "latency": "10ns"},
        {"scheme": "tree", "mac_place": "ecc", "verify": "speculative"},
        {"scheme": "sc-64", "verify": "speculative", "scatter_pages": True},
        {"scheme": "synergy", "metadata_apart": True},
    ],
    ids=str,
)
def test_the_settings_of_papers_under_load(memtest, guard):
    guard = {"metadata_cache_bytes": "1KiB", "overlap": True, "reorder": True} | guard
    assert passed(memtest(memory="ddr4", channels=2, testers=2, loads=8000, guard=guard))


@pytest.mark.parametrize(
    ("scheme", "overflows"),
    # The testers touch so few pages that a morphable node gives each counter 16 bits.
    [("morphable", "pageReencryptions"), ("sc-64", "nodeOverflows")],
)
def test_overflows_under_load(memtest, scheme, overflows):
    guard = {"scheme": scheme, "metadata_cache_bytes": "512B", "reorder": True}
    done = memtest(memory="ddr4", testers=2, loads=20_000, guard=guard)
    assert passed(done)
    assert done.stat(f"system.guard.{overflows}") > 1


def test_rekeying_under_load(memtest):
    done = memtest(
        memory="ddr4", testers=2, loads=8000, guard={"timestamp_bits": 3, "reorder": True}
    )
    assert passed(done)
    assert done.stat("system.guard.rekeys") > 1


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"storage": {"image_file": __file__}}, "image_file"),
        ({"storage": {"null": True}}, "null memory"),
        (
            {
                "system": {
                    "shared_backstore": "cryptoguard-test",
                    "auto_unlink_shared_backstore": True,
                }
            },
            "shared_backstore",
        ),
        ({"second_copy": True}, "Ruby's backing store"),
        ({"memory_mib": 16}, "4194304 bytes for tags from 0x1000000"),
        ({"guard": {"metadata_base": 4096}}, "tag zone at 0x1000 overlaps"),
        ({"guard": {"scheme": "rot13"}}, "no scheme 'rot13'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_work_is_refused_at_start_up(memtest, options, reason):
    done = memtest(**options)
    assert done.returncode != 0
    assert any("fatal: " in line and reason in line for line in done.stderr.splitlines())


def test_a_campaign_goes_on_over_a_reset_of_the_statistics(memtest):
    attack = {"attack": "spoof", "attack_trials": 30, "attack_rate": 0.5}
    done = memtest(guard=attack, reset_every=20_000_000)
    assert passed(done)
    text = (done.outdir / "stats.txt").read_text()
    detected = [int(count) for count in re.findall(r"attacksDetected +(\d+)", text)]
    assert sum(count > 0 for count in detected) > 1
    assert sum(detected) == 30
