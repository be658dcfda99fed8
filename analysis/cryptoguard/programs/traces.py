"""What kind of trace a file is, and its bytes. docs/traces.md has the formats."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptoguard.support import values
from cryptoguard.support.errors import InputError, RunError, about
from cryptoguard.support.files import as_text, unpacked

OWN, CHAMPSIM, CLOUDSUITE = "cryptoguard", "champsim", "cloudsuite"
#: The bytes in a record of each format that is not text.
RECORD_BYTES = {CHAMPSIM: 64, CLOUDSUITE: 96}
OWN_VERSION = 2
#: The clock of each DRAM's commands: tCK of the class in gem5 that it follows.
DRAM_CLOCKS = {
    "ddr3": "800MHz",
    "ddr4": "1.2GHz",
    "ddr5": "3.2GHz",
    "ddr5-4800": "2.4GHz",
    "lpddr5": "800MHz",
    "hbm2": "1GHz",
}
#: What a trace's addresses may be taken as, and what then becomes of them.
_ADDRESSES = {
    "physical": "its addresses are physical, and wrap at the end of memory",
    "virtual": "its pages get random frames",
    "packed": "its pages are packed into the first frames",
}
_PIECE = 1 << 18

#: What a user may say of a trace: as options, as arguments, and in manifests and experiments.
_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "trace_format": values.word,
    "trace_unit": values.bounded(values.size, 1, 4096),
    "trace_caches": values.boolean,
    "trace_clock": values.clock,
    "trace_addresses": values.choice(*_ADDRESSES),
}
OPTIONS = tuple(_OPTIONS)


def keywords(given: dict[str, Any]) -> dict[str, Any]:
    """A command's further keywords. A wrong one fails as for any function, and is not ignored."""
    if stray := [name for name in given if name not in OPTIONS]:
        raise TypeError(f"unexpected keyword argument '{stray[0]}'")
    return given


def options_among(given: Mapping[str, Any]) -> dict[str, Any]:
    found = {}
    for name, parse in _OPTIONS.items():
        if given.get(name) is not None:
            with about(name):
                found[name] = parse(given[name])
    return found


