"""results.csv, written so that a spreadsheet keeps text as text, and read back."""

from __future__ import annotations

import csv
import io
import math
import re
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.results.first_release import FIRST_COLUMNS
from cryptoguard.results.rows import (
    COLUMNS,
    FORMAT_VERSION,
    kinds_among,
    make_frame,
    settings_among,
)
from cryptoguard.settings.keys import KEYS, parse_value
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import PathLike, about, read_text, write_atomically

RESULTS = "results.csv"
ATTACKS = "attacks.csv"
#: A spreadsheet runs or trims a cell that starts with one of these; the last is our own escape.
_ACTIVE = ("=", "+", "-", "@", "\t", "\r", " ", "'")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_ACTIVE) else cell


def csv_text(frame: pd.DataFrame) -> str:
    safe = frame.astype(object).map(_as_text).rename(columns=_as_text)
    # map() would turn a column of integers with a gap into floats.
    for index, kind in enumerate(frame.dtypes):
        if pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(index, frame.iloc[:, index].array)
    return safe.to_csv(index=False, lineterminator="\n")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    write_atomically(path, csv_text(frame))


def read_csv(path: Path, first_column: str) -> list[dict[str, str]]:
    """Rows of text, from the line that names a column, with whichever delimiter that line has."""
    text = read_text(path)
    header = re.search(rf"""(?im)^(.*[,;\t])?[ "']*{first_column}[ "']*([,;\t].*)?$""", text)
    if not header:
        raise InputError(f"{path} has no column '{first_column}', so it is not a file of ours")
    try:
        delimiter = csv.Sniffer().sniff(header[0], ",;\t").delimiter
        body = io.StringIO(text[header.start() :])
        reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
        heading, *rows = (row for row in reader if "".join(row).strip())
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV: {error}") from None
    names = [name.strip(" '").lower() for name in heading]
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise InputError(f"{path}: row {number} has {len(row)} cells, not {len(names)}")
    return [
        {name: cell.removeprefix("'") for name, cell in zip(names, row, strict=True)}
        for row in rows
    ]


def _number(column: str, cell: str) -> float | int | None:
    if not cell.strip():
        return None
    try:
        value = float(cell)
    except ValueError:
        raise InputError(f"{column} is '{cell}'; write numbers as in 1234.5") from None
    if not math.isfinite(value):
        return None
    if COLUMNS.get(column) == "float64":
        return value
    if not value.is_integer() or abs(value) >= 2**63:
        raise InputError(f"{column} is '{cell}', which is not a whole number")
    return int(value)


def _setting(name: str, cell: str) -> Any:
    if name not in KEYS:
        return cell.strip()
    if name not in FIRST_COLUMNS and not cell.strip():
        # The row is older than the setting, and a default is what the model did before it.
        return KEYS[name].default
    if name == "guard.key" and cell.strip() == "0":
        return "0" * 32  # A spreadsheet took the all-zero key for a number.
    try:
        return parse_value(name, cell)
    except InputError:
        if name == "guard.scheme" and cell.strip():
            return cell.strip()  # Someone's own scheme, which need not be installed to be read.
        raise


def _typed(cells: dict[str, str]) -> dict[str, Any]:
    version = _number("format_version", cells.get("format_version", ""))
    if version is None:
        raise InputError("its format_version is empty; remove any row that is not a result")
    if version != FORMAT_VERSION:
        raise InputError(f"its format is {version}, and this version reads {FORMAT_VERSION}")
    if missing := [column for column in FIRST_COLUMNS if column not in cells]:
        raise InputError(f"it lacks the column {missing[0]}")
    row = {name: _setting(name, cells.get(name, "")) for name in settings_among(cells)}
    for column, kind in kinds_among(cells).items():
        if column not in row:
            cell = cells.get(column, "")
            row[column] = cell if kind == "object" else _number(column, cell)
    row["status"] = row["status"].strip().lower()
    return row


def load_results(path: PathLike) -> pd.DataFrame:
    """The results in a sweep's directory, or in its results.csv."""
    file = Path(path) / RESULTS if Path(path).is_dir() else Path(path)
    rows = []
    for number, cells in enumerate(read_csv(file, "format_version"), 1):
        with about(f"{file}, row {number}"):
            rows.append(_typed(cells))
    if not rows:
        raise InputError(f"{file} has no rows")
    return make_frame(rows)
