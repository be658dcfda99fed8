import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from cryptoguard.backends.gem5.stats import read_dump

REPOSITORY = Path(__file__).parents[2]


class Finished(NamedTuple):
    returncode: int
    stdout: str
    stderr: str
    outdir: Path

    def stat(self, name):
        return read_dump(self.outdir / "stats.txt", -1).number(name)


@pytest.fixture
def simulate(gem5, tmp_path_factory):
    """Run a script of the repository in gem5, as its users would."""

    def run(script, *words, options=()):
        outdir = tmp_path_factory.mktemp("m5out")
        command = [
            gem5,
            "-q",
            "--listener-mode=off",
            "-d",
            outdir,
            *options,
            REPOSITORY / script,
            *words,
        ]
        done = subprocess.run(
            list(map(str, command)), capture_output=True, text=True, timeout=900, cwd=outdir
        )
        return Finished(done.returncode, done.stdout, done.stderr, outdir)

    return run


@pytest.fixture
def board(simulate):
    def run(program, **options):
        done = simulate("tests/gem5/scripts/any_board.py", program, json.dumps(options))
        if lacking := re.search(r"this gem5 has no MESI\w+", done.stderr):
            pytest.skip(lacking[0])
        return done

    return run
