"""What is protected, and on a chip by which guard."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cryptoguard.settings.chip import Part, Span, parts, span_of
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, unknown


def _within(span: Span, memories: list[Part]) -> list[Span]:
    """A range may run on from one protected memory into the next."""
    pieces, (at, end) = [], span
    while at < end:
        holder = next((each for each in memories if at in range(*span_of(each))), None)
        if not holder or not holder["protected"]:
            where = "no memory"
            if holder:
                why = "is on chip" if holder["on_chip"] else "has protected=false"
                where = f"{holder['name']}, which {why}"
            raise InputError(f"guard.ranges has {at:#x}, and that lies in {where}")
        pieces.append((at, at := min(end, span_of(holder)[1])))
    return pieces or [span]


def protected_spans(s: Mapping[str, Any]) -> list[Span] | None:
    """What `guard.ranges` means, in whole settings or a row. None is all of the one memory."""
    memories = {each["name"]: each for each in parts(s, "memories")}
    if s["guard.ranges"] in ("all", ""):
        if memories and not any(each["protected"] for each in memories.values()):
            raise InputError("no memory is protected; at least one must be, off chip")
        return sorted(span_of(each) for each in memories.values() if each["protected"]) or None
    spans: list[Span] = []
    for piece in s["guard.ranges"].split("+"):
        if ":" in piece:
            spans += values.spans(piece)
        elif not memories:
            raise InputError(f"guard.ranges names '{piece}', and this platform names no memories")
        elif piece not in memories:
            raise InputError(f"guard.ranges: {unknown('memory', piece, memories)}")
        else:
            spans.append(span_of(memories[piece]))
    if memories:
        spans = [piece for span in spans for piece in _within(span, list(memories.values()))]
    return sorted(spans)


def spans_in(spans: list[Span], memories: list[Part]) -> list[Span]:
    """Those of protected_spans that lie in some memories."""
    return [span for span in spans if any(span[0] in range(*span_of(each)) for each in memories)]


def guards(s: Mapping[str, Any]) -> dict[tuple[str, str | None], list[Part]]:
    """The memories that something protects, by their scheme and their engine, if they name one.

    It is empty for a platform that is no chip.
    """
    spans = protected_spans(s) or []
    found: dict[tuple[str, str | None], list[Part]] = {}
    for each in sorted(parts(s, "memories"), key=span_of):
        if spans_in(spans, [each]):
            found.setdefault(
                (each.get("scheme", s["guard.scheme"]), each.get("engine")), []
            ).append(each)
    return found
