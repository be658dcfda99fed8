"""Software on the simulated core, against an accelerator."""

import subprocess

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits
from cryptoguard.execution.planning import Planner
from cryptoguard.execution.threads import Threads
from cryptoguard.programs.catalog import bundled
from cryptoguard.settings import resolve
from cryptoguard.studies.offload import accelerator, experiments
from cryptoguard.studies.offload.algorithms import ALGORITHMS, expected, random_request
from cryptoguard.studies.offload.program import Task, perform
from cryptoguard.studies.offload.standard_cases import standard_cases
from cryptoguard.studies.parameters import parse_parameters

each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=list(ALGORITHMS))


def run(*tasks, backend="builtin"):
    planner = Planner(choose_backend(backend, None), Limits())
    return perform(planner, resolve().platform, Threads(), tasks)


def table(folder, name):
    return pd.read_csv(folder / "tables" / f"{name}.csv")


@each_algorithm
def test_the_software_passes_nists_vectors(algorithm):
    requests, right = zip(*standard_cases(algorithm), strict=True)
    (done,) = run(Task(algorithm, "software", requests))
    assert len(right) >= 10
    for request, answer, wanted in zip(requests, done.answers, right, strict=True):
        assert len(wanted) >= 4
        assert answer == expected(algorithm, request)
        assert answer.startswith(wanted)


def test_qemu_gives_the_same_answer(qemu, tmp_path):
    # QEMU has no gem5 markers, so each becomes a nop.
    code = bundled("offload").program.read_bytes()
    for function in (0x5A, 0x5B):
        code = code.replace((function << 25 | 0x7B).to_bytes(4, "little"), b"\x13\0\0\0")
    program = tmp_path / "offload"
    program.write_bytes(code)
    program.chmod(0o700)
    for algorithm in ALGORITHMS.values():
        request = random_request(algorithm, 256)
        given = b"".join(len(each).to_bytes(4) + each for each in request)
        words = [qemu, program, algorithm.name, "software"]
        printed = subprocess.run(words, input=given, capture_output=True, check=True).stdout
        assert printed[4:] == expected(algorithm, request)


def test_gem5_counts_the_same_cycles(gem5):
    tasks = [
        Task(algorithm, side, [random_request(algorithm, 128)])
        for algorithm in (ALGORITHMS[each] for each in ("gcm-encrypt", "rsa-encrypt", "sha-256"))
        for side in ("software", "driver")
    ]
    assert run(*tasks, backend="gem5") == run(*tasks)


def test_only_the_message_is_timed():
    aes = ALGORITHMS["aes-encrypt"]
    empty, one, many = run(
        *(Task(aes, "software", [random_request(aes, n)]) for n in (0, 16, 1024))
    )
    assert empty.cycles < one.cycles / 4
    assert many.cycles / 64 == pytest.approx(1846, rel=0.15)


@pytest.mark.parametrize(
    ("name", "size", "words", "steps"),
    [
        ("aes-encrypt", 32, 2 * 10, 2 * 20),
        ("gcm-encrypt", 32, 3 * 10, 3 * 20),
        ("des-decrypt", 8, 6, 17),
        ("sha-256", 55, 18 + 8, 65),
        ("sha-256", 56, 2 * 18 + 8, 2 * 65),
        ("rsa-encrypt", 128, 66, (16 + 1 + 2) * 1026),
    ],
)
def test_the_accelerators_cost_by_hand(name, size, words, steps):
    given = {"call_cycles": 7, "word_cycles": 3, "clock_ratio": 2}
    chosen = parse_parameters(given, accelerator.PARAMETERS)
    request = random_request(ALGORITHMS[name], size)
    assert accelerator.cost(ALGORITHMS[name], request, chosen) == (7, 3 * words, 2 * steps)


@pytest.mark.parametrize(
    ("gains", "size"),
    [([1, 2, 3], 16), ([-9, -5, 3], 64), ([-9, -1, 9], 48), ([1, -1, 9], 48), ([-1, 1, 0], None)],
)
def test_break_even(gains, size):
    assert accelerator.break_even([16, 32, 64], gains) == size


def test_offload_pays_from_about_the_size_that_is_given(tmp_path):
    given = {"algorithms": "des-encrypt", "call_cycles": "80k", "longest": "1KiB"}
    (size,) = cryptoguard.study("offload", out=tmp_path, parameters=given)["pays from (bytes)"]
    des, chosen = ALGORITHMS["des-encrypt"], parse_parameters(given, experiments.PARAMETERS)
    for each, pays in ((size - 16, False), (size + 8, True)):
        request = random_request(des, each)
        software, driver = run(*(Task(des, side, [request]) for side in ("software", "driver")))
        offloaded = driver.cycles + sum(accelerator.cost(des, request, chosen))
        assert (offloaded < software.cycles) == pays


def test_the_study(tmp_path):
    found = cryptoguard.study("offload", out=tmp_path, parameters={"longest": 1024})
    assert (
        list(found["algorithm"]) == list(table(tmp_path, "vectors")["algorithm"]) == [*ALGORITHMS]
    )
    assert found["algorithm"][found["speed-up"].idxmin()] == "gcm-encrypt"
    cycles = table(tmp_path, "cycles")
    parts = cycles[["driver and mode", "call", "transfer", "engine"]].sum(axis=1)
    assert list(parts) == list(cycles["offloaded"])


def test_a_slow_bus_never_pays_and_a_slow_core_gains_more(tmp_path):
    def study(settings=None, **more):
        given = {"algorithms": ["aes-encrypt"], "longest": 256, **more}
        return cryptoguard.study("offload", out=tmp_path, settings=settings, parameters=given).iloc[
            0
        ]

    assert pd.isna(study(word_cycles=1000)["pays from (bytes)"])
    assert study({"dcache.size": "1KiB"})["speed-up"] > study()["speed-up"]


def test_a_wrong_answer_makes_no_report(tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "expected", lambda *_: b"other")
    with pytest.raises(cryptoguard.RunError, match="differs from another library"):
        cryptoguard.study("offload", out=tmp_path, parameters={"algorithms": "sha-256"})
    assert not (tmp_path / "report.html").exists()


def test_a_platform_with_several_cores_runs_on_one(tmp_path):
    (tmp_path / "mine.toml").write_text("cores = 4\n")
    given = {"algorithms": "des-encrypt", "longest": 128}
    mine, default = (
        cryptoguard.study("offload", out=tmp_path / "out", settings=each, parameters=given)
        for each in ({"platform": tmp_path / "mine.toml"}, None)
    )
    assert mine.equals(default)
