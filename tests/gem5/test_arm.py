"""AArch64 threads, with DC ZVA, cache maintenance and exclusives, give QEMU's output."""

import shutil
import subprocess

import pytest

from cryptoguard.backends.gem5 import Gem5
from cryptoguard.settings import declared

SCHEMES = [*declared.SCHEMES, *declared.PRESETS]


@pytest.fixture(scope="module")
def program(gem5, guest):
    if "Arm" not in Gem5.find(gem5).isas:
        pytest.skip("this gem5 has no Arm")
    return guest("arm", "arm")


@pytest.fixture(scope="module")
def expected(program):
    qemu = shutil.which("qemu-aarch64") or pytest.skip("qemu-aarch64 is not installed")
    printed = subprocess.check_output([qemu, program], text=True)
    assert printed.startswith("400 400 1200 2000 ")
    return printed


@pytest.fixture
def run(row, program, expected, tmp_path):
    def with_settings(settings):
        options = {"backend": "gem5", "stdout": tmp_path / "out", "unequal_work": 20}
        (tmp_path / "w.toml").write_text(f'program = "{program}"\nthreaded = true')
        result = row(tmp_path / "w.toml", {"cores": 2, **settings}, **options)
        assert result["status"] == "ok", result["message"]
        assert (tmp_path / "out").read_text() == expected
        return result

    return with_settings


@pytest.mark.parametrize("scheme", SCHEMES)
def test_under_every_scheme(run, scheme):
    result = run({"guard.scheme": scheme, "guard.protect": "all"})
    # All of prince but its XOR hides behind memory.
    least = 0 if scheme == "prince" else 1
    assert result["overhead_pct"] == 0 if scheme == "none" else result["overhead_pct"] > least


@pytest.mark.quick
@pytest.mark.parametrize("scheme", ["none", "morphable"])
@pytest.mark.parametrize(
    "platform",
    [{"platform": "modern"}, {"dcache.size": 0}],
    ids=["out of order", "all in the guard"],
)
def test_arm_on_other_platforms(run, platform, scheme):
    result = run({**platform, "guard.scheme": scheme})
    assert result["overhead_pct"] == 0 if scheme == "none" else result["overhead_pct"] > 1


@pytest.mark.parametrize("guard", [{"scheme": "gcm"}, {"scheme": "vault", "keep_size": True}])
def test_on_a_board(board, program, expected, guard):
    done = board(program, isa="arm", cores=2, guard=guard)
    assert expected in done.stdout, done.stderr[-2000:]


@pytest.mark.quick
@pytest.mark.parametrize("guard", [None, {}], ids=["stock", "guarded"])
def test_a_reservation_outlasts_a_checkpoint(board, program, tmp_path, guard):
    options = {"isa": "arm", "caches": "controllers", "args": ["hold"], "guard": guard}
    taken = board(program, save=str(tmp_path / "saved"), after_ticks=3 * 10**9, **options)
    assert taken.returncode == 0 and "held" not in taken.stdout
    assert "held" in board(program, restore=str(tmp_path / "saved"), **options).stdout
