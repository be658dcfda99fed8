"""What may happen to an image on its way."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from cryptoguard.studies.boot.image import BLOCK, HEADER


def _changed(image: bytes, chance: Random) -> bytes:
    changed = bytearray(image)
    changed[chance.randrange(len(image))] ^= 1 << chance.randrange(8)
    return bytes(changed)


def _cut(image: bytes, chance: Random) -> bytes:
    return image[: chance.randrange(len(image))]


def _shortened(image: bytes, chance: Random) -> bytes:
    """It looks whole, so that only the MAC can tell."""
    magic, length, nonce = HEADER.unpack_from(image)
    kept = chance.randrange(length)
    return HEADER.pack(magic, kept, nonce) + image[HEADER.size :][:kept] + image[-BLOCK:]


def _reordered(image: bytes, chance: Random) -> bytes:
    starts = range(HEADER.size, len(image) - 2 * BLOCK + 1, BLOCK)
    a, b = (slice(at, at + BLOCK) for at in chance.sample(starts, 2))
    changed = bytearray(image)
    changed[a], changed[b] = image[b], image[a]
    return bytes(changed)


TAMPERINGS: dict[str, Callable[[bytes, Random], bytes]] = {
    "one bit changed": _changed,
    "cut": _cut,
    "cut, with its header mended": _shortened,
    "two blocks swapped": _reordered,
}
