"""Check that this installation, and the gem5 that it is pointed at, work."""

from __future__ import annotations

import importlib.util
import os
import platform
from collections.abc import Callable

import pandas as pd

from cryptoguard import crypto
from cryptoguard.backends import choose_backend
from cryptoguard.backends.gem5 import VARIABLE
from cryptoguard.commands.run import run
from cryptoguard.studies.tools import TOOLS
from cryptoguard.support.errors import CryptoGuardError
from cryptoguard.support.files import PathLike
from cryptoguard.support.native import core
from cryptoguard.support.version import signature

#: The tag of test case 2 in the GCM specification: one block, and all zeros.
_KNOWN_TAG = "ab6e47d42cec13bdf53a67b21257bddf"


def _core() -> str:
    if crypto.gcm_encrypt(bytes(16), bytes(12), bytes(16))[1].hex() != _KNOWN_TAG:
        raise CryptoGuardError("AES-GCM gives a wrong tag")
    path = "AES-NI and PCLMUL" if core.uses_aes_ni() else "the portable path"
    return f"{signature()} on Python {platform.python_version()}, using {path}"


def _backend(name: str, gem5: PathLike | None) -> str:
    host = choose_backend(name, gem5)
    if name == "gem5" and "Riscv" not in host.isas:
        return f"{host.description()}, without RISC-V, which the bundled kernels need"
    (row,) = run("basicmath", backend=name, gem5=gem5, timeout=300).itertuples()
    if row.status != "ok":
        raise CryptoGuardError(f"a bundled kernel failed: {row.message}")
    return host.description()


def _check(name: str, test: Callable[[], str]) -> tuple[str, str, str]:
    try:
        return name, "ok", test()
    except (CryptoGuardError, ImportError, OSError) as error:
        return name, "failed", str(error)


def doctor(gem5: PathLike | None = None) -> pd.DataFrame:
    """Check the installation, and return a row for each check.

    Its `status` is ok, failed, or absent for what is optional.

    Args:
        gem5: A gem5 binary to check too; by default, `$CRYPTOGUARD_GEM5`.
    """
    rows = [_check("core", _core), _check("builtin", lambda: _backend("builtin", None))]
    if gem5 or os.environ.get(VARIABLE):
        rows.append(_check("gem5", lambda: _backend("gem5", gem5)))
    else:
        rows.append(("gem5", "absent", f"optional: give --gem5 PATH or set {VARIABLE}"))
    if importlib.util.find_spec("dask_jobqueue"):
        rows.append(("cluster", "ok", "Dask is installed"))
    else:
        rows.append(("cluster", "absent", "optional: install the extra 'cluster'"))
    for tool in TOOLS:
        version = tool.version()
        rows.append((tool.name, "ok", version) if version else (tool.name, "absent", tool.advice))
    return pd.DataFrame(rows, columns=["check", "status", "detail"])
