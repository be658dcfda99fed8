"""Other tools' traces are read as those tools read them, and never as another's."""

import gzip
import io
import random
import struct
import tarfile
import warnings
import zipfile

import pytest
from xopen import xopen

import cryptoguard
from cryptoguard import CryptoGuardWarning, InputError
from cryptoguard.programs.recognition import recognise
from cryptoguard.programs.traces import DRAM_CLOCKS
from cryptoguard.results.columns import CAUSES
from cryptoguard.settings.definitions import DRAMS
from trace_files import FORMS, accesses, sample, written

pytestmark = pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")

COUNTS = ["instructions", "trace_reads", "trace_writes"]
CYCLES = ["baseline_cycles", "protected_cycles"]


def format_of(form):
    return form.split()[0]


@pytest.mark.parametrize("seed", range(4))
def test_the_same_accesses_give_the_same_counts_in_every_format(row, saved, seed):
    stream = accesses(random.Random(seed), 400)
    writes = sum(each.writes for each in stream)
    rows = {
        form: row(
            saved(written(form, stream)),
            trace_format=format_of(form),
            trace_clock="100MHz" if form.startswith("dram") else None,
        )
        for form in FORMS
    }
    for form, result in rows.items():
        assert list(result[COUNTS[1:]]) == [400 - writes, writes], form

    def cycles(*starts):
        return {tuple(rows[form][CYCLES]) for form in FORMS if f"{form} ".startswith(starts)}

    assert len(cycles("nvmain", "dramsim", "dramsys", "gem5-packets")) == 1
    assert len(cycles("lackey", "dinero ", "dinero-e", "pinatrace", "champsim", "cloudsuite")) == 1
    assert len(cycles("ramulator-memory")) == 1


@pytest.mark.parametrize("form", FORMS)
def test_no_file_of_one_format_is_read_as_another(saved, form):
    refused = 0
    for seed in range(60):
        rng = random.Random(seed)
        stream = accesses(rng, rng.choice((1, 2, 3, 10, 30, 1500)))
        name = "t.rstl" if form == "dramsys-relative" else "t"
        try:
            assert recognise(saved(written(form, stream), name)).format == format_of(form), seed
        except InputError as error:
            assert format_of(form) in str(error) and "--trace-format" in str(error), seed
            refused += len(stream) > 10
    assert refused <= 2


def test_a_file_that_could_be_two_formats_is_refused_until_one_is_named(cli, saved):
    path = saved("".join(f"{100 * n} R {0x10000 + 64 * n:#x}\n" for n in range(1, 201)))
    done = cli("run", path)
    assert done.returncode == 2 and "usimm or nvmain; say which with --trace-format" in done.stderr
    assert cli.json("run", path, "--trace-format", "NVMain")["overhead_pct"] == pytest.approx(
        20.7, abs=0.1
    )
    assert "did you mean 'nvmain'" in cli("run", path, "--trace-format=nvmian").stderr


def test_a_manifest_and_an_experiment_can_say_how_to_read_a_trace(row, saved, tmp_path):
    saved("".join(f"{100 * n} R {n:#x}\n" for n in range(1, 201)), "t")
    said = 'trace_format = "nvmain"\ntrace_unit = 64\ntrace_clock = "50MHz"\n'
    result = row(saved(f'program = "t"\n{said}', "m.toml"))
    assert result["baseline_cycles"] == 199 * 200 + 200 * 21
    swept = cryptoguard.sweep(saved(f'workloads = ["t"]\n{said}', "e.toml"), out=tmp_path / "o")
    assert list(swept.iloc[0][CYCLES]) == list(result[CYCLES])
    with pytest.raises(InputError, match="no workload is a trace"):
        row("crc32", trace_format="usimm")


