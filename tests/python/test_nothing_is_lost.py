"""No file of the user's is replaced, and no row of an earlier sweep goes."""

import errno
import gzip
import resource
import shutil
import signal
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.support.files import read_toml

RELEASED = Path(__file__).parents[1] / "data" / "format-1" / "results.csv"


@pytest.mark.parametrize("name", ["results.csv", "report.html", "tables/overhead.csv"])
def test_a_file_of_the_users_stops_the_sweep_that_needs_its_name(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("my,own\n")
    with pytest.raises(cryptoguard.InputError, match="was not written by CryptoGuard"):
        cryptoguard.sweep(workloads="crc32", out=tmp_path)
    assert (tmp_path / name).read_text() == "my,own\n"


def test_a_second_sweep_keeps_earlier_rows_and_the_users_files(cli, tmp_path):
    (tmp_path / "tables").mkdir()
    own = [tmp_path / "attacks.csv", tmp_path / "tables" / "mine.csv"]
    for path in own:
        path.write_text("my,own\n")
    first = cryptoguard.sweep(workloads="crc32", out=tmp_path)
    cryptoguard.sweep(workloads=["crc32", "ecc"], out=tmp_path)
    assert not (tmp_path / "earlier").exists()

    (tmp_path / "tables" / "overhead.tex").write_text("polished")
    done = cli("sweep", "-w", "crc32", "--set=line=32", "--out", tmp_path)
    assert f"is kept as {tmp_path / 'earlier' / 'results-1.csv'}" in done.stderr
    kept = cryptoguard.load_results(tmp_path / "earlier" / "results-1.csv")
    pd.testing.assert_frame_equal(kept[:1], first)
    assert (tmp_path / "earlier" / "tables-overhead-1.tex").read_text() == "polished"
    assert [path.read_text() for path in own] == ["my,own\n"] * 2


def test_a_folder_of_the_first_release_is_still_ours(tmp_path):
    shutil.copy(RELEASED, tmp_path)
    (tmp_path / "tables").mkdir()
    for name in ("report.html", "tables/overhead.csv", "tables/gone.csv"):
        (tmp_path / name).write_text("old")
    (tmp_path / ".report-files").write_text("tables/overhead.csv\ntables/gone.csv")
    cryptoguard.report(tmp_path)
    assert "crc32" in (tmp_path / "tables" / "overhead.csv").read_text()
    assert not (tmp_path / "tables" / "gone.csv").exists()


def test_the_all_zero_key_survives_a_spreadsheet(tmp_path):
    cells = pd.read_csv(RELEASED, dtype=str, keep_default_na=False)
    cells.assign(**{"guard.key": "0"}).to_csv(tmp_path / "results.csv", index=False)
    assert set(cryptoguard.load_results(tmp_path)["guard.key"]) == {"0" * 32}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a = " + b"[" * 5000 + b"]" * 5000, "nested more than 16"),
        (b"a." * 100 + b"a = 1", "nested more than 16"),
        (b"a = " + b"9" * 5000, "not valid TOML"),
        (gzip.compress(b" " * (5 << 20)), "more than 4 MiB"),
    ],
    ids=["arrays", "tables", "integer", "packed"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, content, message):
    (tmp_path / "e.toml").write_bytes(content)
    with pytest.raises(cryptoguard.InputError, match=message):
        read_toml(tmp_path / "e.toml")


def test_an_endless_file_is_refused(tmp_path):
    with pytest.raises(cryptoguard.InputError, match="more than 4 MiB"):
        cryptoguard.sweep("/dev/zero", out=tmp_path)


def test_a_pattern_that_overflows_is_refused(tmp_path):
    (tmp_path / "w.toml").write_text('program = "p"\nignore_lines = ["a{99999999999999999999}"]')
    with pytest.raises(cryptoguard.InputError, match="is no pattern"):
        cryptoguard.run(tmp_path / "w.toml")


def test_a_blank_cell_is_read_or_named(tmp_path, blank_figures):
    cells = pd.read_csv(RELEASED, dtype=str, keep_default_na=False)
    refused = set()
    for column in cells:
        blanked = cells.copy()
        blanked.loc[0, column] = ""
        blanked.to_csv(tmp_path / "results.csv", index=False)
        try:
            assert len(cryptoguard.report(tmp_path))
        except cryptoguard.InputError as error:
            assert "row 1: " in str(error)
            assert column in str(error)
            refused.add(column)
    assert {"baseline_cycles", "dcache.size", "status", "workload"} <= refused
    assert "compiler" not in refused


