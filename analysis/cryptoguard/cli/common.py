"""What the commands share, and can do without pandas."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from cryptoguard.programs.standard_input import INHERITED
from cryptoguard.settings import assignments
from cryptoguard.support.cells import format_value, one_line
from cryptoguard.support.errors import exit_status_of

_MAX_FAILURES = 10


def arguments_in(options: Namespace) -> dict[str, Any]:
    """The keywords for a command's function. Each option has the name of one."""
    given = {name: v for name, v in vars(options).items() if name not in ("command", "json")}
    if "set" in given:
        given["settings"] = assignments(given.pop("set"))
    if "stdin" in given:
        given["stdin"] = options.stdin or INHERITED
    return given


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_fields(fields: dict[str, Any]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        if value is not None:
            print(f"{name:{width}}  {format_value(value)}")


def print_failures(rows: Sequence[Mapping[str, Any]]) -> int:
    """Returns the exit status that these rows call for."""
    failed = [row for row in rows if row["status"] != "ok"]
    for row in failed[:_MAX_FAILURES]:
        message = "\n  ".join(map(one_line, row["message"].splitlines()))
        print(
            f"cryptoguard: {one_line(row['workload'])}: {row['status']}: {message}", file=sys.stderr
        )
    if len(rows) > 1 and failed:
        print(f"cryptoguard: {len(failed)} of {len(rows)} rows failed", file=sys.stderr)
    return exit_status_of(row["status"] for row in rows)
