"""Measure what AES and GHASH cost in software on the simulated core."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from cryptoguard.backends import choose_backend
from cryptoguard.backends.base import Limits, Machine
from cryptoguard.execution.local import measure_or_raise
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.catalog import bundled
from cryptoguard.settings import resolve
from cryptoguard.settings.engines import find_engine
from cryptoguard.support.files import PathLike

#: Equally long as text, so that both runs have the same stack.
_FEW, _MANY = 1000, 2000


def _cycles(planner: Planner, primitive: str, blocks: int) -> float:
    workload = replace(bundled("cipher_cost"), args=(primitive, str(blocks))).hashed()
    run = planner.run(workload, Machine(resolve().platform, None))
    (result,) = measure_or_raise(planner, [run])
    return result.figures["cycles"]


def measure_software(backend: str | None = None, gem5: PathLike | None = None) -> pd.DataFrame:
    """Cycles for one block on the default platform, beside those in the `software` preset."""
    planner = Planner(choose_backend(backend, gem5), Limits())
    rows = []
    for primitive, key in (("aes", "aes_cycles"), ("ghash", "multiply_cycles")):
        # The difference of two runs leaves out start-up and cold misses.
        extra = _cycles(planner, primitive, _MANY) - _cycles(planner, primitive, _FEW)
        rows.append(
            {
                "primitive": primitive,
                "measured_cycles": round(extra / (_MANY - _FEW)),
                "preset_cycles": round(find_engine("software").timing[key]),
                "key": key,
            }
        )
    return pd.DataFrame(rows)
