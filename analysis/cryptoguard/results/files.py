"""results.csv, written so that a spreadsheet keeps text as text, and read back."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from cryptoguard.results.columns import COLUMNS, FORMAT_VERSION, kinds_among, settings_among
from cryptoguard.results.first_release import FIRST_COLUMNS
from cryptoguard.results.rows import make_frame
from cryptoguard.results.timing import timing_of
from cryptoguard.settings import declared
from cryptoguard.settings.definitions import KEYS, SERIAL_MEMORIES
from cryptoguard.settings.keys import parse_value, part_of
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.files import PathLike, read_text

RESULTS = "results.csv"
ATTACKS = "attacks.csv"
SIMPOINTS = "simpoints.csv"
TIMELINE = "timeline.csv"
_MEASURED = ("baseline_cycles", "protected_cycles")
#: A user's script may have any number of these.
_OF_A_BOARD = ("cores", "memory.channels")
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
    if part_of(name):
        return parse_value(name, cell) if cell.strip() else None
    if name not in KEYS:
        return cell.strip()
    if name not in FIRST_COLUMNS and not cell.strip():
        # The row is older than the setting.
        declaration = declared.SETTINGS.get(name)
        default = (
            declaration.default
            if declaration and declaration.follows_scheme
            else KEYS[name].default
        )
        return KEYS[name].formerly or default
    if name == "guard.key" and cell.strip() == "0":
        return "0" * 32  # A spreadsheet took the all-zero key for a number.
    try:
        return parse_value(name, cell)
    except InputError:
        if name == "guard.scheme" and cell.strip():
            return cell.strip()  # Someone's own scheme, which need not be installed to be read.
        raise


@cache
def _ignored_before(scheme: str) -> dict[str, Any]:
    """What a scheme really had, in rows from before these settings reached it."""
    name = declared.scheme_behind(scheme)
    if name == "tree":
        return {"guard.tag_cache.size": 0}
    if name not in declared.SCHEMES:
        return {}
    own = declared.own_settings(name)
    chosen = declared.SCHEMES[name]["own"]
    keys = {"mac_bytes": "guard.mac_bytes", "cache_macs": "guard.cache.macs"}
    return {key: own[key] for parameter, key in keys.items() if parameter in chosen}


class _Reader:
    """Types the rows of one file. Most cells of a column are alike, so each is parsed once."""

    def __init__(self, columns: Collection[str]) -> None:
        self._missing = [column for column in FIRST_COLUMNS if column not in columns]
        self._settings = settings_among(columns)
        kinds = kinds_among(columns)
        self._texts = [c for c in kinds if kinds[c] == "object" and c not in self._settings]
        self._numbers = [column for column in kinds if kinds[column] != "object"]
        self._setting, self._number = cache(_setting), cache(_number)

    def row(self, cells: dict[str, str]) -> dict[str, Any]:
        version = self._number("format_version", cells.get("format_version", ""))
        if version is None:
            raise InputError("its format_version is empty; remove any row that is not a result")
        if version != FORMAT_VERSION:
            raise InputError(f"its format is {version}, and this version reads {FORMAT_VERSION}")
        if self._missing:
            raise InputError(f"it lacks the column {self._missing[0]}")
        row: dict[str, Any] = {column: cells.get(column, "") for column in self._texts}
        row |= {column: self._number(column, cells.get(column, "")) for column in self._numbers}
        for name in self._settings:
            cell = cells.get(name, "")
            # Little is known of the platform that a user's script builds.
            unknown = row["config"].strip() and not cell.strip()
            if row["config"].strip() and name in _OF_A_BOARD:
                row[name] = self._number(name, cell)
            else:
                row[name] = None if unknown else self._setting(name, cell)
        # Two signs of age, since someone may have deleted a column that never varies.
        if not cells.get("guard.cache.write", "").strip() and row["metadata_reads"] is None:
            row |= _ignored_before(str(row["guard.scheme"]))
        # A row that is older than these had its memory's own.
        for name, value in SERIAL_MEMORIES.get(row["memory"], {}).items():
            row[name] = value if row[name] is None else row[name]
        row["timing"] = row["timing"].strip().lower() or timing_of(
            row["backend"].strip().lower(), row, bool(row["trace_format"].strip())
        )
        row["status"] = row["status"].strip().lower()
        for column in ("workload", "status", *(_MEASURED if row["status"] == "ok" else ())):
            if row[column] in (None, ""):
                raise InputError(f"its {column} is empty")
        return row


def load_results(path: PathLike) -> pd.DataFrame:
    """Read stored results, of this version or an earlier one.

    Args:
        path: A sweep's directory, or its `results.csv`.
    """
    file = Path(path) / RESULTS if Path(path).is_dir() else Path(path)
    lines = read_csv(file, "format_version")
    if not lines:
        raise InputError(f"{file} has no rows")
    reader, rows = _Reader(lines[0]), []
    for number, cells in enumerate(lines, 1):
        with about(f"{file}, row {number}"):
            rows.append(reader.row(cells))
    return make_frame(rows)
