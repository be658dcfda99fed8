"""Settings: their keys, their spellings, and what they mean to a host.

Only the standard library is used here, so that gem5's Python can import it.
"""

from functools import partial

from cryptoguard.settings.keys import KEYS, assignments, parse_settings, show
from cryptoguard.settings.point import Point, guard_parameters, resolve
from cryptoguard.support import moved

__all__ = ["KEYS", "Point", "assignments", "guard_parameters", "parse_settings", "resolve", "show"]

__getattr__ = partial(moved.submodule, __name__)
