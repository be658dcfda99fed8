"""Run the user's own script, with a guard put in or without: board_job.py JOB.json RESULT.json"""

from __future__ import annotations

import runpy
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import m5
from _m5 import object_file
from gem5.components.memory import guard_insertion, guarded_memory
from m5 import objects
from m5.params import AddrRange

import job_support
from script_statistics import ScriptStatistics

EXITED = "exiting with last active thread context"
_LIMIT = "reached CryptoGuard's instruction limit"
#: Parameters that name a file on which a run depends.
_FILES = ("executable", "input", "cmd", "object_file", "bootloader_filename", "image_file")


class Stop(BaseException):
    """Ends the user's script, past any `except Exception` of its own."""


def _all(root: Any, kind: str) -> list[Any]:
    wanted = getattr(objects, kind, ())
    return [each for each in root.descendants() if isinstance(each, wanted)]


class Run:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.result: dict[str, Any] = {"cause": "", "code": 0, "guard": "no guard"}
        self.had_guard = False
        self.cores: list[Any] = []
        self.statistics = ScriptStatistics(job.get("marked", True))

        # Both m5.instantiate and the standard library's Simulator begin with this.
        self._fix, self._simulate = m5._simulate_module._fix_all_objects, m5.simulate
        m5._simulate_module._fix_all_objects, m5.simulate = self.prepare, self.simulate
        guarded_memory.GuardedMemory = self.unguarded

    def unguarded(self, memory: Any, *_: Any, **__: Any) -> Any:
        self.had_guard = True
        return memory

    def stop(self, **result: Any) -> None:
        self.result.update(result)
        raise Stop

    def files(self, root: Any) -> Iterator[Path]:
        home = Path(self.job["script"]).parent
        modules = (getattr(each, "__file__", None) for each in list(sys.modules.values()))
        yield from (Path(each) for each in modules if each and home in Path(each).parents)
        for each in root.descendants():
            for value in (each._values.get(name) for name in _FILES if name in each._params):
                words = value if isinstance(value, list) else [value]
                yield from (
                    Path(word) for word in words if isinstance(word, str) and len(word) < 256
                )

    def facts(self, root: Any, system: Any) -> dict[str, Any]:
        domain, divider = system.clk_domain, 1
        while hasattr(domain, "clk_divider"):
            domain, divider = domain.clk_domain, divider * int(domain.clk_divider)
        clock = domain.clock[0]
        period = divider * clock.value * (1 if clock.ticks else 1e12)
        return {
            "line": int(system.cache_line_size),
            "clock": f"{period:.15g}ps",
            "cores": len(self.cores),
            "memory.channels": len(guard_insertion.channel_ports(system)),
            "spans": guard_insertion.main_spans(system),
            "processes": len(_all(root, "Process")),
            "had_guard": self.had_guard,
            "files": sorted({str(each.absolute()) for each in self.files(root) if each.is_file()}),
        }

    def place_guests(self, root: Any) -> None:
        for process, guest in zip(_all(root, "Process"), self.job["guests"]):  # noqa: B905
            if self.job["replace_guests"]:
                process.executable, process.cmd = guest["program"], guest["arguments"]
                process.env = guest["env"] or process.env
                process.cwd, process.input = guest["directory"], guest["stdin"]
            if self.job["replace_guests"] or process.output in ("cout", "stdout"):
                process.output, process.errout = guest["stdout"], guest["stderr"]

    def complete_linux(self, system: Any) -> None:
        """So that a workload has the system calls that it has on our own platforms."""
        if object_file.create(self.job["guests"][0]["program"]).get_arch() == "riscv64":
            system.workload = objects.RiscvFullerLinux()

    def prepare(self, root: Any) -> None:
        for each in root.descendants():
            each.adoptOrphanParams()
        systems = _all(root, "System")
        self.cores = [each for each in _all(root, "BaseCPU") if not each.switched_out]
        if len(systems) != 1:
            self.stop(error=f"it builds {len(systems)} systems, and a sweep needs one")
        if _all(root, "CryptoGuard"):
            self.stop(
                error="it has a CryptoGuard of its own; leave that out, and the sweep adds one"
            )
        try:
            if self.job.get("probe"):
                self.stop(facts=self.facts(root, systems[0]))
            self.place_guests(root)
            if self.job["replace_guests"]:
                self.complete_linux(systems[0])
            if guard := self.job["guard"]:
                spans = [AddrRange(*span) for span in guard["protected_ranges"]]
                made = guard_insertion.insert_guard(
                    systems[0], **guard | {"protected_ranges": spans}
                )
                self.result["guard"] = made.path()
        except ValueError as error:
            self.stop(error=str(error))
        self._fix(root)

    def simulate(self, *arguments: Any, **keywords: Any) -> Any:
        while self.job["max_instructions"] and self.cores:
            self.cores.pop().scheduleInstStop(0, self.job["max_instructions"] + 1, _LIMIT)
        self.statistics.start()
        event = self._simulate(*arguments, **keywords)
        cause = self.result["cause"] = event.getCause()
        if cause in (EXITED, "m5_fail instruction encountered"):
            self.result["code"] = event.getCode()
        if cause == _LIMIT or cause.startswith("CryptoGuard: "):
            self.stop(over_the_limit=cause == _LIMIT)
        return event

    def run(self) -> dict[str, Any]:
        script = self.job["script"]
        sys.argv = [script, *self.job["arguments"]]
        sys.path[0] = str(Path(script).parent)
        try:
            runpy.run_path(script, run_name="__m5_main__")
        except Stop:
            return self.result
        except SystemExit as ending:
            if ending.code and ending.code != self.result["code"]:
                raise
        except Exception as error:
            # The traceback goes to gem5's log, and its end to the user.
            traceback.print_exc()
            lines = [
                f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == script
            ]
            where = "".join(f"line {line}: " for line in lines[-1:])
            return {"error": f"{where}{type(error).__name__}: {error}"}
        if self.result["cause"]:
            self.result.update(self.statistics.finish(), finished=True)
        return self.result


job_support.end(Run(job_support.begin()).run())