def test_times_are_used_and_a_sweep_of_the_clock_scales_them(row, saved, backend):
    path = saved("".join(f"5,r,{(1 << 20) + 64 * n},64,0,{1000 + 50000 * n}\n" for n in range(200)))
    for clock, gap in (("100MHz", 5), ("1GHz", 50)):
        result = row(path, {"guard.scheme": "tree", "clock": clock}, backend=backend)
        assert result["baseline_cycles"] == 199 * gap + 200 * 21
        # A block of counters covers the 64 lines of a page.
        assert result["level0_reads"] == 4


@pytest.mark.parametrize(
    ("text", "name", "counts"),
    [
        (
            "".join(f"2 {0x400100 + 4 * n:#x}\n{n % 2} 0x20008\n" for n in range(4)),
            "dinero",
            [4, 2, 2],
        ),
        ("0x10000 READ 10\n0x20040 WRITE 25\n0x10040 READ 90\n", "dramsim", [3, 2, 1]),
        ("0:\tread\t0x100\n5:\twrite\t0x180\n9:\tread\t0x200\n", "dramsys", [3, 2, 1]),
        ("0x401000: R 0x20010\n0x401004: W 0x20018\n#eof\n", "pinatrace", [2, 1, 1]),
        ("4 65536 R\n0 65600 W\n7 131072 R\n", "ramulator-unfiltered", [14, 2, 1]),
        ("3 20734016\n5 -1 20846400\n1 20734208\n", "ramulator", [11, 2, 1]),
        ("9 R 0x1000 0x400\n9 W 0x2000\n" * 50, "usimm", [1000, 50, 50]),
        ("ST 0\nST 64\n" * 99, "ramulator-memory", [198, 0, 198]),
        (" S 20010,8\nI  401000,4\n L 20010,8\nI  401004,4\n M 20018,4\n", "lackey", [2, 2, 1]),
        ("r a0906510\nw a0901818\nr 10901000\n", "letter-hex", [3, 2, 1]),
        ("R 0x1000\nW 0x2040\n", "ramulator-memory", [2, 1, 1]),
        ("2 20d\n0 211\n1 7ffccb0\n2 213\n0 1fc77c\n2 219\n", "dinero", [3, 2, 1]),
        ("# a comment\n" * 2000 + "9 4096\n", "ramulator", [10, 1, 0]),
    ],
    ids=range(13),
)
def test_a_few_lines_of_each_tool(row, saved, backend, text, name, counts):
    result = row(saved(text), backend=backend, trace_clock="1GHz")
    assert [result["trace_format"], *result[COUNTS]] == [name, *counts], result["message"]


def test_ramulator_1_counts_a_write_and_ramulator_2_does_not(row, saved):
    path = saved("9 4096 8192\n" * 10)
    assert row(path)["instructions"] == 100
    assert row(path, trace_format="ramulator1")["instructions"] == 110


@pytest.mark.parametrize("text", ["7 0\n19 1\n4 2\n", "0.25 0\n0.75 1\n", "1\n2\n3\n"])
def test_simpoints_files_are_no_traces(row, saved, text):
    with pytest.raises(InputError, match="nor a trace") as refusal:
        row(saved(text))
    assert "dinero" not in str(refusal.value)


def test_addresses_that_count_lines(row, saved):
    lines = random.Random(0).choices(range(1 << 18), k=3000)
    in_lines, in_bytes = (
        saved("".join(f"20 R {unit * each:#x}\n" for each in lines), str(unit)) for unit in (1, 64)
    )
    settings = {"guard.scheme": "sc-64"}
    with pytest.raises(InputError, match="--trace-unit 64"):
        row(in_lines, settings)
    wrong = row(in_lines, settings, trace_unit=1)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        right = row(in_lines, settings, trace_unit=64)
    assert not any("--trace-unit" in str(each.message) for each in said)
    assert list(right[CYCLES]) == list(row(in_bytes, settings)[CYCLES]) != list(wrong[CYCLES])


def test_misses_may_name_any_byte_of_their_lines(row, saved):
    rng = random.Random(0)
    with pytest.warns(CryptoGuardWarning, match="not those of 64-byte lines"):
        result = row(saved("".join(f"{rng.getrandbits(34):#x} R\n" for _ in range(500))))
    assert result["guard_fills"] == 500


