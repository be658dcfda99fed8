"""Write into an output folder, and lose nothing that was there."""

from __future__ import annotations

import hashlib
import itertools
import json
import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from cryptoguard.results import timeline
from cryptoguard.results.files import ATTACKS, RESULTS, SIMPOINTS, TIMELINE, csv_text, read_csv
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import sha256, write_atomically

PAGE = "report.html"
EARLIER = "earlier"
_LEDGER = ".cryptoguard-files"
#: Release 0.1 listed a report's tables and figures here, with no hashes.
_OLD_LEDGER = ".report-files"
#: A column by which a file of rows is known as ours, even after a spreadsheet has saved it.
_MARKS = {
    RESULTS: "format_version",
    ATTACKS: "mean_cycles_to_detection",
    SIMPOINTS: "simpoint_weight",
    TIMELINE: timeline.MARK,
}


class Folder:
    """The caller holds the directory's lock."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        #: The hash that we gave each file; or None, if release 0.1 wrote it.
        self._written: dict[str, str | None] = {}
        if (directory / _LEDGER).is_file():
            with suppress(ValueError):
                self._written = json.loads((directory / _LEDGER).read_bytes())
        elif (directory / _OLD_LEDGER).is_file():
            names = (directory / _OLD_LEDGER).read_text().split()
            self._written = dict.fromkeys([PAGE, *names])

    def _is_ours(self, name: str) -> bool:
        if name in _MARKS or name.startswith("studies/"):
            with suppress(InputError):
                read_csv(self.directory / name, _MARKS.get(name, _MARKS[RESULTS]))
                return True
        return name in self._written

    def holds(self, name: str) -> bool:
        return (self.directory / name).is_file() and self._is_ours(name)

    def holds_a_study(self) -> bool:
        """A sweep's page always has this table, and a study's never."""
        return self.holds(PAGE) and "tables/overhead.csv" not in self._written

    def require_free(self, names: Iterable[str]) -> None:
        for name in names:
            if (self.directory / name).exists() and not self._is_ours(name):
                raise InputError(
                    f"{self.directory / name} was not written by CryptoGuard, and would be lost; "
                    "move it, or choose another folder"
                )

    def _set_aside(self, name: str) -> None:
        path = self.directory / name
        stem = "-".join(Path(name).with_suffix("").parts)
        places = (self.directory / EARLIER / f"{stem}-{n}{path.suffix}" for n in itertools.count(1))
        place = next(each for each in places if not each.exists())
        write_atomically(place, path.read_bytes())
        logging.getLogger("cryptoguard").info("the earlier %s is kept as %s", name, place)

    def _is_changed(self, name: str) -> bool:
        path, ours = self.directory / name, self._written.get(name)
        return path.is_file() and ours is not None and sha256(path) != ours

    def _record(self) -> None:
        write_atomically(self.directory / _LEDGER, json.dumps(self._written, indent=1))

    def write_rows(self, name: str, rows: pd.DataFrame | None) -> None:
        """Replace a CSV file, or with no rows remove it. Rows that would go are kept aside."""
        path, text = self.directory / name, "" if rows is None else csv_text(rows)
        if rows is None and not self.holds(name):
            return
        self.require_free([name])
        lines = set(text.encode("utf-8", "replace").splitlines())
        if path.is_file() and not lines.issuperset(path.read_bytes().splitlines()):
            self._set_aside(name)
        if rows is None:
            path.unlink()
        else:
            write_atomically(path, text)

    def write_report(self, files: Mapping[str, bytes]) -> None:
        """Replace the whole report, so that an earlier figure cannot pass for one of this."""
        self.require_free(files)
        for name in filter(self._is_changed, self._written):
            self._set_aside(name)
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        outdated = self._written.keys() - files.keys()
        # Recorded first, so that what a crash leaves behind is still known as ours.
        self._written |= dict.fromkeys(files)
        self._record()
        for name, data in files.items():
            write_atomically(self.directory / name, data)
        for name in outdated:
            if str(Path(name).parent) in ("tables", "figures", "files"):
                (self.directory / name).unlink(missing_ok=True)
        self._written = dict(hashes)
        self._record()
