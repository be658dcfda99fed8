"""A back end that runs the user's own gem5 script, with a guard put in and without."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cryptoguard.backends import base, output, processes
from cryptoguard.backends.base import Batch
from cryptoguard.backends.gem5 import board_outcome, outcome
from cryptoguard.backends.gem5.backend import Gem5
from cryptoguard.programs.elf import drop_load_addresses
from cryptoguard.programs.staging import Stage, staged
from cryptoguard.programs.workload import Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import Point, resolve
from cryptoguard.settings.boards import on_a_board
from cryptoguard.support.errors import InputError, warn
from cryptoguard.support.files import PathLike
from cryptoguard.support.scratch import scratch_folder

#: Stands for the workload's program among the script's arguments.
PROGRAM = "{}"
_PROBE_SECONDS = 600


@dataclass(frozen=True)
class Board(Gem5):
    script: Path = Path()
    arguments: tuple[str, ...] = ()
    #: The script's relative paths start here.
    directory: Path = Path()
    #: What the script builds, as configs/board_job.py reports it.
    facts: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def open(
        cls,
        gem5: Gem5,
        script: PathLike,
        arguments: Sequence[str] | None,
        workload: Workload | None,
    ) -> Board:
        """Run the script as far as its first tick, to learn what it builds."""
        if not Path(script).is_file():
            raise InputError(f"there is no gem5 script at {script}")
        words = tuple([PROGRAM] * bool(workload) if arguments is None else arguments)
        if PROGRAM in words and not workload:
            raise InputError(f"{PROGRAM} stands for a workload's program, so name one with -w")
        path = Path(script).absolute()
        board = cls(gem5.binary, gem5.version, gem5.isas, path, words, Path.cwd())
        facts = board._probe(workload)
        if facts["had_guard"]:
            warn(f"the sweep's settings replace the keywords of the GuardedMemory in {path.name}")
        if workload and not facts["processes"]:
            raise InputError(f"{script} runs no program that a workload could replace")
        return replace(board, facts=facts)

    def _probe(self, workload: Workload | None) -> Any:
        with scratch_folder() as outdir:
            job = self._job(workload.program if workload else None) | {"probe": True}
            stop = processes.deadline_in(_PROBE_SECONDS)
            self.simulate("board_job.py", job, outdir, self.directory, stop)
            end = outcome.ending(outdir)
            if "facts" not in end:
                problem = end.get("error") or outcome.crash(outdir, "it built no system").message
                raise InputError(f"{self.script}: {problem}")
            return end["facts"]

    def _job(self, program: Path | None) -> dict[str, Any]:
        words = [str(program) if word == PROGRAM else word for word in self.arguments]
        return {"script": str(self.script), "arguments": words}

    def check(self, point: Point, workload: Workload) -> None:
        if workload.mix:
            raise InputError(f"{workload.name} is a mix, which a script of your own cannot run")
        if workload.trace:
            raise InputError(f"{workload.name} is a trace, which a script of your own cannot run")
        super().check(point, workload)

    def own_workload(self) -> Workload:
        """Stands for whatever the script runs."""
        return Workload(self.script.stem, self.script, reads_stdin=False).hashed()

    def identity(self) -> str:
        files = [self.script, *map(Path, self.facts["files"])]
        stamps = [(str(each), each.stat().st_size, each.stat().st_mtime_ns) for each in files[1:]]
        facts = [super().identity(), base.digest_of(files[:1]), self.arguments, stamps]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]

    @staticmethod
    def check_keys(keys: Iterable[str]) -> None:
        if theirs := [key for key in keys if not key.startswith("guard.") and key != "region"]:
            raise InputError(
                f"the script decides {', '.join(theirs)}; with --config, a sweep sets "
                "only guard.* and region"
            )

    def point(self, settings: Mapping[str, Any]) -> Point:
        """The guard's settings on this board. What is not known of the board is left blank."""
        spans = self.facts["spans"]
        known = {key: self.facts[key] for key in ("line", "clock")}
        whole = "+".join(f"{start}:{end}" for start, end in spans)
        ranges = settings.get("guard.ranges", "all")
        point = resolve(
            on_a_board(settings)
            | known
            | {"guard.ranges": whole if ranges == "all" else ranges, "memory.size": spans[-1][1]}
        )
        shown = {
            key: value if key.startswith("guard.") or key in (*known, "region", "sample") else None
            for key, value in point.settings.items()
        }
        shown |= {key: self.facts[key] for key in ("cores", "memory.channels")}
        shown |= {"memory.size": sum(end - start for start, end in spans), "guard.ranges": ranges}
        platform = {key: value for key, value in shown.items() if not key.startswith("guard.")}
        return replace(
            point,
            settings={**shown, "config": " ".join([self.script.name, *self.arguments])},
            platform={**platform, "cycle_ticks": point.platform["cycle_ticks"]},
            guard={**point.guard, "bus_bytes": 0},
        )

    def measure(self, batch: Batch, should_stop: Callable[[], bool]) -> list[Measurement]:
        (machine,) = batch.machines
        ours = batch.workload.program != self.script
        with ExitStack() as stack:
            count = max(1, self.facts["processes"])
            stages: list[Stage] = [
                stack.enter_context(staged(batch.workload)) for _ in range(count)
            ]
            for stage in stages if ours else ():
                drop_load_addresses(stage.program)
            outdir = stages[0].directory.parent / "m5out"
            job = self._job(stages[0].program) | {
                "guard": machine.guard,
                "guests": [stage.description() for stage in stages],
                "replace_guests": ours,
                "marked": machine.platform["region"] == "marked",
                "max_instructions": batch.limits.max_instructions,
            }
            stop = output.watching(stages, should_stop)
            ended = self.simulate("board_job.py", job, outdir, self.directory, stop)
            result = board_outcome.read(outdir, machine, batch.limits) if ended else None
            return [self.completed(result, batch, stages, outdir)]