def reads_at(times):
    return "".join(f"{0x100000 + 64 * n:#x} READ {time}\n" for n, time in enumerate(times))


@pytest.mark.parametrize(
    ("memory", "nanoseconds"),
    [("ddr3", 1.25), ("ddr4", 1 / 1.2), ("ddr5", 1 / 3.2), ("lpddr5", 1.25), ("hbm2", 1)],
)
def test_dramsims_times_are_cycles_of_the_dram(row, saved, memory, nanoseconds):
    result = row(saved(reads_at([0, 9_600_000])), {"memory": memory, "clock": "3GHz"})
    assert result["baseline_cycles"] == pytest.approx(9_600_000 * nanoseconds * 3, abs=3000)
    assert tuple(DRAM_CLOCKS) == DRAMS


def test_a_clock_that_the_platform_does_not_give_is_asked_for(row, saved):
    with pytest.raises(InputError, match=r"cycles of a DRAM.*--trace-clock"):
        row(saved(reads_at([0, 200])))
    with pytest.raises(InputError, match=r"clkMhz.*--trace-clock"):
        row(saved("0: read 0x0\n200: read 0x40\n"), {"memory": "ddr4"})


def test_each_clock_of_a_sweep_scales_the_times(saved, tmp_path):
    results = cryptoguard.sweep(
        workloads=saved(reads_at(range(0, 20_000, 200))),
        settings={"clock": ["100MHz", "400MHz"]},
        trace_clock="800MHz",
        out=tmp_path / "out",
    )
    assert list(results["baseline_cycles"]) == [99 * gap + 100 * 21 for gap in (25, 100)]


@pytest.mark.parametrize(
    ("times", "elapsed"),
    [
        ([*range(0, 20_000, 200)] * 3, 3 * 19_800),
        ([*range(9000, 10_000, 10), *range(0, 500, 10)], 990 + 490),
        ([*range(0, 30_000, 10), *range(18_000, 40_000, 10)], 29_990 + 21_990),
        ([10 * n + 35 * (n % 3 == 0) for n in range(1, 301)], 3035 - 10),
        ([10 * n + 5000 * (n % 2) for n in range(300)], 7990),
        ([0 if n % 20 > 5 else 10 * n for n in range(301)], 3000),
    ],
    ids=["joined", "from checkpoints", "overlapping", "jitter", "two masters", "some untimed"],
)
def test_a_clock_that_starts_again_loses_no_gap_and_a_late_record_adds_none(
    row, saved, times, elapsed
):
    result = row(saved(reads_at(times)), trace_clock="100MHz")
    assert result["baseline_cycles"] == elapsed + 21 * len(times)


@pytest.mark.parametrize(
    ("name", "elapsed"), [("t.stl", 590), ("T.STL.txt", 590), ("t.rstl", 11_960)]
)
def test_dramsys_goes_by_the_extension(row, saved, name, elapsed):
    times = [15 * n + 20 * (n % 3 == 0) - 15 for n in range(1, 41)]
    text = "".join(f"{time}:\tread\t{64 * n:#x}\n" for n, time in enumerate(times))
    result = row(saved(text, name), trace_clock="100MHz")
    assert result["baseline_cycles"] == elapsed + 21 * 40


@pytest.mark.parametrize(
    "settings",
    [{}, {"mshrs": 4}, {"cpu": "o3", "memory": "ddr4"}, {"fast_forward": 10, "mshrs": 4}],
    ids=str,
)
def test_a_write_of_part_of_a_line_is_a_read_modify_write(row, saved, backend, settings):
    def played(size, offset):
        text = "".join(
            f"{400 * n}: ({size}) write {256 * n + offset:#x}\n{400 * n + 9}: read {256 * n:#x}\n"
            for n in range(100)
        )
        given = {"guard.scheme": "gcm", "guard.group": 64, **settings}
        return row(saved(text), given, backend=backend, trace_clock="100MHz")

    part, whole, astride = played(16, 16), played(64, 0), played(64, 32)
    assert part["read_modify_writes"] == part["trace_writes"] >= 95
    assert astride["read_modify_writes"] == astride["trace_writes"] >= 190
    assert whole["read_modify_writes"] == 0


