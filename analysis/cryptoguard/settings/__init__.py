"""Settings: their keys, their spellings, and what they mean to a host.

Only the standard library is used here, so that gem5's Python can import it.
"""

from cryptoguard.settings.boards import guard_parameters
from cryptoguard.settings.definitions import KEYS
from cryptoguard.settings.keys import assignments, parse_settings, show
from cryptoguard.settings.point import Point, resolve

__all__ = ["KEYS", "Point", "assignments", "guard_parameters", "parse_settings", "resolve", "show"]
