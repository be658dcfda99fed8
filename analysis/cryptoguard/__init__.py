"""What memory encryption costs. Each command is a function here that returns a pandas frame."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cryptoguard.support.errors import CryptoGuardError, CryptoGuardWarning, InputError, RunError
from cryptoguard.support.version import __version__ as __version__

_MODULES = ("crypto", "datapath", "settings")
#: Of the functions that have no module of their name among the commands.
_HOMES = {
    "intervals": "results.summary",
    "load_results": "results.files",
    **dict.fromkeys(("build_scheme", "check_scheme"), "commands.schemes"),
}

if TYPE_CHECKING:
    from cryptoguard.commands.attack import attack
    from cryptoguard.commands.compare import compare
    from cryptoguard.commands.doctor import doctor
    from cryptoguard.commands.engines import engines
    from cryptoguard.commands.profile import profile
    from cryptoguard.commands.report import report
    from cryptoguard.commands.reproduce import reproduce
    from cryptoguard.commands.run import run
    from cryptoguard.commands.schemes import build_scheme, check_scheme, schemes
    from cryptoguard.commands.study import study
    from cryptoguard.commands.sweep import sweep
    from cryptoguard.commands.trace import trace
    from cryptoguard.results.files import load_results
    from cryptoguard.results.summary import intervals

__all__ = [
    "CryptoGuardError",
    "CryptoGuardWarning",
    "InputError",
    "RunError",
    "attack",
    "build_scheme",
    "check_scheme",
    "compare",
    "doctor",
    "engines",
    "intervals",
    "load_results",
    "profile",
    "report",
    "reproduce",
    "run",
    "schemes",
    "study",
    "sweep",
    "trace",
]


def __getattr__(name: str) -> Any:
    """Imports on first use: gem5's own Python reads our settings, and has no pandas."""
    if name in __all__:
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, f'commands.{name}')}"), name)
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    """What a notebook offers to complete."""
    return sorted([*__all__, *_MODULES, *(name for name in globals() if name.startswith("__"))])
