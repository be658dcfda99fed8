"""The run command does without pandas, and still says what the function does."""

import json
import os
import warnings

import pytest

import cryptoguard
from cryptoguard.results.cautions import cautions
from cryptoguard.results.summary import records


def test_a_run_imports_no_large_library(cli):
    done = cli("run", "crc32", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "cryptoguard.commands.run" in imported
    assert not imported & {"matplotlib", "numpy", "pandas", "scipy", "tqdm"}


@pytest.mark.parametrize(
    ("workload", "settings"),
    [
        ("crc32", {"icache.size": 0, "measure": "100M"}),
        ("aes+fft", {"cpu": "o3", "measure": "20k", "guard.scheme": "vault"}),
        ("rv32/sensor", {"platform": "mcu", "guard.scheme": "ctr"}),
    ],
)
def test_the_command_gives_the_frames_row_and_warnings(cli, workload, settings):
    done = cli("run", workload, *(f"--set={k}={v}" for k, v in settings.items()), "--json")
    with warnings.catch_warnings(action="ignore"):
        frame = cryptoguard.run(workload, settings)
    assert done.stdout == json.dumps(records(frame)[0], indent=2) + "\n"
    assert all(caution in done.stderr for caution in cautions(frame))


def test_a_sweep_says_where_a_programs_arguments_go(cli, tmp_path):
    done = cli("sweep", "-w", "crc32", "--out", tmp_path, "--", "input", "-n")
    assert done.returncode == 2 and "arguments go in its manifest" in done.stderr