def test_a_recording_keeps_the_size_of_a_write(row, saved, tmp_path):
    path = saved("".join(f"{200 * n}: (16) write {256 * n + 16:#x}\n" for n in range(100)))
    cryptoguard.trace(path, out=tmp_path / "t", trace_clock="100MHz")
    columns = [*CYCLES, "read_modify_writes"]
    assert list(row(tmp_path / "t")[columns]) == list(row(path, trace_clock="100MHz")[columns])


def test_gem5s_packets_from_a_cpu_go_through_the_caches(row, saved):
    words = saved("".join(f"5,r,{8 * (n % 64)},8,0,{10_000 * n}\n" for n in range(640)))
    assert (row(words)["guard_fills"], row(words, trace_caches=False)["guard_fills"]) == (8, 640)
    fetches = "".join(f"5,r,{64 * (n % 8)},64,256,{10_000 * n}\n" for n in range(640))
    result = row(saved(fetches), {"guard.protect": "all"})
    assert (result["guard_fills"], result["trace_reads"]) == (8, 0)


def test_cycles_under_label_2_are_no_fetches(row, saved):
    stream = accesses(random.Random(2), 600)
    stream = [each._replace(gap=1 + each.gap % 40) for each in stream]
    labelled = "".join(f"2 {a.gap:#x}\n{int(a.writes)} {a.address:#x}\n" for a in stream)
    result, same = row(saved(labelled)), row(saved(written("ramulator-unfiltered", stream)))
    assert list(result[COUNTS + CYCLES]) == list(same[COUNTS + CYCLES])
    with pytest.warns(CryptoGuardWarning, match="those of dinero-cycles, and not of dinero"):
        row(saved(labelled), trace_format="dinero")


def test_naming_champsim_drops_no_check(row, saved):
    path = saved(written("cloudsuite", accesses(random.Random(0), 300)))
    assert row(path, trace_format="champsim")["instructions"] == 300
    with pytest.raises(InputError, match="not ChampSim's"):
        row(saved(bytes(6400)), trace_format="champsim")


def test_an_archive_is_named(row, saved):
    inside, tar, zipped = saved(sample("usimm", 50).data), io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w:gz") as archive:
        archive.add(inside, "t")
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.write(inside, "t")
    for kind, data in (("tar", tar), ("zip", zipped)):
        with pytest.raises(InputError, match=f"a {kind} archive; unpack it"):
            row(saved(data.getvalue()))


def test_misses_can_go_through_the_caches(row, saved, backend):
    path, l2 = saved("".join(f"3 {64 * n}\n" for n in range(4096)) * 10), {"l2.size": "2MiB"}
    assert row(path, l2, backend=backend)["guard_fills"] == 40_960
    cached = row(path, l2, backend=backend, trace_caches=True)
    assert (cached["instructions"], cached["guard_fills"]) == (4 * 40_960, 4096)


def test_pops_make_no_chain(saved, tmp_path):
    pops = (
        struct.pack("<QBB2B4B2Q4Q", 0x400000 + n, 0, 0, 7, 6, 6, 0, 0, 0, 0, 0, n << 12, 0, 0, 0)
        for n in range(1, 5)
    )
    cryptoguard.trace(saved(b"".join(pops)), out=tmp_path / "t")
    reads = [line for line in (tmp_path / "t").read_text().splitlines() if line[0] == "R"]
    assert [line.split()[-1] for line in reads] == ["0"] * 4


