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


ASCON_SBOX = bytes.fromhex("040b1f141a1509021b0508121d03061c1e13070e000d1118100c0119160a0f17")
ASCON_ROTATIONS = ((19, 28), (61, 39), (1, 6), (10, 17), (7, 41))


def rotated(word, by):
    return (word >> by | word << 64 - by) % 2**64


def ascon_permutation(state, rounds):
    """On 40 bytes, with the S-box as a table of each column of five bits."""
    words = [int.from_bytes(state[at : at + 8], "little") for at in range(0, 40, 8)]
    for number in range(12 - rounds, 12):
        words[2] ^= (15 - number) << 4 | number
        columns = zip(*(f"{word:064b}" for word in words), strict=True)
        rows = zip(*(f"{ASCON_SBOX[int(''.join(each), 2)]:05b}" for each in columns), strict=True)
        words = [
            (word := int("".join(row), 2)) ^ rotated(word, a) ^ rotated(word, b)
            for row, (a, b) in zip(rows, ASCON_ROTATIONS, strict=True)
        ]
    return b"".join(word.to_bytes(8, "little") for word in words)


def ascon_open(key, nonce, ciphertext):
    """The plaintext and the tag that is due, for whole blocks and no associated data."""
    state = ascon_permutation(0x00001000808C0001.to_bytes(8, "little") + key + nonce, 12)
    state = xor(state, bytes(24) + key, bytes(39) + b"\x80")
    plaintext = b""
    for block in blocks(ciphertext):
        plaintext += xor(state[:16], block)
        state = ascon_permutation(block + state[16:], 8)
    state = ascon_permutation(xor(state, b"\1" + bytes(15) + key + bytes(8)), 12)
    return plaintext, xor(state[24:], key)


PRINCE_SBOX = "bf32ac916780e5d4"
PRINCE_ROWS = (0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11)
PRINCE_CONSTANTS = (
    *(0x0000000000000000, 0x13198A2E03707344, 0xA4093822299F31D0, 0x082EFA98EC4E6C89),
    *(0x452821E638D01377, 0xBE5466CF34E90C6C, 0x7EF84F78FD955CB1, 0x85840851F1AC43AA),
    *(0xC882D32F25323C54, 0x64A51195E0E3610D, 0xD3B5A399CA0C2399, 0xC0AC29B7C97C50DD),
)


def prince_mix(state):
    """M', a bit at a time: each is the sum of three bits of its own 16."""
    bits = [int(bit) for bit in f"{state:064b}"]
    sums = [
        sum(
            bits[base + 4 * column + bit]
            for column in range(4)
            if (first + row + column) % 4 != bit
        )
        for base, first in ((0, 0), (16, 1), (32, 1), (48, 0))
        for row in range(4)
        for bit in range(4)
    ]
    return int("".join(str(each % 2) for each in sums), 2)


def prince(key, block):
    def substitute(state, old, new):
        return int(f"{state:016x}".translate(str.maketrans(old, new)), 16)

    def reorder(state, places):
        return int("".join(f"{state:016x}"[at] for at in places), 16)

    digits, k0, k1 = "0123456789abcdef", int.from_bytes(key[:8]), int.from_bytes(key[8:])
    state = int.from_bytes(block) ^ k0 ^ k1
    for constant in PRINCE_CONSTANTS[1:6]:
        state = prince_mix(substitute(state, digits, PRINCE_SBOX))
        state = reorder(state, PRINCE_ROWS) ^ constant ^ k1
    state = substitute(prince_mix(substitute(state, digits, PRINCE_SBOX)), PRINCE_SBOX, digits)
    for constant in PRINCE_CONSTANTS[6:11]:
        state = reorder(state ^ constant ^ k1, map(PRINCE_ROWS.index, range(16)))
        state = substitute(prince_mix(state), PRINCE_SBOX, digits)
    return (state ^ PRINCE_CONSTANTS[11] ^ k1 ^ rotated(k0, 1) ^ k0 >> 63).to_bytes(8)
