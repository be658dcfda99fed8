"""The gem5 back end: one gem5 process for each machine."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cryptoguard.backends import base, output, processes
from cryptoguard.backends.base import Backend, Batch
from cryptoguard.backends.builtin import backend as builtin
from cryptoguard.backends.gem5 import memories, outcome, replay
from cryptoguard.backends.gem5.calls import Calls
from cryptoguard.programs import firmware
from cryptoguard.programs.elf import architecture_of, drop_load_addresses, is_rv64
from cryptoguard.programs.markers import marker_facts
from cryptoguard.programs.staging import Stage, staged
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import Point, chip
from cryptoguard.settings.definitions import WHOLE
from cryptoguard.support import scheme_libraries
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import PathLike
from cryptoguard.support.native import core
from cryptoguard.support.paths import CONFIGS, PACKAGE
from cryptoguard.support.scratch import scratch_folder
from cryptoguard.support.version import signature

VARIABLE = "CRYPTOGUARD_GEM5"
_TOO_FEW_CORES = "too-few-cores"
_REBUILD = "rebuild it with EXTRAS set to this version of the CryptoGuard repository"


def _command(binary: Path, outdir: Path, script: str, *arguments: Path) -> list[str]:
    words = [binary, "--listener-mode=off", f"--outdir={outdir}", CONFIGS / script, *arguments]
    return [str(word) for word in words]


@cache
def _identity(binary: Path, _modified: int, _size: int) -> str:
    ours = [*CONFIGS.glob("*.py"), *PACKAGE.glob("backends/gem5/*.py")]
    # A trace reaches gem5 through the built-in back end.
    return base.digest_of([binary, *sorted(ours)]) + builtin.identity()


def check_build(binary: PathLike, plugin: str | None, riscv: bool = True) -> None:
    """Raise InputError unless a gem5 has this very plugin. `riscv` is false if it lacks that."""
    if not plugin:
        raise InputError(f"{binary} is gem5 without the CryptoGuard plugin; {_REBUILD}")
    if plugin != core.FINGERPRINT:
        raise InputError(
            f"{binary} has a stale CryptoGuard plugin ({plugin}, where this package "
            f"has {core.FINGERPRINT}); {_REBUILD}"
        )
    if not riscv:
        raise InputError(f"{binary} was built without RISC-V")


def _probe(binary: Path) -> tuple[str, tuple[str, ...]]:
    """Its version, and its ISAs."""
    with scratch_folder() as outdir:
        try:
            done = subprocess.run(
                _command(binary, outdir, "probe.py"),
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
    check_build(binary, facts["plugin"])
    return str(facts["version"]), tuple(facts["isas"])


@dataclass(frozen=True)
class Gem5(Backend):
    binary: Path
    version: str
    isas: tuple[str, ...] = ("Riscv",)

    name = "gem5"

    @classmethod
    def find(cls, given: PathLike | None = None) -> Gem5:
        path = str(given or os.environ.get(VARIABLE, ""))
        if not path:
            raise InputError(f"no gem5 is named; give --gem5 PATH or set {VARIABLE}")
        binary = Path(shutil.which(path) or path).expanduser().absolute()
        if not binary.is_file():
            raise InputError(f"there is no gem5 binary at {binary}")
        return cls(binary, *_probe(binary))

    def description(self) -> str:
        return f"gem5 {self.version}, plugin {core.FINGERPRINT}, {signature()}"

    def identity(self) -> str:
        status = self.binary.stat()
        return _identity(self.binary, status.st_mtime_ns, status.st_size)

    def check(self, point: Point, workload: Workload) -> None:
        if point["sample"] != WHOLE:
            raise InputError("gem5 times a whole region, so sample needs the built-in back end")
        if point["dcache.write"] == "through":
            raise InputError(
                "gem5's caches write back, so dcache.write=through needs the built-in back end"
            )
        if "chip" in point.platform and point["skip"]:
            raise InputError("gem5 times all of firmware, so skip needs the built-in back end")
        for stream in chip.parts(point.settings, "dma"):
            raise InputError(
                f"gem5 has no DMA streams, so dma.{stream['name']} needs the built-in back end"
            )
        if any(part.trace for part in workload.parts):
            replay.check(point, workload)
            return
        if point["loop"]:
            raise InputError(
                f"{workload.name}: gem5 cannot start a program again, so loop needs the built-in "
                "back end"
            )
        if len({architecture_of(part.program) for part in workload.parts}) > 1:
            raise InputError(f"{workload.name}: the programs of a mix must be for one ISA")
        for part in workload.parts:
            if point["layout"] and point["frames"] != "random" and not is_rv64(part.program):
                raise InputError(
                    f"{part.name}: only an RV64 program can have a layout, unless frames=random"
                )
            if unusable := [each for each in (*part.arguments(), *part.env) if not each.isascii()]:
                raise InputError(
                    f"{part.name}: gem5 takes only ASCII arguments, not '{unusable[0]}'"
                )

    def simulate(
        self,
        script: str,
        job: Mapping[str, Any],
        outdir: Path,
        cwd: Path,
        should_stop: Callable[[], bool],
    ) -> bool:
        """Give a job to one of our scripts. Returns False if it was stopped."""
        outdir.mkdir(exist_ok=True)
        (outdir / "job.json").write_text(json.dumps(job))
        command = _command(self.binary, outdir, script, outdir / "job.json", outdir / "end.json")
        with (
            (outdir / "gem5.log").open("wb") as log,
            # In a session of its own, so that Ctrl-C is ours to handle.
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=cwd,
                env=scheme_libraries.environment(),
                start_new_session=True,
            ) as process,
        ):
            return processes.ended(process, should_stop)

    def completed(
        self, result: Measurement | None, batch: Batch, stages: Sequence[Stage], outdir: Path
    ) -> Measurement:
        """With the guests' output and gem5's logs. A run with no result was stopped."""
        result = result or Measurement("stopped")
        result.logs = {name: processes.tail(outdir / name) for name in outcome.LOGS}
        result.notices = outcome.notices(outdir)
        output.add_output([result], batch, dict(enumerate(stages)))
        return result

    def _attempt(
        self,
        batch: Batch,
        should_stop: Callable[[], bool],
        threaded: bool,
        unmarked: Collection[int] = (),
    ) -> Measurement:
        (machine,) = batch.machines
        cores, is_mix = machine.platform["cores"], bool(batch.workload.mix)
        with ExitStack() as stack:
            parts = batch.workload.on_cores(1 if threaded else cores)
            stages = [stack.enter_context(staged(part)) for part in parts]
            outdir = stages[0].directory.parent / "m5out"
            guests = [
                stage.description() | marker_facts(stage.program, machine.platform)
                for stage in stages
            ]
            for core in unmarked:
                guests[core]["has_markers"] = False
            job = {
                "platform": machine.platform,
                "guard": machine.guard,
                "guests": guests,
                "mix": is_mix,
                "max_instructions": batch.limits.max_instructions,
                "dump": machine.dump and str(machine.dump),
                "timeline": "timeline" in machine.platform and memories.PATTERN,
            }
            script = "job.py"
            if "chip" in machine.platform:
                script, bare = "firmware_job.py", firmware.description(stages[0], machine.platform)
                job["firmware"] = bare | {"image": [(at, data.hex()) for at, data in bare["image"]]}
            else:
                for stage in stages:
                    drop_load_addresses(stage.program)
            calls = Calls(outdir)
            stop = output.watching(stages, lambda: should_stop() or calls.update().lacked_a_core)
            ended = self.simulate(script, job, outdir, stages[0].directory, stop)
            result = None
            if calls.update().lacked_a_core and len(stages) > 1:
                message = "in gem5, a copy or a program of a mix cannot start threads"
                result = Measurement(_TOO_FEW_CORES, message)
            elif calls.lacked_a_core:
                result = Measurement(
                    _TOO_FEW_CORES,
                    f"the program has more threads than the {cores} core(s), and gem5 runs one on "
                    "each; raise cores, or use the built-in back end",
                )
            elif ended:
                result = outcome.read(outdir, machine, batch.limits, threaded=threaded, mix=is_mix)
            done = self.completed(result, batch, stages, outdir)
        if done.status == base.UNMARKED:
            return self._attempt(batch, should_stop, threaded, [*unmarked, int(done.message)])
        return done

    def measure(self, batch: Batch, should_stop: Callable[[], bool]) -> list[Measurement]:
        """Each core runs a copy of the program, until that turns out to start threads."""
        if batch.workload.parts[0].trace:
            return [replay.replay(self.simulate, batch, should_stop)]
        cores = batch.machines[0].platform["cores"]
        result = self._attempt(batch, should_stop, bool(batch.workload.threaded))
        may_be_one = cores > 1 and batch.workload.threaded is None and not batch.workload.mix
        if result.status == _TOO_FEW_CORES and may_be_one:
            result = self._attempt(batch, should_stop, threaded=True)
        return [result]
