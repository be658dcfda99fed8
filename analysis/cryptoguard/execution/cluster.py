"""Run batches on Dask workers. Only this module needs the extra `cluster`."""

from __future__ import annotations

import logging
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from cryptoguard.backends.base import Batch
from cryptoguard.execution.threads import Done
from cryptoguard.support import scheme_libraries
from cryptoguard.support.errors import CryptoGuardError, InputError
from cryptoguard.support.other_schemes import call_with_libraries

try:
    import distributed
    from dask_jobqueue import SLURMCluster
except ImportError:
    raise InputError('a cluster needs Dask: pip install ".[cluster]" in the repository') from None

SLURM = "slurm"
_SLURM_DEFAULTS = {"cores": 1, "memory": "2GiB", "walltime": "04:00:00"}
_WALLTIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")


def _seconds(walltime: object) -> int:
    found = _WALLTIME.fullmatch(str(walltime).strip())
    if not found:
        raise InputError(f"walltime: '{walltime}' is not a time of Slurm's, such as 04:00:00")
    days, first, second, third = (int(each or 0) for each in found.groups())
    # Slurm reads one or two numbers as minutes and seconds, unless days come first.
    if found[1] is None and found[4] is None:
        return 60 * first + second
    return 86400 * days + 3600 * first + 60 * second + third


def slurm_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Workers retire before their wall time, so that their runs go to others as no failure."""
    options = {**_SLURM_DEFAULTS, **given}
    options["scheduler_options"] = {"dashboard_address": None, **given.get("scheduler_options", {})}
    words = list(given.get("worker_extra_args", []))
    unlimited = str(options["walltime"]).upper() in ("0", "INFINITE", "UNLIMITED")
    if not unlimited and not any(re.match(r"--lifetime\b(?!-)", str(word)) for word in words):
        seconds = _seconds(options["walltime"])
        margin = min(120, seconds // 8)
        words += ["--lifetime", f"{seconds - 2 * margin}s", "--lifetime-stagger", f"{margin}s"]
    return {**options, "worker_extra_args": words}


@dataclass(frozen=True)
class Cluster:
    #: A scheduler's address, or "slurm".
    scheduler: str
    #: For Slurm: `jobs`, and any argument of dask_jobqueue.SLURMCluster.
    slurm: Mapping[str, Any]

    @contextmanager
    def _client(self) -> Iterator[Any]:
        with ExitStack() as stack:
            try:
                target: Any = self.scheduler
                if self.scheduler.lower() == SLURM:
                    options = slurm_options(self.slurm)
                    jobs = options.pop("jobs", 1)
                    target = stack.enter_context(SLURMCluster(**options))
                    target.adapt(minimum_jobs=1, maximum_jobs=jobs)
                client = stack.enter_context(distributed.Client(target, timeout=15))
            except (OSError, RuntimeError, TypeError, ValueError) as error:
                raise InputError(f"cannot use the scheduler '{self.scheduler}': {error}") from None
            yield client

    def run(self, batches: Sequence[Batch], done: Done) -> None:
        if self.scheduler.lower() == SLURM and not shutil.which("sbatch"):
            raise InputError("--scheduler slurm needs Slurm's sbatch on the PATH")
        with self._client() as client:
            if not client.nthreads():
                logging.getLogger("cryptoguard").info("waiting for a worker")
            handed: list[Batch] = []
            indices: dict[Any, int] = {}
            ended = distributed.as_completed()
            # A task of their own, so that they reach each worker once.
            codes = [each.read_bytes() for each in scheme_libraries.libraries()]
            libraries = client.submit(list, codes, pure=False) if codes else ()

            def submit(more: Sequence[Batch]) -> None:
                for batch in more:
                    future = client.submit(call_with_libraries, libraries, batch.run, pure=False)
                    indices[future] = len(handed)
                    handed.append(batch)
                    ended.add(future)

            submit(batches)
            for future in ended:
                index = indices.pop(future)
                if future.cancelled():
                    raise CryptoGuardError("the scheduler went away; run the same command to go on")
                try:
                    measurements = future.result()
                except Exception as error:  # Whatever a worker raised, or that it kept dying.
                    measurements = handed[index].failed("error", f"the worker failed: {error}")
                submit(done(index, measurements) or ())
                future.release()
