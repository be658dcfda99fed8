"""Guests that behave, against QEMU; and guests that do not."""

import os
import resource
import shutil
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest

from cryptoguard.programs.catalog import KERNELS, bundled


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_prints_what_it_does_under_qemu(row, qemu, tmp_path, name):
    result = row(name, stdout=tmp_path / "out")
    assert 200_000 <= result["instructions"] <= 5_000_000
    program = shutil.copy(bundled(name).program, tmp_path / "program")
    program.chmod(0o755)
    assert (tmp_path / "out").read_bytes() == subprocess.check_output([qemu, program])


@pytest.mark.parametrize("libc", ["musl", "glibc"])
@pytest.mark.parametrize("name", ["files", "heap"])
def test_files_and_the_heap_work_as_under_qemu(row, guest, qemu, tmp_path, name, libc):
    (tmp_path / "in.txt").write_text("some words to copy\n" * 2000)
    (tmp_path / "typed").write_text("one\ntwo\n")
    (tmp_path / "w.toml").write_text(
        f'program = "{guest(name, libc)}"\nargs = ["in.txt", "copy.txt"]\n'
        'inputs = ["in.txt"]\nstdin = "typed"'
    )
    assert row(tmp_path / "w.toml", stdout=tmp_path / "out")["status"] == "ok"
    assert not (tmp_path / "copy.txt").exists()
    expected = subprocess.check_output(
        [qemu, guest(name, libc), "in.txt", "copy.txt"], cwd=tmp_path, input=b"one\ntwo\n"
    )
    assert (tmp_path / "out").read_bytes() == expected


def test_a_guest_reaches_only_its_own_directory(row, guest, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("ours")
    outside = [secret, tmp_path / "new", "../stdin", "x/../../new", "../" * 20 + str(secret)]
    (tmp_path / "paths").write_text(" ".join(map(str, ["declared", "new", *outside])))
    (tmp_path / "declared").write_text("theirs")
    (tmp_path / "w.toml").write_text(
        f'program = "{guest("prowler")}"\nstdin = "paths"\ninputs = "declared"'
    )
    assert row(tmp_path / "w.toml", stdout=tmp_path / "out")["status"] == "ok"
    assert (tmp_path / "out").read_text().split() == ["11", "01", *["00"] * len(outside)]
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("what", "status", "words"),
    [
        ("segfault", "segfault", "0x7000"),
        ("jump", "segfault", "0x7000"),
        ("illegal", "illegal-instruction", "instruction"),
        ("privileged", "illegal-instruction", "instruction"),
        ("syscall", "unknown-syscall", "memfd_create"),
        ("loop", "instruction-limit", "200000 instructions"),
        ("hog", "out-of-memory", "raise memory.size"),
        ("abort", "aborted", "aborted"),
        ("fail", "wrong-exit", "status 1 after 'it went wrong'"),
    ],
)
def test_a_guest_that_fails_gets_a_short_message(cli, guest, backend, what, status, words):
    program = guest("misbehave", "glibc" if backend == "gem5" else "musl")
    limits = ["--max-instructions", "200k", "--set", "memory.size=4MiB"]
    done = cli("run", program, "--backend", backend, *limits, "--", what)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert f": {status}: " in line
    assert words in line


def test_abort_under_musl_is_no_unknown_system_call(row, guest, gem5):
    assert row(guest("misbehave"), args=["abort"], backend="gem5")["status"] == "aborted"


def test_an_endless_loop_meets_the_timeout(row, guest, backend):
    result = row(guest("misbehave"), args=["loop"], timeout=0.5, backend=backend)
    assert result["status"] == "timeout"
    assert pd.isna(result["overhead_pct"])


def test_the_limit_allows_exactly_so_many_instructions(row, guest, backend):
    length = row(guest("misbehave"), backend=backend)["instructions"]
    results = [
        row(guest("misbehave"), backend=backend, max_instructions=n) for n in (length, length - 1)
    ]
    assert [each["status"] for each in results] == ["ok", "instruction-limit"]


def test_a_stack_array_of_megabytes_runs(row, guest, backend):
    assert row(guest("misbehave"), args=["stack"], backend=backend)["status"] == "ok"


def test_the_guests_counters_follow_its_instructions(row, guest, tmp_path):
    row(guest("misbehave"), args=["counter"], stdout=tmp_path / "out")
    assert (tmp_path / "out").read_text() == "2 3 4\n"


def test_cycles_are_the_same_from_any_directory_and_environment(cli, guest, backend, tmp_path):
    seen = set()
    name = "the program.elf"
    for place in ("a", "a much lönger/and deeper place"):
        home = tmp_path / place
        home.mkdir(parents=True)
        shutil.copy(guest("files", "glibc"), home / name)
        (home / "in.txt").write_text("words " * 500)
        path = "in.txt" if place == "a" else home / "in.txt"
        environment = os.environ | {"TMPDIR": str(home), "PADDING": place * 40}
        words = ["run", f"./{name}", "--backend", backend, "--json", "--", path]
        done = cli(*words, cwd=home, env=environment)
        assert done.returncode == 0, done.stderr
        seen.add(tuple(line for line in done.stdout.splitlines() if "_cycles" in line))
    assert len(seen) == 1


def peak_kib(*words):
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
    script += "; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    command = [
        sys.executable,
        "-c",
        script,
        sys.executable,
        "-m",
        "cryptoguard",
        "run",
        *map(str, words),
    ]
    return int(subprocess.check_output(command).split()[-1])


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB only on Linux")
@pytest.mark.parametrize("scheme", ["gcm", "tree"])
def test_host_memory_does_not_grow_with_untouched_memory(guest, backend, scheme):
    words = [guest("misbehave"), "--backend", backend, "--set", f"guard.scheme={scheme}", "--set"]
    assert peak_kib(*words, "memory.size=64GiB") - peak_kib(*words, "memory.size=16MiB") < 10_000


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB only on Linux")
def test_host_memory_does_not_grow_with_instructions(guest):
    assert (
        peak_kib(guest("reader"), "--", "3000000") - peak_kib(guest("reader"), "--", "300000")
        < 10_000
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_limit_on_address_space_is_named(cli, backend):
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (6_000_000 << 10,) * 2)
    done = cli("run", "fft", "--set", "platform=micro2018", "--backend", backend, preexec_fn=limit)
    assert done.returncode == 1
    assert "ulimit -v" in done.stderr
    assert "memory.size" not in done.stderr


def test_rounding_modes_flags_and_rewritten_code_are_qemus(row, guest, qemu, tmp_path):
    program = guest("corners")
    assert row(program, stdout=tmp_path / "out")["status"] == "ok"
    expected = subprocess.run([qemu, program], capture_output=True, check=True).stdout
    assert (tmp_path / "out").read_bytes() == expected
