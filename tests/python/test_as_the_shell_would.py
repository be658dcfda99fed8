"""A program gets what the same shell command would give it."""

import shutil

import pytest

import cryptoguard


@pytest.fixture
def printed(cli, tmp_path, backend):
    def run(*words, **options):
        flags = ["--stdout", "said", "--backend", backend, "--set=guard.protect=all"]
        done = cli("run", *flags, *words, cwd=tmp_path, **options)
        assert done.returncode == 0, done.stderr
        return (tmp_path / "said").read_text().strip(), done.stderr

    return run


def test_standard_input_by_redirection_by_name_and_by_pipe(printed, guest, tmp_path):
    count = guest("count", "glibc")
    (tmp_path / "seven").write_text("1234567")
    with (tmp_path / "seven").open("rb", buffering=0) as file:
        assert printed(count, stdin=file) == ("7", "")
        # A shell's loop that reads the same file goes on from where it was.
        assert file.read(2) == b"12"
        assert printed(count, stdin=file)[0] == "5"
    assert printed(count, "--stdin", "seven")[0] == "7"
    assert printed(count, "--stdin", "-", input="abc") == ("3", "")
    said, errors = printed(count, input="abc")
    assert said == "0"
    assert "warning: standard input is a pipe" in errors


def test_its_own_name(printed, guest, tmp_path):
    for name in ("pack", "unpack"):
        shutil.copy(guest("twoway"), tmp_path / name)
        assert printed(f"./{name}")[0] == f"{name}ing"
    (tmp_path / "w.toml").write_text('program = "pack"\ncommand = "unpack"')
    assert printed("w.toml")[0] == "unpacking"


def test_a_file_inside_an_option(printed, guest, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "in=1").write_text("12345")
    for path in ("data/in=1", tmp_path / "data" / "in=1"):
        assert printed(guest("size", "glibc"), "--", f"--in={path}")[0] == "5"


def test_a_folder_to_write_into(printed, guest, tmp_path):
    (tmp_path / "results").mkdir()
    assert printed(guest("save"), "--", "results/a.txt")[0] == ""
    names = 'args = ["results/a.txt"]\ninputs = ["results"]\noutputs = ["results/a.txt"]'
    (tmp_path / "w.toml").write_text(f'program = "{guest("save")}"\n{names}')
    assert printed("w.toml")[0] == ""
    assert list((tmp_path / "results").iterdir()) == []


def test_a_folder_that_is_not_there_is_not_made_up(row, guest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert row(guest("save"), args=["results/a.txt"])["status"] == "wrong-exit"


def test_a_missing_input_is_named(guest):
    with pytest.raises(cryptoguard.InputError, match="absent does not exist"):
        cryptoguard.run(guest("count"), stdin="absent")


def test_compares_option_is_not_taken_in_silence(cli, tmp_path):
    done = cli("run", "ecc", "--stdout", "said", "--dump", "1", cwd=tmp_path)
    assert done.returncode == 0
    assert (tmp_path / "said").read_text().endswith("ok\n")
    assert "warning: --dump-memory writes a file named 1" in done.stderr


@pytest.mark.usefixtures("blank_figures")
def test_every_run_of_a_sweep_gets_the_same_input(cli, guest, row, tmp_path):
    (tmp_path / "in").write_text("a word " * 999)
    expected = row(guest("words"), stdin=tmp_path / "in")["instructions"]
    words = ["sweep", "-w", guest("words"), "--set=line=32,64", "--out"]
    with (tmp_path / "in").open() as file:
        cli(*words, tmp_path / "redirected", stdin=file)
    cli(*words, tmp_path / "piped", "--stdin=-", input="a word " * 999)
    for name in ("redirected", "piped"):
        assert set(cryptoguard.load_results(tmp_path / name)["instructions"]) == {expected}
