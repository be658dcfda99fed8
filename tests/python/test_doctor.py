import os
import sys

import pytest

import cryptoguard
from cryptoguard.backends.gem5 import check_build
from cryptoguard.support.native import core


def test_doctor_passes_with_no_gem5(cli):
    environment = {key: value for key, value in os.environ.items() if key != "CRYPTOGUARD_GEM5"}
    found = {each["check"]: each["status"] for each in cli.json("doctor", env=environment)}
    assert (found["core"], found["builtin"], found["gem5"]) == ("ok", "ok", "absent")
    done = cli("run", "ecc", "--backend", "gem5", env=environment)
    assert done.returncode == 2
    assert "set CRYPTOGUARD_GEM5" in done.stderr


@pytest.mark.parametrize(
    ("path", "words"), [("/no/gem5", "no gem5 binary"), (sys.executable, "does not answer as gem5")]
)
def test_doctor_tells_what_is_no_gem5(cli, path, words):
    done = cli("doctor", "--gem5", path)
    assert done.returncode == 1
    assert words in done.stdout


@pytest.mark.parametrize(
    ("plugin", "riscv", "words"),
    [
        (None, True, "without the CryptoGuard plugin; rebuild it with EXTRAS"),
        ("0123", True, "stale CryptoGuard plugin"),
        (core.FINGERPRINT, False, "without RISC-V"),
    ],
)
def test_a_build_that_cannot_be_used_is_told(plugin, riscv, words):
    with pytest.raises(cryptoguard.InputError, match=words):
        check_build("gem5.opt", plugin, riscv)


def test_run_gives_one_json_object_with_the_contracts_fields(cli):
    done = cli("run", "ecc", "--json", "--set", "guard.scheme=zhang")
    assert done.stderr.count("\n") == 1
    assert "insecure" in done.stderr
    found = cli.json("run", "ecc")
    assert found["overhead_pct"] == 100 * (found["protected_cycles"] / found["baseline_cycles"] - 1)
    assert found["baseline_cpi"] == found["baseline_cycles"] / found["instructions"]
    assert (found["scheme"], found["engine"], found["line_bytes"]) == ("gcm", "zhang-4p", 64)
    assert (found["format_version"], found["protected_energy_nj"]) == (1, None)
    assert found["compiler"].startswith("zig cc 0.15.2")
