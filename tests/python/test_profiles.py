"""Each view of a profile adds up, and names what the program spends its time on."""

import shutil

import pytest

import cryptoguard
from cryptoguard.programs.catalog import KERNELS, bundled
from cryptoguard.programs.elf import read_image


def by_name(frame, view):
    return frame[frame["view"] == view].set_index("name")["added_cycles"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"guard.scheme": "tree", "guard.protect": "all", "icache.size": "512"},
        {"dcache.size": 0, "skip": 1000, "warmup": 1000, "measure": 50_000},
        {"guard.timestamp_bits": 2, "guard.reorder": True, "guard.group": 256, "measure": "200k"},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["quicksort", "patricia"])
def test_each_view_adds_up(row, name, settings):
    frame, result = cryptoguard.profile(name, settings), row(name, settings)
    added = result["protected_cycles"] - result["baseline_cycles"]
    assert by_name(frame, "code").sum() == by_name(frame, "data").sum() == added > 0


def test_only_the_marked_regions_are_in_it(row, guest):
    frame = cryptoguard.profile(guest("regions", "glibc"), args=["l(l)l(l)"])
    result = row(guest("regions", "glibc"), args=["l(l)l(l)"])
    assert dict(by_name(frame, "code")) == {
        "main": result["protected_cycles"] - result["baseline_cycles"]
    }


def test_the_heap_and_the_stack_are_named(guest):
    heap = by_name(cryptoguard.profile(guest("touch", "glibc"), args=["1", "64"]), "data")
    assert heap["heap"] > 0.9 * heap.sum()
    assert heap["stack"] > 0


def test_the_ranges_for_an_object_protect_it_and_nothing_else(cli):
    done = cli("profile", "quicksort", "--protect", "records", "--json")
    setting = done.stderr.split()[-1]
    rows = cli.json("profile", "quicksort", "--set", setting)
    data = {each["name"]: each["added_cycles"] for each in rows if each["view"] == "data"}
    whole = by_name(cryptoguard.profile("quicksort"), "data")
    assert data["records"] == pytest.approx(whole["records"], rel=0.05)
    assert data.get("stack", 0) < whole["stack"] / 5
    start, end = (int(each, 16) for each in setting.partition("=")[2].split(":"))
    assert 4096 * 16 <= end - start <= 4096 * 16 + 64


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernels_symbols_are_those_of_the_code_that_runs(name):
    program = bundled(name).program
    stripped, twin = (read_image(p).segments for p in (program, program.with_suffix(".symbols")))
    # The first segment holds the ELF header, which says where the symbols are.
    assert stripped[1:] == twin[1:]


def test_a_stripped_program_has_its_sections_named(tmp_path):
    program = shutil.copy(bundled("crc32").program, tmp_path / "stripped")
    # Only a bundled kernel has a twin. This one is of another program.
    shutil.copy(bundled("fft").program.with_suffix(".symbols"), tmp_path / "stripped.symbols")
    with pytest.warns(cryptoguard.CryptoGuardWarning, match="has no symbols"):
        assert list(by_name(cryptoguard.profile(program), "code").index) == ["(.text)"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"protect": "record"}, "did you mean 'records'"),
        ({"settings": {"cores": 2}, "protect": "records"}, "needs cores=1"),
    ],
)
def test_what_cannot_be_profiled_is_refused(options, words):
    with pytest.raises(cryptoguard.InputError, match=words):
        cryptoguard.profile("quicksort", **options)
