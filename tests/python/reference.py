"""Plain models of the schemes, written from the papers and the manual, on `cryptography`."""

from functools import reduce

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

KEY = bytes(range(16))
ONE = 1 << 127


def aes(key, block):
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block)


def xor(*strings):
    return bytes(reduce(lambda a, b: a ^ b, column) for column in zip(*strings, strict=True))


def blocks(data):
    return [data[at : at + 16] for at in range(0, len(data), 16)]


def derive(key, use):
    stream = b"".join(aes(key, b"\xff" * 8 + bytes([use, *[0] * 6, i])) for i in (0, 1))
    return stream[: len(key)]


def multiply(x, y):
    """In GCM's field, on blocks read as big-endian integers."""
    product = 0
    for bit in range(127, -1, -1):
        if x >> bit & 1:
            product ^= y
        y = y >> 1 ^ (0xE1 << 120 if y & 1 else 0)
    return product


def zhang_pads(key, address, timestamp, count):
    seeds = [
        (address + 16 * i).to_bytes(4) + bytes(8) + timestamp.to_bytes(4) for i in range(count)
    ]
    return [aes(key, seed) for seed in seeds]


def polynomial(h, ciphertext):
    return reduce(lambda total, c: multiply(total ^ int.from_bytes(c), h), blocks(ciphertext), 0)


def zhang_open(key, address, timestamp, ciphertext):
    """Algorithm 2: the plaintext, and the signature that the group should have."""
    pads = zhang_pads(key, address, timestamp, len(ciphertext) // 16)
    digest = polynomial(int.from_bytes(aes(key, bytes(16))), ciphertext)
    return xor(ciphertext, b"".join(pads)), xor(digest.to_bytes(16), pads[0])


def times(byte, coefficient):
    product = 0
    for bit in range(4):
        product ^= byte if coefficient >> bit & 1 else 0
        byte = (byte << 1 ^ (0x11B if byte & 0x80 else 0)) & 0xFF
    return product


def amp_mp_open(key, nonce, ciphertext):
    parts = blocks(ciphertext)
    pads = [aes(key, b"\x02" + nonce + i.to_bytes(3)) for i in range(len(parts) + 1)]
    plain = xor(ciphertext, b"".join(pads[1:]))
    ranks = derive(key, 3)
    order = sorted(range(16), key=lambda c: ranks[c])
    sums = -(-len(parts) // 16)
    mac = aes(key, b"\x3a" + nonce + len(plain).to_bytes(3))
    for j in range(sums):
        terms = [
            bytes(times(b, c) for b in p)
            for p, c in zip(blocks(plain)[j::sums], order, strict=False)
        ]
        mac = aes(key, xor(mac, *terms))
    return plain, xor(mac, pads[0])
