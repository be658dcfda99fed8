"""Engine presets, and engines from a user's file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from cryptoguard.settings.declared import PARAMETERS, parser_of
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.files import check_format, is_toml, path_from, read_toml
from cryptoguard.support.names import fields, match
from cryptoguard.support.paths import bundled_presets
from cryptoguard.support.values import choice, count, number, text, texts

Parser = Callable[[Any], Any]
_REQUIRED = ("lanes", "timestamp_cycles", "aes_cycles")
_OPTIONAL = (
    *("aes_interval", "multiply_cycles", "ghash_schedule", "batch_blocks", "drain_cycles"),
    *("shared_core", "pipelined", "issue_cycles", "fixed_key", "xor_cycles"),
)

#: The SimObject's engine parameters, with a default for those that may be left out.
_TIMING: dict[str, tuple[Parser, Any]] = {
    "mode": (choice(*filter(None, PARAMETERS["engine_mode"].choices)), "gcm"),
    **{name: (parser_of(PARAMETERS[name]), None) for name in _REQUIRED},
    **{name: (parser_of(PARAMETERS[name]), PARAMETERS[name].default) for name in _OPTIONAL},
}
#: What else a file may say of an engine. docs/generate.py puts the meanings in the manual.
_FACTS: dict[str, tuple[Parser, str]] = {
    "source": (text, "Where its figures come from"),
    "note": (text, "Any remark"),
    "assumed": (texts, "The keys whose values are assumed"),
    "measured": (texts, "The keys whose values are measured"),
    "clock_mhz": (number, "Its published clock"),
    "technology": (text, "The process or FPGA that it was built in"),
    "area_mm2": (number, "Its published area on a chip"),
    "slices": (count, "Its published area on an FPGA"),
    "power_mw": (number, "Its published power"),
    "cipher_pj": (number, "Its energy for a block of AES or PRINCE, or a round of Ascon"),
    "hash_pj": (number, "Its energy for a product of GHASH"),
    "published_gbps": (number, "Its published rate"),
    "published_tag_gbps": (number, "128 times the clock, as Mozaffari-Kermani gives a rate"),
}


@dataclass(frozen=True)
class Engine:
    name: str
    timing: Mapping[str, Any]
    #: What is published about it, and what is assumed.
    facts: Mapping[str, Any]
    #: Where a user's own was read from.
    file: Path | None = field(default=None, compare=False)
    #: Of a preset that serves several modes: what each changes in its timing.
    modes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def in_mode(self, mode: str) -> Engine:
        return replace(self, timing={**self.timing, "mode": mode, **self.modes[mode]})


def _engine(name: str, table: Mapping[str, Any], bases: Mapping[str, Engine]) -> Engine:
    given = fields(table, ["format", "name", "base", *_TIMING, *_FACTS])
    check_format(given, 1)
    timing = {key: default for key, (_, default) in _TIMING.items()}
    facts: dict[str, Any] = {"source": "the user's own", "assumed": []}
    if "base" in given:
        base = bases[match("engine", text(given["base"]), bases)]
        timing, facts["assumed"] = dict(base.timing), base.facts["assumed"]
    for key, value in given.items():
        with about(key):
            if key in _TIMING:
                timing[key] = _TIMING[key][0](value)
            elif key in _FACTS:
                facts[key] = _FACTS[key][0](value)
    if missing := [key for key, value in timing.items() if value is None]:
        raise InputError(f"an engine needs {', '.join(missing)}, or a base to take them from")
    if facts.get("clock_mhz") == 0:
        raise InputError("clock_mhz must be above zero")
    return Engine(text(given.get("name", name)), timing, facts)


@cache
def preset_engines() -> dict[str, Engine]:
    data = bundled_presets("engines")
    engines: dict[str, Engine] = {}
    for name, table in data["engines"].items():
        source = data["sources"].get(table["source"], table["source"])
        modes = table.pop("modes", {})
        engines[name] = replace(_engine(name, {**table, "source": source}, engines), modes=modes)
    return engines


@cache
def _energies() -> Any:
    return bundled_presets("engines")["energy"]


def picojoules(engine: Engine) -> tuple[float, float] | None:
    """For a step of its cipher and a product of its hash: its own, or those of like hardware."""
    timing = engine.timing

    def like(unit: str, cycles: float) -> float | None:
        return next((pj for most, pj in _energies()[unit] if cycles <= most), None)

    unit = timing["mode"] if timing["mode"] in _energies() else "aes"
    cipher = engine.facts.get("cipher_pj", like(unit, timing["aes_interval"]))
    product = engine.facts.get("hash_pj", like("ghash", timing["multiply_cycles"]))
    return None if cipher is None or product is None else (cipher, product)


def find_engine(name: str) -> Engine:
    """A preset by its name, or a TOML file by its path."""
    if not is_toml(name):
        return preset_engines()[match("engine", name, preset_engines())]
    path = path_from(Path(), name)
    with about(path):
        return replace(_engine(path.stem, read_toml(path), preset_engines()), file=path.absolute())
