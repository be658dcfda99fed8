"""Keep the import paths of release 0.1 working."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

_PACKAGE = "cryptoguard."

#: Each released module that is gone, and where its names are. A package takes its modules along.
MOVED: dict[str, tuple[str, ...]] = {
    "attacks": ("commands.attack", "execution.campaigns"),
    "backends.gem5_outcome": ("backends.gem5.outcome",),
    "comparison": ("commands.compare",),
    "crypto": ("hardware.crypto",),
    "datapath": ("hardware.datapath",),
    "diagnosis": ("commands.doctor",),
    "engine_model": ("backends.engine_model",),
    "engine_table": ("commands.engines", "reports.engine_table"),
    "errors": ("support.errors",),
    "files": ("support.files",),
    "gem5_stats": ("backends.gem5.stats",),
    "native": ("support.native",),
    "paths": ("support.paths",),
    "reports.sweep_report": ("commands.report", "reports.sweep_page"),
    "reproduction": ("studies.zhang2021",),
    "reproduction.studies": ("commands.reproduce",),
    "settings.engines": ("hardware.engines",),
    "settings.values": ("support.values",),
    "single_run": ("commands.run",),
    "software_cost": ("execution.software_cost",),
    "sweeps": ("execution",),
    "sweeps.runner": ("commands.sweep", "execution.points"),
}


def _homes(name: str) -> list[str]:
    """Where a released module is now. Nowhere, if it has not moved."""
    if not name.startswith(_PACKAGE):
        return []
    inner = name.removeprefix(_PACKAGE)
    if inner in MOVED:
        return [_PACKAGE + home for home in MOVED[inner]]
    package, _, module = inner.rpartition(".")
    homes = [f"{_PACKAGE}{home}.{module}" for home in MOVED.get(package, ())]
    return [home for home in homes if find_spec(home)]


class _Importer(Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if _homes(name) else None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__
        first, *others = map(import_module, _homes(old))
        if not others and not hasattr(first, "__path__"):
            sys.modules[old] = first
            return
        # A split module gathers its parts. A package keeps its old name, to find its modules by.
        own = {name: getattr(module, name) for name in ("__name__", "__spec__", "__loader__")}
        for home in (*others, first):
            vars(module).update(vars(home), **own)
        # Importing one of these afresh would overwrite a function of its name, as datapath.squarer.
        for name, loaded in list(sys.modules.items()):
            if name.startswith(f"{first.__name__}."):
                sys.modules[old + name.removeprefix(first.__name__)] = loaded


def install() -> None:
    # First, or Python would find the files of a moved package and run them a second time.
    sys.meta_path.insert(0, _Importer())


def submodule(package: str, name: str) -> ModuleType:
    """A moved module as an attribute of its old package, for that package's __getattr__."""
    if not _homes(f"{package}.{name}"):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return import_module(f"{package}.{name}")
