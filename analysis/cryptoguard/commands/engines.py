"""List the engines."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from cryptoguard.reports.engine_table import engine_frame
from cryptoguard.support.files import PathLike


def engines(files: Sequence[PathLike] = ()) -> pd.DataFrame:
    """The latency, throughput, area and power of each engine, as a row for each.

    Args:
        files: Engines of your own, as TOML files, to list with the presets.
    """
    return engine_frame(files)
