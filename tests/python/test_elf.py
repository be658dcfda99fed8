import random
import sys

import pytest

import cryptoguard
from cryptoguard.programs.catalog import bundled
from cryptoguard.programs.elf import read_image

KERNEL = bundled("basicmath").program


def patched(at, value):
    data = bytearray(KERNEL.read_bytes())
    data[at : at + len(value)] = value
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "not an ELF"),
        (b"#!/bin/sh\n", "not an ELF"),
        (KERNEL.read_bytes()[:30], "truncated"),
        (KERNEL.read_bytes()[:3000], "truncated"),
        (KERNEL.read_bytes()[:-1], "truncated"),
        (patched(18, b"\xb7\x00"), "another ISA (64-bit AArch64)"),
        (patched(16, b"\x01\x00"), "not a linked executable"),
        (patched(24, bytes(8)), "entry point"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_run_is_refused_with_the_reason(cli, tmp_path, data, words):
    (tmp_path / "program").write_bytes(data)
    done = cli("run", tmp_path / "program")
    assert done.returncode == 2
    assert words in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_dynamic_program_is_refused(guest):
    with pytest.raises(cryptoguard.InputError, match="link it with -static"):
        cryptoguard.run(guest("reader", "glibc", ()))


@pytest.mark.parametrize("path", ["/no/such/file", "/", "/dev/null", sys.executable])
def test_other_things_than_programs_are_refused(path):
    with pytest.raises(cryptoguard.InputError):
        cryptoguard.run(path)


def test_the_compiler_is_read_from_the_program(guest):
    assert read_image(guest("reader", "glibc")).compiler.startswith("GCC")


def test_a_damaged_file_is_refused_or_ends_with_a_status(tmp_path):
    rng, outcomes = random.Random(1), set()
    for _ in range(250):
        data = bytearray(KERNEL.read_bytes())
        for _ in range(rng.randint(1, 4)):
            # Mostly the headers at the front, and the section table at the back.
            at = rng.choice([rng.randrange(400), -rng.randrange(1, 900), rng.randrange(len(data))])
            data[at] = rng.choice([0, 0xFF, rng.randrange(256)])
        (tmp_path / "damaged").write_bytes(data)
        try:
            result = cryptoguard.run(
                tmp_path / "damaged", {"memory.size": "1MiB"}, max_instructions=20_000
            )
            outcomes.add(result["status"][0])
        except cryptoguard.InputError:
            outcomes.add("refused")
    assert {"refused", "instruction-limit"} <= outcomes
    assert "error" not in outcomes
