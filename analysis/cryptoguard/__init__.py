"""What memory encryption costs. Each command is a function here that returns a pandas frame."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cryptoguard.errors import CryptoGuardError, CryptoGuardWarning, InputError, RunError

__version__ = "0.1.0"

# Imported on first use: gem5's own Python reads our settings, and has no pandas.
_HOMES = {
    "attack": "attacks",
    "compare": "comparison",
    "doctor": "diagnosis",
    "engines": "engine_table",
    "load_results": "results.files",
    "report": "reports.sweep_report",
    "reproduce": "reproduction.studies",
    "run": "single_run",
    "sweep": "sweeps.runner",
}

if TYPE_CHECKING:
    from cryptoguard.attacks import attack
    from cryptoguard.comparison import compare
    from cryptoguard.diagnosis import doctor
    from cryptoguard.engine_table import engines
    from cryptoguard.reports.sweep_report import report
    from cryptoguard.reproduction.studies import reproduce
    from cryptoguard.results.files import load_results
    from cryptoguard.single_run import run
    from cryptoguard.sweeps.runner import sweep

__all__ = [
    "CryptoGuardError",
    "CryptoGuardWarning",
    "InputError",
    "RunError",
    "attack",
    "compare",
    "doctor",
    "engines",
    "load_results",
    "report",
    "reproduce",
    "run",
    "sweep",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"cryptoguard.{_HOMES[name]}"), name)
    if name == "crypto":
        return import_module("cryptoguard.crypto")
    raise AttributeError(f"module 'cryptoguard' has no attribute {name!r}")
