"""One value as text, for a terminal or a table."""

from __future__ import annotations

import numbers
from typing import Any


def one_line(text: str) -> str:
    """No control character of a user's may reach a terminal or break a row."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else " " for each in text)


def format_value(value: Any, digits: int | None = None) -> str:
    """It is no gap."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return one_line(str(value))
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    if digits:
        return f"{value:.{digits}g}"
    return f"{value:,.2f}" if value == 0 or abs(float(value)) >= 0.005 else f"{value:.2g}"
