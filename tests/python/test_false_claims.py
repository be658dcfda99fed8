"""A scheme that keeps its promises only when idle, or only in some memory, does not conform."""

import json

import pandas as pd
import pytest

ATTACKS, ANYWHERE = "attacks under load", "attacks anywhere"


@pytest.fixture(scope="module")
def environment(with_schemes):
    return with_schemes("tests/schemes/false_claim.cc", "tests/schemes/shortcuts.cc")


@pytest.fixture(scope="module")
def faults(cli, environment):
    def check(scheme, **settings):
        words = [f"--set=guard.{key}={value}" for key, value in settings.items()]
        done = cli("check-scheme", scheme, "--set=line=64", *words, "--json", env=environment)
        found = {each["check"]: each["detail"] for each in json.loads(done.stdout)}
        found = {check: detail for check, detail in found.items() if detail}
        assert done.returncode == bool(found)
        return found

    return check


@pytest.mark.parametrize("depth", [1, 12, 256])
def test_clight_fails_for_its_dropped_mac_and_its_unsaved_modes(faults, depth):
    found = faults("clight", busy_depth=depth)
    # It may also raise a false alarm, since an overflow takes its XTS lines for the tree's.
    assert set(found) - {"traffic under load"} == {ATTACKS, "checkpoints under load"}


@pytest.mark.parametrize("far_start", ["64", "4KiB", "128KiB"])
def test_tiered_fails_for_its_near_memory_however_small(faults, far_start):
    assert "a flipped bit at 0x0" in faults("tiered", far_start=far_start)[ANYWHERE]


@pytest.mark.parametrize("attack", ["spoof", "relocate", "replay"])
def test_a_shortcut_that_is_never_taken_is_no_fault(faults, attack):
    assert faults(f"hasty-{attack}", **{"cache.write": "through"}) == {}


@pytest.mark.parametrize("shortcut", ["no-mac", "no-check"])
@pytest.mark.parametrize(
    ("sign", "level"),
    [
        *(("depth", level) for level in (1, 1000, 30_000)),
        ("exact-depth", 37),
        *((sign, 1024) for sign in ("writes", "reads", "run")),
        ("same-group", 0),
        *((sign, 95) for sign in ("busy", "quiet")),
        ("band", 35),
        *((sign, 10**9) for sign in ("late", "rested")),
        ("odd-epoch", 0),
        ("busy-epochs", 100),
    ],
)
def test_each_sign_of_load_is_given(faults, shortcut, sign, level):
    assert list(faults("hasty-spoof", shortcut=shortcut, sign=sign, level=level)) == [ATTACKS]


@pytest.mark.parametrize("core", [0, 7, 63])
def test_each_core_asks(faults, core):
    assert list(faults("hasty-spoof", shortcut="no-check", sign="core", level=core)) == [ATTACKS]


def test_a_stream_of_writes_is_given(faults):
    assert list(faults("hasty-spoof", sign="neighbour")) == [ATTACKS]


@pytest.mark.parametrize(
    ("attack", "forgery"),
    [("spoof", "a flipped bit"), ("relocate", "a moved group"), ("replay", "an old group")],
)
@pytest.mark.parametrize(
    ("check", "sign", "level"), [(ATTACKS, "depth", 12), (ANYWHERE, "address", 200 << 20)]
)
def test_each_claim_is_attacked(faults, attack, forgery, check, sign, level):
    assert forgery in faults(f"hasty-{attack}", sign=sign, level=level)[check]


def test_a_counter_that_stands_still_under_load_is_found(faults):
    found = faults("hasty-replay", shortcut="same-counter", sign="depth")
    assert "an old group" in found[ATTACKS]
    assert "the same pad again" in found["secrecy under load"]
    assert "does not charge for" in found["traffic under load"]


def test_plaintext_and_volatile_modes_under_load_are_found(faults):
    found = faults("hasty-spoof", shortcut="plaintext", sign="depth", **{"cache.write": "through"})
    assert "leaves plaintext" in found["secrecy under load"]
    assert "lost data" in found["checkpoints under load"]
    assert "lost data" in found["crashes under load"]
    assert all(check.endswith("under load") for check in found)


@pytest.mark.parametrize("shortcut", ["same-counter", "plaintext"])
def test_a_scheme_that_acts_on_the_load_may_not_say_that_it_ignores_timing(faults, shortcut):
    assert faults("hasty-timeless", shortcut=shortcut) == {}
    for sign in ("depth", "busy"):
        assert "indifference to load" in faults("hasty-timeless", shortcut=shortcut, sign=sign)


def test_a_blocking_core_shows_a_scheme_the_load_that_there_is(cli, environment, backend):
    def counterless(depth):
        words = ["--set=guard.scheme=clight", f"--set=guard.busy_depth={depth}"]
        words += ["--set=platform=paper", "--set=measure=200k", f"--backend={backend}"]
        words += ["--set=guard.protect=data", "--set=guard.verify=speculative"]
        return cli.json("run", "fft", *words, env=environment)["scheme.counterless_writes"]

    # A write-back may meet a fill that is still being verified, but never a long queue.
    assert counterless(1) > 0 == counterless(12)


def test_an_experiments_campaign_loads_a_scheme_as_its_platform_does(cli, environment, tmp_path):
    (tmp_path / "e.toml").write_text("""
        workloads = "crc32"
        attacks = {workload = "gups:64KiB:2k", trials = 20}
        [settings]
        platform = "paper"
        guard.scheme = "clight"
        cpu = "o3"
        mshrs = 16
    """)
    assert cli("sweep", tmp_path / "e.toml", "--out", tmp_path, env=environment).returncode == 0
    spoofs = pd.read_csv(tmp_path / "attacks.csv").iloc[0]
    assert spoofs["mshrs"] == 16 and spoofs["missed"] > 0