def test_a_sweeps_report_goes_beside_a_studys(cli, tmp_path):
    with pytest.warns(cryptoguard.CryptoGuardWarning):
        settings = {"platform": "paper", "memory.size": "16GiB"}
        table = cryptoguard.study("baselines", workloads="crc32", settings=settings, out=tmp_path)
    # It ran on only 4 of the 16 GiB, and its tags are as large as those of gcm.
    stored = table.set_index("scheme")["off chip (MiB)"]
    assert stored["zhang"] == stored["gcm"]
    files = [tmp_path / "report.html", *(tmp_path / "tables").iterdir()]
    before = [path.read_bytes() for path in files]
    assert cli("report", tmp_path).stdout.strip() == str(tmp_path / "as-a-sweep" / "report.html")
    assert [path.read_bytes() for path in files] == before


@pytest.mark.parametrize(("option", "size"), [("--dump-memory", 100_000), ("--stdout", None)])
def test_a_full_disk_leaves_the_old_file(cli, saved, tmp_path, monkeypatch, option, size):
    old = saved("old", "old")
    if size:
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        assert cli("run", "fft", option, old, preexec_fn=limit).returncode == 1
    else:

        def fill(source, out):
            out.write(source.read(2))
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr("shutil.copyfileobj", fill)
        assert "No space" in cryptoguard.run("fft", stdout=old)["message"][0]
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("old", "old")]


def test_output_goes_through_a_link_and_into_a_device(cli, saved, tmp_path):
    (tmp_path / "link").symlink_to(saved("old", "real"))
    cli("run", "crc32", "--stdout", tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() in cli("run", "crc32", "--stdout=/dev/stdout").stdout


def await_a_file(folder, pattern):
    while not list(folder.glob(pattern)):
        time.sleep(0.02)


def test_the_next_run_removes_what_a_killed_one_left(cli, tmp_path):
    with cli.start("trace", "kv:4MiB:1G", "--out", tmp_path / "t"):
        await_a_file(tmp_path, ".*")
        cryptoguard.trace("crc32", out=tmp_path / "other")
        assert list(tmp_path.glob(".*"))
    cryptoguard.trace("crc32", out=tmp_path / "other")
    assert [each.name for each in tmp_path.iterdir()] == ["other"]


def test_more_signals_while_it_stops(cli, tmp_path):
    with cli.start("sweep", "-w", "kv:4MiB:1G", "--set=layout=1,2", "--out", tmp_path) as process:
        assert "runs to do" in process.stderr.readline()
        time.sleep(0.3)
        while process.poll() is None:
            process.send_signal(signal.SIGTERM)
            time.sleep(0.001)
        assert process.returncode == 128 + signal.SIGTERM
        assert process.stderr.read() == "cryptoguard: interrupted; run the same command to go on\n"


def test_an_axis_of_many_ranges_is_refused_before_it_is_expanded(tmp_path):
    with pytest.raises(cryptoguard.InputError, match="more than 100,000 values"):
        cryptoguard.sweep(settings={"layout": ["1..100000"] * 20_000}, out=tmp_path)


def test_a_scheme_that_crashes_or_loops_fails_only_its_own_rows(cli, with_schemes, tmp_path):
    axes = ["--set=guard.scheme=gcm,faulty", "--set=guard.bug=0..5", "--timeout=4"]
    env = with_schemes("tests/schemes/faulty.cc")
    assert cli("sweep", "-w", "fft", *axes, "--out", tmp_path, env=env).returncode == 1
    rows = pd.read_csv(tmp_path / "results.csv")
    failed = rows[rows["status"] != "ok"]
    assert (len(rows), list(failed["guard.bug"])) == (12, [1, 2, 3, 4, 5])
    causes = ["Segmentation fault", "still running after 4 s", "range", "unknown exception", "bug"]
    for message, cause in zip(failed["message"], causes, strict=True):
        assert "the scheme faulty" in message and cause in message


def test_a_scheme_that_loops_is_ended_with_no_timeout(cli, with_schemes, at_start):
    at_start("import signal as s; s.setitimer = lambda which, t, f=s.setitimer: f(which, t / 10)")
    words = ["run", "fft", "--set=guard.scheme=faulty", "--set=guard.bug=2"]
    done = cli(*words, env=with_schemes("tests/schemes/faulty.cc"))
    assert "scheme-failed: the scheme faulty made no progress" in done.stderr