@dataclass(frozen=True)
class TraceKind:
    format: str
    #: For a trace of what passed the last cache, the bytes of a line. Otherwise zero.
    line: int = 0
    #: The bytes in one unit of its addresses.
    unit: int = 1
    #: What its times count the cycles of: a frequency, or as in TextFormat. Empty if it has none.
    clock: str = ""
    #: The settings of the caches that it was recorded behind, if it says.
    caches: Mapping[str, int] = field(default_factory=dict, hash=False)
    #: One of _ADDRESSES.
    addresses: str = "virtual"

    def check(self, settings: Any) -> None:
        """Raise InputError if no back end can play it at these settings."""
        if self.line and self.line != settings["line"]:
            raise InputError(
                f"it holds misses of {self.line}-byte lines, so it needs line={self.line}"
            )
        if self.format == OWN and self.addresses == "physical" and settings["layout"]:
            raise InputError("its addresses are physical; give the layout to `cryptoguard trace`")
        self._clock_at(settings)

    def _clock_at(self, settings: Any) -> str:
        if self.clock == "player":
            raise InputError(
                "its times count the cycles of DRAMSys's player; give that clock, which is clkMhz "
                "in its configuration, with --trace-clock"
            )
        if self.clock == "memory" and settings["memory"] not in DRAM_CLOCKS:
            raise InputError(
                f"its times count the cycles of a DRAM, and memory={settings['memory']} is none; "
                "set a DRAM, such as memory=ddr4, or give its clock with --trace-clock"
            )
        known = {"core": settings["clock"], "memory": DRAM_CLOCKS.get(settings["memory"])}
        return str(known.get(self.clock, self.clock))

    def time_scale(self, settings: Any) -> float:
        """The core's cycles in one unit of its times; zero, if it has none."""
        if not self.clock:
            return 0
        rate = 10**12 if self.clock == "gem5" else values.hertz(self._clock_at(settings))
        return float(values.hertz(settings["clock"]) / rate)

    def _pace(self, settings: Any, backend: str) -> str:
        if settings["cpu"] == "o3":
            pace = f"up to {settings['cpu.width']} instruction(s) take a cycle"
            if self.format in RECORD_BYTES and backend == "builtin":
                return f"{pace}, as its registers and branch outcomes allow"
            if self.format in (*RECORD_BYTES, OWN):
                return f"{pace}, and a miss waits for the one that its address comes from"
            if not self.line:
                return f"{pace}, and with no registers or branches all accesses are independent"
            return pace
        if self.format == OWN:
            return "its cycles between misses are those of the in-order core that it was made on"
        if self.line:
            return "an instruction takes a cycle, a read two more and a write one"
        if overlaps(settings) and backend == "builtin":
            return "an instruction takes a cycle"
        return "an instruction takes a cycle, a load or store one more, and a miss its usual"

    def model(self, settings: Any, backend: str = "builtin") -> str:
        """How its cycles come about, for results."""
        parts = ["a trace has no real data, so filler is encrypted", self._pace(settings, backend)]
        if self.unit != 1:
            parts.append(f"its addresses count units of {self.unit} bytes")
        if self.format != OWN or self.addresses != "physical":
            parts.append(_ADDRESSES[self.addresses])
        if self.clock:
            named = {"gem5": "gem5's ticks", "core": "the core's cycles"}
            unit = named.get(self.clock) or f"cycles of {self._clock_at(settings)}"
            parts.append(f"the gaps between its times, in {unit}, are added as work")
        waits = "the core waits for each read"
        if overlaps(settings):
            waits = f"up to {settings['mshrs']} read(s) are in flight in a window of instructions"
        return "; ".join([*parts, waits + ", and no cache is in its way" * bool(self.line)])


def overlaps(settings: Any) -> bool:
    """Whether the core that plays a trace goes on past a miss."""
    return bool(settings["cpu"] == "o3" or settings["mshrs"] > 1)


def start_of(path: Path, size: int) -> bytes:
    """As much of it as can be read. Damage further on is reported with its place."""
    start = bytearray()
    try:
        with unpacked(path) as stream:
            while len(start) < size and (piece := stream.read(1024)):
                start += piece
    except Exception as error:  # Each decompressor has errors of its own.
        if not start:
            raise InputError(f"its compressed data is damaged from the start: {error}") from None
    return bytes(start)


class Pieces:
    """Called, it gives the next piece: empty at the end, and None if that is damaged."""

    def __init__(
        self, path: Path, kind: TraceKind, files: ExitStack, should_stop: Callable[[], bool]
    ) -> None:
        self._path, self._files, self._should_stop = path, files, should_stop
        self._text_start = None if kind.format in RECORD_BYTES else start_of(path, 4)
        self.rewind()

    def rewind(self) -> None:
        self._files.close()
        stream = self._files.enter_context(unpacked(self._path))
        self._source = stream if self._text_start is None else as_text(stream, self._text_start)

    def __call__(self) -> bytes | str | None:
        # The simulator asks only between records, and comments may go on for ever.
        if self._should_stop():
            raise RunError("stopped", "the run was stopped")
        try:
            piece: bytes | str = self._source.read(_PIECE)
        except Exception:  # As above.
            return None
        return piece

    def false_starts(self) -> int:
        """How often a recording starts to count, and starts again before a region has ended."""
        begins, text, ended = 0, "", ""
        while not ended and isinstance(piece := self(), str) and piece:
            text, ended, _ = (text[-2:] + piece).partition("\nE ")
            begins += text.count("\nB ")
        self.rewind()
        return max(0, begins - 1)


@contextmanager
def pieces(path: Path, kind: TraceKind, should_stop: Callable[[], bool] = bool) -> Iterator[Pieces]:
    with ExitStack() as files:
        yield Pieces(path, kind, files, should_stop)
