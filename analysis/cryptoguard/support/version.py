"""Which CryptoGuard this is."""

from __future__ import annotations

from functools import cache

from cryptoguard.support.paths import built

#: It rises with each change of a figure or of a stored format.
__version__ = "0.8.0"


@cache
def full_version() -> str:
    """With the fingerprint of the sources that this installation was built from."""
    return f"{__version__}+{(built('sdk') / 'fingerprint.txt').read_text('ascii')}"


def signature() -> str:
    return f"CryptoGuard {full_version()}"
