"""The gem5 back end, and the reader of gem5's statistics."""

from cryptoguard.backends.gem5.backend import VARIABLE, Gem5, check_build

__all__ = ["VARIABLE", "Gem5", "check_build"]
