"""Read the TOML manifest that describes a workload."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from cryptoguard.programs import simpoints, traces
from cryptoguard.programs.simpoints import simpoints_among
from cryptoguard.programs.workload import Workload, stays_inside
from cryptoguard.support.errors import InputError, about
from cryptoguard.support.files import check_format, path_from, read_toml
from cryptoguard.support.names import fields
from cryptoguard.support.values import boolean, bounded, count, text, texts

_KEYS = (
    "format",
    "name",
    "description",
    "compiler",
    "program",
    "command",
    "args",
    "env",
    "inputs",
    "outputs",
    "stdin",
    "expected_exit",
    "ignore_lines",
    "threaded",
    "mix",
    *traces.OPTIONS,
    *simpoints.OPTIONS,
)
_OF_A_MIX = ("format", "name", "description", "mix")


def _words(value: object, key: str) -> list[str]:
    try:
        return shlex.split(value) if isinstance(value, str) else texts(value)
    except ValueError as error:
        raise InputError(f"{key}: {error}") from None


def _environment(value: object) -> tuple[str, ...]:
    """From a table, or from words as a shell has them."""
    if isinstance(value, dict):
        if any(isinstance(each, (dict, list)) for each in value.values()):
            raise InputError("env: each value must be one text or one number")
        spelled = {True: "true", False: "false"}
        value = [f"{k}={spelled[v] if isinstance(v, bool) else v}" for k, v in value.items()]
    entries = _words(value, "env")
    if wrong := [each for each in entries if not re.fullmatch(r"[^=\s\0]+=[^\0]*", each)]:
        raise InputError(f"env: {wrong[0]!r} is not NAME=VALUE")
    return tuple({each.partition("=")[0]: each for each in entries}.values())


def read_manifest(
    path: Path,
    root: Path | None = None,
    find_mix: Callable[[Sequence[str], Path], Workload] | None = None,
) -> Workload:
    """Its paths start from the root, or from the manifest's own directory.

    `find_mix` is given the names in its `mix`, and that directory.
    """
    base = (root or path.parent).absolute()
    with about(path):
        table = fields(read_toml(path), _KEYS)
        check_format(table, 1)
        name = text(table.get("name", "")).strip() or path.stem
        if "mix" in table:
            if stray := [key for key in table if key not in _OF_A_MIX]:
                raise InputError(f"'{stray[0]}' belongs in the manifest of a part, not of the mix")
            if not find_mix:
                raise InputError("it is a mix, which cannot be a part of another")
            return replace(find_mix(texts(table["mix"]), base), name=name)
        if "program" not in table:
            raise InputError("a manifest needs 'program', or 'mix'")
        workload = Workload(
            name=name,
            program=path_from(base, text(table["program"])),
            args=tuple(_words(table.get("args", []), "args")),
            outputs=tuple(texts(table.get("outputs", []))),
            stdin=path_from(base, text(table["stdin"])) if table.get("stdin") else None,
            expected_exit=bounded(count, 0, 255)(table.get("expected_exit", 0)),
            ignore_lines=tuple(texts(table.get("ignore_lines", []))),
            compiler=text(table.get("compiler", "")),
            command=text(table.get("command", "")),
            threaded=boolean(table["threaded"]) if "threaded" in table else None,
            env=_environment(table.get("env", {})),
            trace_options=traces.options_among(table),
            simpoints=simpoints_among(table, base),
        )
        for pattern in workload.ignore_lines:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise InputError(f"ignore_lines: '{pattern}' is no pattern: {error}") from None
        if outside := [name for name in workload.outputs if not stays_inside(name)]:
            raise InputError(f"the output '{outside[0]}' is outside the run directory")
        for name in workload.outputs:
            workload = workload.with_folder(Path(name).parent)
        return _with_inputs(workload, base, texts(table.get("inputs", [])))


def _with_inputs(workload: Workload, base: Path, inputs: list[str]) -> Workload:
    for given in inputs:
        source = path_from(base, given)
        if source.is_dir():
            workload = workload.with_tree(source, Path(source.resolve().name))
        else:
            workload = workload.with_input(source, source.name)
        # An argument may name an input as the manifest does.
        args = tuple(source.name if each == given else each for each in workload.args)
        workload = replace(workload, args=args)
    return workload
