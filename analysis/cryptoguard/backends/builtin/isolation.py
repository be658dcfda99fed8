"""Run a batch in a process of its own: one that forks, or whose user's scheme may crash or hang."""

from __future__ import annotations

import pickle
import select
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cryptoguard.backends import processes
from cryptoguard.backends.base import Batch, Machine
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings.guard import each_guard
from cryptoguard.support import scheme_libraries
from cryptoguard.support.listening import listener
from cryptoguard.support.scratch import scratch_folder

#: A simulation asks many times a second whether to stop. After so much CPU time, it is stuck.
STUCK_SECONDS = 20
#: How long a batch that is past its timeout has to say so itself.
_GRACE_SECONDS = 3
#: The file, beside its job, in which a batch says how far it has come.
_DONE = "done"


def _death(status: int, log: Path) -> str:
    if status == -signal.SIGPROF:
        return f"made no progress in {STUCK_SECONDS} s"
    said = processes.tail(log, 4096).decode("utf-8", "replace").strip().splitlines()[-1:]
    cause = [signal.strsignal(-status) or ""] if status < 0 else []
    return "crashed: " + ": ".join([*cause, *said])


def _attempt(batch: Batch, is_cancelled: Callable[[], bool]) -> list[Measurement] | str:
    """Its measurements, or what went wrong."""
    timeout = batch.limits.timeout
    is_late = processes.deadline_in(timeout + _GRACE_SECONDS if timeout else float("inf"))
    with scratch_folder() as scratch:
        job, log = scratch / "job", scratch / "log"
        job.write_bytes(pickle.dumps(batch))

        def should_stop() -> bool:
            with suppress(OSError, ValueError):
                listener.get()(float(job.with_name(_DONE).read_text()))
            return is_cancelled() or is_late()

        with (
            log.open("wb") as errors,
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, job],
                stdin=subprocess.PIPE,
                stderr=errors,
                # So that the directories of its guests go when this one does.
                env={**scheme_libraries.environment(), "TMPDIR": str(scratch)},
                start_new_session=True,
            ) as process,
        ):
            ended = processes.ended(process, should_stop)
        if not ended and is_cancelled():
            return batch.failed("stopped", "the run was stopped")
        if not ended:
            return f"was still running after {timeout:g} s"
        if process.returncode:
            return _death(process.returncode, log)
        results: list[Measurement] = pickle.loads(job.read_bytes())
        return results


def suspect_of(machine: Machine) -> str:
    """The name of its scheme, if that is a user's. Otherwise it is empty."""
    names = (str(guard["scheme"]) for guard in each_guard(machine.guard))
    return next((name for name in names if name in scheme_libraries.own_schemes()), "")


def _blamed(machine: Machine, result: Measurement) -> Measurement:
    if result.status != "error" or not (scheme := suspect_of(machine)):
        return result
    return replace(result, message=f"under the scheme {scheme}: {result.message}")


def run_apart(batch: Batch, is_cancelled: Callable[[], bool]) -> list[Measurement]:
    """If the process is lost, each suspect is tried alone, so that only those at fault fail."""
    outcome = _attempt(batch, is_cancelled)
    if not isinstance(outcome, str):
        return list(map(_blamed, batch.machines, outcome))
    others = replace(batch, machines=[each for each in batch.machines if not suspect_of(each)])
    if len(others.machines) == len(batch.machines):
        return batch.failed("error", f"the simulator {outcome}")
    innocent = iter(batch.backend.host(others, is_cancelled) if others.machines else ())

    def result_of(machine: Machine) -> Measurement:
        if not (scheme := suspect_of(machine)):
            return next(innocent)
        if len(batch.machines) > len(others.machines) + 1:
            return run_apart(replace(batch, machines=[machine]), is_cancelled)[0]
        return Measurement("scheme-failed", f"the scheme {scheme} {outcome}")

    return list(map(result_of, batch.machines))


def _serve(job: Path) -> None:
    def is_orphan() -> bool:
        # The signal ends the process, even while native code holds it.
        signal.setitimer(signal.ITIMER_PROF, STUCK_SECONDS)
        # The caller writes nothing, so its pipe is readable once it has gone.
        return bool(select.select([sys.stdin], [], [], 0)[0])

    listener.set(lambda runs: job.with_name(_DONE).write_text(str(runs)))
    batch: Batch = pickle.loads(job.read_bytes())
    job.write_bytes(pickle.dumps(batch.run_here(is_orphan)))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
