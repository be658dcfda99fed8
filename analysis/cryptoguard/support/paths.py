"""Where the package's data lies, installed or in a checkout."""

from __future__ import annotations

import sys
import tomllib
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = PACKAGE if (PACKAGE / "configs").is_dir() else PACKAGE.parents[1]

CONFIGS = _ROOT / "configs"
WORKLOADS = _ROOT / "workloads"


def built(name: str) -> Path:
    """An editable install has its sources in the checkout, and what it built elsewhere."""
    places = [Path(each) / name for each in sys.modules["cryptoguard"].__path__]
    return next((each for each in places if each.is_dir()), places[0])


def compiled_kernels() -> Path:
    return built("workloads/compiled")


def bundled_presets(kind: str) -> dict[str, Any]:
    return tomllib.loads((CONFIGS / f"{kind}.toml").read_text("utf-8"))
