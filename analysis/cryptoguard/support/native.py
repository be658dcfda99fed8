"""The model's rules, from the package's own build of the core or from gem5's."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any

from cryptoguard.support.errors import CryptoGuardError

core: Any
if "_m5" in sys.modules:
    core = getattr(sys.modules["_m5"], "crypto_guard", None)
    if core is None:
        raise CryptoGuardError("this gem5 was built without CryptoGuard in its EXTRAS")
else:
    core = import_module("cryptoguard._core")
