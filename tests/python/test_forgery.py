"""The two published schemes that are insecure are broken here, without the key."""

import random

import pytest

from cryptoguard import crypto
from cryptoguard.settings.guard import core_config
from cryptoguard.settings.point import resolve
from cryptoguard.support.native import core
from reference import ONE, blocks, multiply, polynomial, xor

TAGS = 1 << 20


def guarded_memory(scheme, rng, **more):
    settings = {"guard.scheme": scheme, "guard.key": rng.randbytes(16).hex(), "memory.size": TAGS}
    point = resolve(settings | more)
    return core.GuardedMemory(core_config(point.platform, point.guard))


def inverse(x):
    result = ONE
    for _ in range(127):
        x = multiply(x, x)
        result = multiply(result, x)
    return result


def gcd(a, b):
    """Of two polynomials over GCM's field, highest coefficient first."""
    while b:
        scale = inverse(b[0])
        while len(a) >= len(b):
            factor = multiply(a[0], scale)
            a = [x ^ multiply(factor, y) for x, y in zip(a, b, strict=False)][1:] + a[len(b) :]
            while a and not a[0]:
                a.pop(0)
        a, b = b, a
    return a


def forgery_passes(scheme, seed):
    """Known first blocks give two quartics in H. Their common root forges any group."""
    rng = random.Random(seed)
    memory = guarded_memory(scheme, rng)
    quartics = []
    for group in (1, 2):
        plain = rng.randbytes(64)
        memory.write(64 * group, plain)
        seen, tag = memory.peek(64 * group, 64), memory.peek(TAGS + 16 * group, 16)
        constant = xor(tag, seen[:16], plain[:16])
        quartics.append([int.from_bytes(each) for each in (*blocks(seen), constant)])
    common = gcd(*quartics)
    h = multiply(common[-1], inverse(common[0]))

    change = rng.randbytes(64)
    memory.poke(128, xor(seen, change))
    memory.poke(TAGS + 32, xor(tag, polynomial(h, change).to_bytes(16)))
    try:
        return memory.read(128, 64) == xor(plain, change)
    except core.Halt:
        return False


def test_known_plaintext_forges_a_group_under_zhang_and_not_under_gcm():
    assert all(forgery_passes("zhang", seed) for seed in range(10))
    assert not any(forgery_passes("gcm", seed) for seed in range(10))


@pytest.mark.parametrize("seed", range(20))
def test_one_difference_in_all_sixteen_blocks_collides_under_amp_mp_and_not_under_ccm(seed):
    def tampered(scheme):
        memory = guarded_memory(scheme, rng, **{"guard.group": 256})
        memory.write(0, plain)
        memory.poke(0, xor(memory.peek(0, 256), change))
        return memory.read(0, 256)

    rng = random.Random(seed)
    plain, change = rng.randbytes(256), rng.randbytes(16) * 16
    assert tampered("amp-mp") == xor(plain, change)
    with pytest.raises(core.Halt, match="integrity violation at 0x0"):
        tampered("ccm")


def test_key_adjusting_breaks_a_repeated_hamming_pattern_and_leaves_other_keys():
    def weight(key):
        return int.from_bytes(key).bit_count()

    last, other = bytes(range(16)), bytes(range(100, 116))
    assert core.adjust_key(other, last, b"") == other
    same_weight = last[::-1]
    adjusted = core.adjust_key(same_weight, last, b"")
    assert adjusted == (same_weight[1:] + same_weight[:1]).translate(crypto.sbox())
    assert weight(adjusted) != weight(last)
    # As far from the last key as that was from the one before.
    assert core.adjust_key(other, last, other) != other
