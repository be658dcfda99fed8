"""The manual's walk-throughs: their commands run as printed, and give the figures they quote."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

REPOSITORY = Path(__file__).parents[2]


def page(name):
    return (REPOSITORY / "docs" / f"{name}.md").read_text()


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def follow(text, directory):
    """Runs a page's commands in one shell, as a reader would, and gives what each block printed."""
    divider = "-- the end of a block --"
    script = "".join(f"{block}echo '{divider}'\n" for block in blocks(text, "sh"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=directory,
        env=os.environ | {"PATH": path, "XDG_CACHE_HOME": str(directory / "cache")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split(divider)[:-1]


def figures(text):
    """Percentages to two places, and counts with commas."""
    return re.findall(r"\b\d+\.\d\d\b|\b\d+(?:,\d{3})+\b", text)


def assert_quotes_hold(text, printed):
    """Each figure in the prose must come from the block of commands above it."""
    passages = re.split(r"(?ms)^```sh\n.*?^```", text)[1:]
    assert any(map(figures, passages))
    for passage, output in zip(passages, printed, strict=True):
        assert set(figures(passage)) <= set(figures(output)), output


def test_reproduce_in_gem5(gem5, tmp_path):
    text = page("reproduce-in-gem5")
    printed = follow(text, tmp_path)
    assert_quotes_hold(text, printed)
    doctor, both, _ = printed
    assert re.search(r"(?m)^gem5 +ok ", doctor)
    _, builtin, in_gem5 = re.split(r"(?m)^workload .*$", both)
    assert builtin == in_gem5
    rows = pd.read_csv(tmp_path / "out/gem5/results.csv").sort_values("dcache_bytes")
    assert set(rows["backend"]) == {"gem5"}
    swept = figures(text.partition("The overhead falls")[2])
    assert swept == [f"{each:.2f}" for each in rows["overhead_pct"]]
    assert list((tmp_path / "out/gem5/runs").rglob("stats.txt*"))


def test_evaluate_a_scheme(tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    text = page("evaluate-a-scheme")
    follow(text, tmp_path)
    assert (tmp_path / "out/server/figures/normalized.pdf").read_bytes().startswith(b"%PDF")
    table = pd.read_csv(tmp_path / "out/server/tables/normalized.csv", index_col=0)
    means = table.loc["geometric mean"]
    names, _, values = (re.findall(r"[\w.-]+", row) for row in re.findall(r"(?m)^\|.*", text))
    quoted = dict(zip(names, map(float, values), strict=True))
    assert means.to_dict() == pytest.approx(quoted, abs=0.0005)
    assert means["vault-srrip"] < means["vault"]


def test_choose_a_cipher(tmp_path):
    text = page("choose-a-cipher")
    (chip,) = blocks(text, "toml")
    (tmp_path / "chip.toml").write_text(chip)
    assert_quotes_hold(text, follow(text, tmp_path))
    rows = pd.read_csv(tmp_path / "out/sensor/results.csv")
    within = rows[(rows["overhead_pct"] <= 10) & rows["scheme"].isin(["xts", "ascon"])]
    assert within[["scheme", "dcache_bytes"]].to_numpy().tolist() == [["xts", 32 << 10]]
