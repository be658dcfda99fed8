"""What an accelerator adds to the cycles of its driver. Nothing overlaps, as the core polls."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cryptoguard.studies.offload.algorithms import Algorithm, Request, rsa_numbers
from cryptoguard.studies.parameters import Parameter
from cryptoguard.support.values import between, bounded, count, number

_CYCLES = bounded(count, 0, 10**9)
PARAMETERS = {
    "call_cycles": Parameter("2000", _CYCLES, "to reach the device, once for each message"),
    "word_cycles": Parameter("20", _CYCLES, "on the bus, for each 32-bit read or write"),
    "clock_ratio": Parameter(
        "1", between(number, 0.01, 1000), "the core's cycles in one of the engine's"
    ),
    "aes_cycles": Parameter("20", _CYCLES, "the engine's, for a block; Zhou cites this figure"),
    "des_cycles": Parameter("17", _CYCLES, "for a block: one round in each"),
    "sha_cycles": Parameter("65", _CYCLES, "for a block: one round in each"),
    "rsa_cycles": Parameter("1026", _CYCLES, "for a Montgomery product: one bit in each"),
}
_WORD = 4
#: The command, and one look at whether the engine is done.
_CONTROL_WORDS = 2
_DIGEST_BYTES, _LEAST_PADDING = 32, 9


class Cost(NamedTuple):
    """In the core's cycles."""

    call: int
    transfer: int
    engine: int


def _products(key: bytes) -> int:
    """As the software makes them: to square and multiply, and to enter and leave the form."""
    _, exponent, _ = rsa_numbers(key)
    return exponent.bit_length() + exponent.bit_count()


def cost(algorithm: Algorithm, request: Request, chosen: Mapping[str, Any]) -> Cost:
    size, block = len(request.text), algorithm.block
    if algorithm.engine == "sha":
        blocks = math.ceil((size + _LEAST_PADDING) / block)
        moved = blocks * block + _DIGEST_BYTES
    else:
        blocks = math.ceil(size / block) + (algorithm.name == "gcm-encrypt")
        moved = 2 * blocks * block
    steps = blocks * (_products(request.key) if algorithm.engine == "rsa" else 1)
    return Cost(
        chosen["call_cycles"],
        chosen["word_cycles"] * (moved // _WORD + blocks * _CONTROL_WORDS),
        math.ceil(steps * chosen[f"{algorithm.engine}_cycles"] * chosen["clock_ratio"]),
    )


def break_even(sizes: Sequence[int], gains: Sequence[float]) -> int | None:
    """The size from which offload saves cycles up to the longest, in steps of the first size.

    Between two measured sizes, the gain is taken to be linear.
    """
    losses = [index for index, gain in enumerate(gains) if gain <= 0]
    if not losses:
        return sizes[0]
    if (last := losses[-1]) == len(sizes) - 1:
        return None
    share = gains[last] / (gains[last] - gains[last + 1])
    crossing = sizes[last] + share * (sizes[last + 1] - sizes[last])
    return (int(crossing // sizes[0]) + 1) * sizes[0]
