"""The engine's sources, and the parameters that make one design of them."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
CORES = ("pipelined", "looped")


class Design(NamedTuple):
    lanes: int
    cores: str = "pipelined"
    #: Steps of Karatsuba in each multiplier. With none, it is the plain one.
    karatsuba: int = 2

    @property
    def name(self) -> str:
        return f"q = {self.lanes}, {self.cores}, {multiplier_name(self.karatsuba)}"

    def parameters(self) -> dict[str, int]:
        pipelined = int(self.cores == "pipelined")
        return {"LANES": self.lanes, "PIPELINED": pipelined, "KARATSUBA": self.karatsuba}


def multiplier_name(karatsuba: int) -> str:
    return f"KO{karatsuba}" if karatsuba else "plain"


def copy_sources(folder: Path) -> list[str]:
    """Their names there. Neither tool copes with every path that a package may lie at."""
    sources = sorted((HERE / "hdl").glob("*.sv"))
    return [Path(shutil.copy(each, folder)).name for each in sources]
