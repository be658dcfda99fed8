"""The two back ends that run a workload."""

from __future__ import annotations

from cryptoguard.backends.base import Backend
from cryptoguard.support.files import PathLike
from cryptoguard.support.names import match


def choose_backend(name: str | None, gem5: PathLike | None = None) -> Backend:
    """With no name, the built-in back end, unless the path of a gem5 is given."""
    if match("back end", name or ("gem5" if gem5 else "builtin"), ("builtin", "gem5")) == "gem5":
        from cryptoguard.backends.gem5 import Gem5

        return Gem5.find(gem5)
    from cryptoguard.backends.builtin.backend import Builtin

    return Builtin()
