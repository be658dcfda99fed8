"""A row names what made it, and one version never stands for two sets of figures."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest

import cryptoguard
from cryptoguard.settings import declared

ROOT = Path(__file__).parents[2]
SOURCES = ("analysis", "configs", "src", "workloads")
SCHEMES = sorted([*declared.SCHEMES, *declared.PRESETS])
#: Every scheme on each way of timing a run.
PROBES = [
    ("patricia", {"dcache.size": "2KiB", "measure": "100k"}),
    ("kv:1MiB:2000", {"l2.size": "32KiB", "guard.overlap": True, "guard.protect": "all"}),
    ("gups:2MiB", {"platform": "modern", "l2.size": "64KiB", "l3.size": 0, "measure": "30k"}),
    ("threads/bfs:64KiB:1", {"platform": "modern", "cores": 3, "l2.size": "64KiB"}),
    ("rv32/sensor", {"platform": "mcu", "measure": "200k"}),
]


def test_the_version_is_the_same_everywhere(cli, tmp_path):
    version = cryptoguard.__version__
    full = cli("--version").stdout.split()[1]
    assert re.fullmatch(rf"{re.escape(version)}\+[0-9a-f]{{8}}", full)
    assert metadata.version("cryptoguard") == version
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    results = cryptoguard.sweep(out=tmp_path, workloads=["crc32"])
    assert results["simulator"][0] == f"CryptoGuard {full} built-in"
    assert f"made by CryptoGuard {full}," in (tmp_path / "report.html").read_text()


def test_a_row_from_gem5_names_both_programs(gem5, cli, row):
    simulator = row("crc32", {"measure": 1000}, backend="gem5")["simulator"]
    assert simulator.startswith("gem5 25.")
    assert simulator.endswith(f"CryptoGuard {cli('--version').stdout.split()[1]}")


def fingerprint_of(root):
    script = ROOT / "src/fingerprint.py"
    return subprocess.check_output([sys.executable, script, *SOURCES], cwd=root, text=True)[:8]


@pytest.mark.parametrize(
    "source", ["src/builtin/dram/banks.cc", "analysis/cryptoguard/results/rows.py"]
)
def test_the_fingerprint_follows_the_sources_and_not_their_line_ends(cli, tmp_path, source):
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    installed, file = cli("--version").stdout.strip()[-8:], tmp_path / source
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert fingerprint_of(tmp_path) == installed
    file.write_bytes(file.read_bytes() + b"\n")
    assert fingerprint_of(tmp_path) != installed


def test_rows_from_different_simulators_give_a_warning(cli, tmp_path):
    cryptoguard.sweep(out=tmp_path, workloads=["crc32", "aes"])
    assert "different simulators" not in cli("report", tmp_path).stderr
    rows = pd.read_csv(tmp_path / "results.csv", dtype=str)
    rows.loc[0, "simulator"] = "CryptoGuard 0.1.0 built-in"
    rows.to_csv(tmp_path / "results.csv", index=False)
    warning = "different simulators (1 by CryptoGuard 0.1.0 built-in; 1 by CryptoGuard "
    assert warning in cli("report", tmp_path).stderr
    assert warning in (tmp_path / "report.html").read_text()


@pytest.mark.filterwarnings("ignore::cryptoguard.CryptoGuardWarning")
def test_other_figures_or_columns_need_another_version():
    rows = []
    for workload, settings in PROBES:
        for scheme in SCHEMES:
            frame = cryptoguard.run(workload, {**settings, "guard.scheme": scheme})
            assert frame["status"][0] == "ok", frame["message"][0]
            # Whole numbers alone, which are the same on every host.
            counts = frame.select_dtypes("integer").iloc[0].dropna()
            rows.append([list(frame), {name: int(count) for name, count in counts.items()}])
    digest = hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]
    released = tomllib.loads((ROOT / "tests/data/versions.toml").read_text())
    assert released.get(cryptoguard.__version__) == digest, (
        f"raise the version, and add its line to tests/data/versions.toml with {digest}"
    )
