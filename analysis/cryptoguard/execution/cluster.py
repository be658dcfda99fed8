"""Run batches on Dask workers. Only this module needs the extra `cluster`."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from cryptoguard.backends.base import Batch
from cryptoguard.execution.local import Done
from cryptoguard.support.errors import CryptoGuardError, InputError

try:
    import distributed
    from dask_jobqueue import SLURMCluster
except ImportError:
    raise InputError('a cluster needs Dask: pip install ".[cluster]" in the repository') from None

SLURM = "slurm"
_SLURM_DEFAULTS = {"cores": 1, "memory": "2GiB", "walltime": "04:00:00"}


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
                    options = {**_SLURM_DEFAULTS, **self.slurm}
                    jobs = options.pop("jobs", 1)
                    wanted = options.get("scheduler_options", {})
                    options["scheduler_options"] = {"dashboard_address": None, **wanted}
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
            indices = {
                client.submit(batch.run, pure=False): index for index, batch in enumerate(batches)
            }
            for future in distributed.as_completed(list(indices)):
                index = indices.pop(future)
                if future.cancelled():
                    raise CryptoGuardError("the scheduler went away; run the same command to go on")
                try:
                    measurements = future.result()
                except Exception as error:  # Whatever a worker raised, or that it kept dying.
                    measurements = batches[index].failed("error", f"the worker failed: {error}")
                done(index, measurements)
                future.release()
