"""What goes wrong, and the exit status that each kind gets."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

VIOLATION = "integrity-violation"
DEADLOCK = "deadlock"


class CryptoGuardError(Exception):
    exit_status = 1


class InputError(CryptoGuardError, ValueError):
    """Bad usage or input. Nothing was run."""

    exit_status = 2


class RunError(CryptoGuardError):
    """A run failed where there is no row to say so in."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message
        self.exit_status = exit_status_of([status])

    def __str__(self) -> str:
        return self.message


class CryptoGuardWarning(UserWarning):
    pass


def warn(message: str) -> None:
    warnings.warn(message, CryptoGuardWarning, stacklevel=2)


def exit_status_of(statuses: Iterable[str]) -> int:
    seen = set(statuses)
    return 3 if VIOLATION in seen else int(bool(seen - {"ok"}))


def unknown(kind: str, given: object, known: Iterable[str], *, lists: bool = True) -> InputError:
    """An error that offers the nearest right name; or else all of them, if it `lists`."""
    names, word = list(known), str(given).lower()
    nearest = [name for name in names if name.endswith(f".{word}")]
    nearest = nearest or difflib.get_close_matches(word, names, n=1, cutoff=0.6)
    every = f"; choose from {', '.join(names)}" if lists else ""
    advice = f"; did you mean '{nearest[0]}'?" if nearest else every
    return InputError(f"unknown {kind} '{given}'{advice}")


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Say which file or key an input error is about."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(subject)):
            raise
        raise InputError(f"{subject}: {error}") from None
