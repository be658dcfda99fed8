"""The gem5 back end: one gem5 process for each machine."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cryptoguard.backends import base
from cryptoguard.backends.base import Backend, Batch
from cryptoguard.backends.gem5 import outcome
from cryptoguard.programs.manifest import Workload
from cryptoguard.programs.staging import staged
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import Point
from cryptoguard.support import scheme_libraries
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import PathLike
from cryptoguard.support.native import core
from cryptoguard.support.paths import CONFIGS, PACKAGE

VARIABLE = "CRYPTOGUARD_GEM5"
_REBUILD = "rebuild it with EXTRAS set to this version of the CryptoGuard repository"


def _command(binary: Path, outdir: Path, script: str, *arguments: Path) -> list[str]:
    words = [binary, "--listener-mode=off", f"--outdir={outdir}", CONFIGS / script, *arguments]
    return [str(word) for word in words]


def _environment() -> dict[str, str]:
    """gem5 is given the user's schemes already built."""
    libraries = os.pathsep.join(map(str, scheme_libraries.libraries()))
    return {**os.environ, scheme_libraries.VARIABLE: libraries}


@cache
def _identity(binary: Path, _modified: int, _size: int) -> str:
    ours = [
        *CONFIGS.glob("*.py"),
        *PACKAGE.glob("backends/gem5/*.py"),
        *PACKAGE.glob("programs/*.py"),
    ]
    return base.digest_of([binary, *scheme_libraries.libraries(), *sorted(ours)])


def check_build(binary: PathLike, plugin: str | None, riscv: bool) -> None:
    """Raise InputError unless a gem5 has RISC-V and this very plugin."""
    if not plugin:
        raise InputError(f"{binary} is gem5 without the CryptoGuard plugin; {_REBUILD}")
    if plugin != core.FINGERPRINT:
        raise InputError(
            f"{binary} has a stale CryptoGuard plugin ({plugin}, where this package "
            f"has {core.FINGERPRINT}); {_REBUILD}"
        )
    if not riscv:
        raise InputError(f"{binary} was built without RISC-V")


def _version(binary: Path) -> str:
    with tempfile.TemporaryDirectory() as outdir:
        try:
            done = subprocess.run(
                _command(binary, Path(outdir), "probe.py"),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=120,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"cannot run {binary}: {error}") from None
    _, marker, answer = done.stdout.partition("cryptoguard-probe ")
    if not marker:
        said = "".join(f": {line}" for line in done.stderr.strip().splitlines()[-1:])
        raise InputError(f"{binary} does not answer as gem5 does{said}")
    facts = json.loads(answer.splitlines()[0])
    check_build(binary, facts["plugin"], facts["riscv"])
    return str(facts["version"])


@dataclass(frozen=True)
class Gem5(Backend):
    binary: Path
    version: str

    name = "gem5"
    batch_size = 1

    @classmethod
    def find(cls, given: PathLike | None = None) -> Gem5:
        path = str(given or os.environ.get(VARIABLE, ""))
        if not path:
            raise InputError(f"no gem5 is named; give --gem5 PATH or set {VARIABLE}")
        binary = Path(shutil.which(path) or path).expanduser().absolute()
        if not binary.is_file():
            raise InputError(f"there is no gem5 binary at {binary}")
        return cls(binary, _version(binary))

    def description(self) -> str:
        return f"gem5 {self.version}, plugin {core.FINGERPRINT}"

    def identity(self) -> str:
        status = self.binary.stat()
        return _identity(self.binary, status.st_mtime_ns, status.st_size)

    def check(self, point: Point, workload: Workload) -> None:
        if unusable := [each for each in workload.arguments() if not each.isascii()]:
            raise InputError(
                f"{workload.name}: gem5 takes only ASCII arguments, not '{unusable[0]}'"
            )

    def _simulate(self, outdir: Path, cwd: Path, should_stop: Callable[[], bool]) -> bool:
        """Returns False if it was stopped."""
        command = _command(self.binary, outdir, "job.py", outdir / "job.json", outdir / "end.json")
        with (
            (outdir / "gem5.log").open("wb") as log,
            # In a session of its own, so that Ctrl-C is ours to handle.
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=cwd,
                env=_environment(),
                start_new_session=True,
            ) as process,
        ):
            while process.poll() is None:
                if should_stop():
                    process.kill()
                    return False
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
        return True

    def measure(self, batch: Batch, should_stop: Callable[[], bool]) -> list[Measurement]:
        (machine,) = batch.machines
        with ExitStack() as stack:
            cores = range(machine.platform["cores"])
            stages = [stack.enter_context(staged(batch.workload)) for _ in cores]
            outdir = stages[0].directory.parent / "m5out"
            outdir.mkdir()
            job = {
                "platform": machine.platform,
                "guard": machine.guard,
                "guests": [stage.description() for stage in stages],
                "max_instructions": batch.limits.max_instructions,
                "dump": machine.dump and str(machine.dump),
            }
            (outdir / "job.json").write_text(json.dumps(job))

            if self._simulate(outdir, stages[0].directory, should_stop):
                result = outcome.read(outdir, machine, batch.limits)
            else:
                result = Measurement("stopped")
            if result.status == "ok" and result.exit_status == batch.workload.expected_exit:
                result.output = "".join(stage.output_digest() for stage in stages)
            base.save_stdout(stages, machine.stdout)
            kept = {
                name: base.tail(outdir / name) for name in ("gem5.log", "stats.txt", "config.ini")
            }
            result.logs = {**kept, **base.guest_logs(stages[0])}
        return [result]
