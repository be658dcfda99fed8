"""How a batch that is still running says how far it has come."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

#: It is told, in the batch's own thread, how many runs' worth of work that batch has done.
listener: ContextVar[Callable[[float], object]] = ContextVar("listener", default=float)
