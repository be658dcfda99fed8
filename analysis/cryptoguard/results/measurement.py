"""What one run measured."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Measurement:
    status: str
    message: str = ""
    exit_status: int = 0
    output: str = ""
    #: The core's counters by their statistic names, and the caches' and the CPU's.
    figures: dict[str, float] = field(default_factory=dict)
    #: Files to keep beside it.
    logs: dict[str, bytes] = field(default_factory=dict)
