"""A picture of off-chip memory, with the guard and without."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import numpy.typing as npt
from matplotlib.figure import Figure

from cryptoguard.reports.drawing.plot import COLUMN, Plot
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import read_text

_ROW_BYTES = 256
_TITLES = {"none": "No encryption", "gcm": "AES-GCM"}


def _written_bytes(dump: Path) -> npt.NDArray[np.uint8]:
    try:
        groups = [
            bytes.fromhex(json.loads(line)["ciphertext"]) for line in read_text(dump).splitlines()
        ]
    except (KeyError, json.JSONDecodeError):
        raise InputError(f"{dump} is damaged") from None
    return np.frombuffer(b"".join(groups), dtype=np.uint8)


def entropy_bits(data: npt.NDArray[np.uint8]) -> float:
    shares = np.unique(data, return_counts=True)[1] / len(data)
    return float(-(shares * np.log2(shares)).sum())


def bus_picture(workload: str, dumps: Mapping[str, Path]) -> Plot:
    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(dumps), sharey=True)
        for axes, (scheme, dump) in zip(panels, dumps.items(), strict=True):
            data = _written_bytes(dump)
            rows = data[: len(data) // _ROW_BYTES * _ROW_BYTES].reshape(-1, _ROW_BYTES)
            image = axes.imshow(
                rows,
                cmap="cividis",
                vmin=0,
                vmax=255,
                aspect="auto",
                interpolation="nearest",
                extent=(0, _ROW_BYTES, rows.size / 1024, 0),
            )
            axes.grid(False)
            title = f"{_TITLES[scheme]}:\n{entropy_bits(data):.2f} bits of\nentropy a byte"
            axes.set_title(title, fontsize=7)
            axes.set_xlabel("Offset (bytes)")
        panels[0].set_ylabel("Written memory (KiB)")
        figure.colorbar(image, ax=panels, label="Byte value")

    caption = f"Each group that the {workload} kernel sent to memory, as it lies there at the end."
    return Plot("bus", caption, draw, (COLUMN, 2.2))
