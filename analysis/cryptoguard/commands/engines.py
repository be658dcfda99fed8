"""List the engines."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from cryptoguard.reports.engine_table import engine_frame
from cryptoguard.support.files import PathLike


def engines(files: Sequence[PathLike] = ()) -> pd.DataFrame:
    """A row for each preset, and for each engine file."""
    return engine_frame(files)
