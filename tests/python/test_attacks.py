import json

import pytest

import cryptoguard

pytestmark = pytest.mark.filterwarnings("ignore:.*insecure")

WRAPPING = {"guard.timestamp_bits": 8, "guard.on_overflow": "wrap"}


def scores(frame):
    return list(
        zip(frame["kind"], frame["trials"], frame["detected"], frame["missed"], strict=True)
    )


@pytest.mark.quick_in_gem5
def test_gcm_catches_every_trial(cli, backend):
    trials = 1000 if backend == "builtin" else 20
    found = cli.json("attack", "quicksort", "--trials", trials, "--backend", backend)
    assert [each["kind"] for each in found] == ["spoof", "relocate", "replay"]
    for each in found:
        assert (each["trials"], each["detected"], each["missed"]) == (trials, trials, 0)
        assert 43 <= each["mean_cycles_to_detection"] <= each["max_cycles_to_detection"]


@pytest.mark.parametrize(
    "settings",
    [
        {"guard.scheme": "zhang"},
        {"guard.scheme": "ccm"},
        {"guard.scheme": "ascon"},
        {"guard.scheme": "tree"},
        {"guard.scheme": "sgx"},
        {"guard.scheme": "sgx-mee", "guard.verify": "speculative"},
        {"guard.scheme": "vault", "guard.tag_cache.size": "1k"},
        {"guard.scheme": "sc-64", "guard.cache.size": 0},
        {"guard.scheme": "morphable", "guard.scatter_pages": True},
        {"guard.scheme": "synergy"},
        {"guard.mac_place": "ecc", "guard.verify": "speculative"},
        {"guard.tag_cache.size": "1k"},
        # With no cache, data, MAC and counter all come back old, and only the tree can tell.
        {"guard.scheme": "tree", "guard.cache.size": 0},
        {"line": 16, "guard.group": 64},
        {"guard.timestamp_bits": 4},
    ],
)
def test_other_schemes_with_tags_catch_every_trial(settings):
    frame = cryptoguard.attack("quicksort", settings, trials=200)
    assert [each[1:] for each in scores(frame)] == [(200, 200, 0)] * 3


@pytest.mark.parametrize("scheme", ["none", "xts", "sev", "ctr", "prince"])
def test_schemes_without_tags_catch_nothing(backend, scheme):
    frame = cryptoguard.attack("quicksort", {"guard.scheme": scheme}, trials=20, backend=backend)
    assert [each[1:] for each in scores(frame)] == [(20, 0, 20)] * 3


@pytest.mark.parametrize(("scheme", "replays"), [("tdx", 0), ("morphable", 20)])
def test_a_replay_is_caught_only_with_counters(backend, scheme, replays):
    frame = cryptoguard.attack("quicksort", {"guard.scheme": scheme}, trials=20, backend=backend)
    assert [each[1:] for each in scores(frame)] == [(20, 20, 0)] * 2 + [(20, replays, 20 - replays)]


def test_a_replay_gets_through_once_timestamps_wrap():
    frame = cryptoguard.attack("blowfish", WRAPPING, trials=10)
    assert scores(frame) == [("spoof", 10, 10, 0), ("relocate", 10, 10, 0), ("replay", 10, 0, 10)]


def test_a_campaign_follows_its_seed():
    first, again, other = (cryptoguard.attack("fft", trials=50, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_a_shortfall_of_trials_is_said_and_not_hidden():
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="only 0 of 10 replay trials"):
        frame = cryptoguard.attack("ecc", {"dcache.size": "1MiB"}, kinds="Replay", trials=10)
    assert scores(frame) == [("replay", 0, 0, 0)]


@pytest.fixture(scope="module")
def busy_group(row, tmp_path_factory):
    dump = tmp_path_factory.mktemp("dump") / "dump"
    row("quicksort", dump_memory=dump)
    return max(map(json.loads, dump.read_text().splitlines()), key=lambda g: g["timestamp"])[
        "address"
    ]


def test_one_scripted_injection(cli, backend, busy_group):
    script = [
        "attack",
        "quicksort",
        "--address",
        hex(busy_group),
        "--cycle",
        "300k",
        "--backend",
        backend,
    ]
    assert [(each["trials"], each["detected"]) for each in cli.json(*script)] == [(1, 1)] * 3

    kept = cli(*script, "--kind", "spoof", "--keep")
    assert kept.returncode == 3
    assert f"integrity violation at {busy_group:#x}: the tag does not match" in kept.stderr


def test_a_change_that_nothing_catches_fails_the_comparison_with_the_guests_bytes(busy_group):
    with pytest.raises(cryptoguard.RunError) as caught:
        cryptoguard.attack(
            "quicksort",
            {"guard.scheme": "xts"},
            kinds="spoof",
            address=busy_group,
            cycle=500_000,
            keep=True,
        )
    assert caught.value.status == "data-mismatch"


def test_an_unwritten_group_is_no_target():
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="no spoof was made"):
        frame = cryptoguard.attack("ecc", kinds="spoof", address="64MiB", cycle=0)
    assert scores(frame) == [("spoof", 0, 0, 0)]