def test_zstandard_in_frames_and_cut_short(row, saved, tmp_path):
    data = sample("usimm", 60_000).data
    with xopen(tmp_path / "a.zst", "wb", threads=0) as file:
        file.write(data)
    frame = (tmp_path / "a.zst").read_bytes()
    as_pzstd = (struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame) * 2
    assert list(row(saved(as_pzstd))[COUNTS]) == list(2 * row(saved(data))[COUNTS])
    assert row(saved(frame[: len(frame) // 2]))["status"] == "damaged-trace"


def test_a_title_above_our_own_header(row, saved, tmp_path):
    cryptoguard.trace("crc32", out=tmp_path / "t")
    titled = saved("The misses of crc32\n\n" + (tmp_path / "t").read_text())
    assert list(row(titled)[CYCLES]) == list(row("crc32")[CYCLES])


def test_blank_lines_without_end_do_not_outlast_a_timeout(row, saved, backend):
    blanks = gzip.compress(b"9 4096\n") + gzip.compress(b"\n" * (1 << 24)) * 2000
    assert row(saved(blanks), timeout=0.3, backend=backend)["status"] == "timeout"


def test_a_row_names_the_caches_that_its_trace_was_recorded_behind(row, saved, tmp_path):
    caches = {"l2.size": 16384, "dcache.size": 2048}
    cryptoguard.trace("patricia", caches, out=tmp_path / "t")
    played = row(tmp_path / "t")
    assert list(played[["l2.size", "dcache.size", "dcache_bytes"]]) == [16384, 2048, 2048]
    assert played["overhead_pct"] == pytest.approx(row("patricia", caches)["overhead_pct"], 0.01)
    assert row(tmp_path / "t", {"dcache.size": "1KiB"})["dcache_bytes"] == 2048
    assert row(saved("9 4096\n"))[["dcache_bytes", "icache_bytes"]].isna().all()


def test_a_trace_holds_what_the_loader_wrote(row, tmp_path, backend):
    """A rekey encrypts all of that again."""
    cryptoguard.trace("patricia", out=tmp_path / "t")
    settings = {"guard.timestamp_bits": 8}
    program, played = row("patricia", settings), row(tmp_path / "t", settings, backend=backend)
    assert program["rekeys"] > 0
    assert list(played[CYCLES]) == list(program[CYCLES])


def test_the_wait_for_a_write_has_a_cause(row, saved, backend):
    bursts = (f"{64 * n:#x} {'RW'[n // 64 % 2]}\n" for n in range(2560))
    result = row(saved("".join(bursts)), backend=backend)
    assert result["added_waiting_cycles"] > 0
    assert result[list(CAUSES)].sum() == result["protected_cycles"] - result["baseline_cycles"]


def test_accesses_that_miss_on_two_lines_are_within_the_manuals_limit(row, saved, gem5):
    rng = random.Random(1)
    lines = (
        f"I  {0x400000 + rng.randrange(20_000):x},{rng.randint(1, 8)}\n"
        f" {rng.choice('LSM')} {0x7FF000000 + rng.randrange(30_000):x},{rng.choice((2, 8, 512))}\n"
        for _ in range(1000)
    )
    path = saved("".join(lines))
    ours, theirs = row(path), row(path, backend="gem5")
    assert theirs["guard_fills"] == ours["guard_fills"]
    assert list(theirs[CYCLES]) == pytest.approx(list(ours[CYCLES]), rel=0.01)


def test_a_table_as_a_spreadsheet_saves_it(row, saved):
    text = written("gem5-packets id", accesses(random.Random(0), 50)).decode()
    quoted = "".join('"' + line.replace(",", '";"') + '"\r\n' for line in text.splitlines())
    expected = list(row(saved(text))[CYCLES])
    assert list(row(saved("id;kind;address;size;flags;tick\r\n" + quoted))[CYCLES]) == expected
    with pytest.raises(InputError, match='save "4,096" and its like'):
        row(saved('5,r,"4,096",64,0,"20,000"\n' * 9))
    # A damaged first record is no title.
    assert row(saved("NaN" + text[1:]))["message"].startswith("line 1: ")
