"""Count the engine's cycles, and set the formula's beside them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from cryptoguard.backends.engine_model import message_cycles
from cryptoguard.settings.engines import find_engine
from cryptoguard.studies.rtl.simulation import SLOT, Job, Simulator

LOOK_UP: int = find_engine("zhang-4p").timing["timestamp_cycles"]
LINE_BLOCKS = 4
BLOCKS = (1, 2, LINE_BLOCKS, 8, 16, 32, 64)
#: Enough to fill the deepest pipeline.
_BURST = 16


def formula(blocks: int, lanes: int) -> int:
    """Zhang's, less the look-up of the timestamp, which happens before the engine."""
    return message_cycles("zhang-4p", blocks, lanes).latency - LOOK_UP


def measure_cycles(simulator: Simulator, sizes: Sequence[int] = BLOCKS) -> list[dict[str, Any]]:
    """From the cycle in which a job is offered to the first in which its tag can be read."""
    design, rows = simulator.design, []
    for blocks in sizes:
        job = Job(bytes(16), bytes(12), bytes(SLOT * blocks))
        (alone,) = simulator.run([job], "alone")
        *_, before, last = simulator.run([job] * _BURST)
        rows.append(
            {
                "q": design.lanes,
                "cores": design.cores,
                "blocks": blocks,
                "formula": formula(blocks, design.lanes),
                "measured": alone.done - alone.offered,
                "from the data": alone.done - alone.first_data,
                "interval": last.done - before.done,
            }
        )
    return rows
