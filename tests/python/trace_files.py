"""Small traces of our own, in each format, with a plain count of what they hold."""

import random
import struct
from typing import NamedTuple


class Sample(NamedTuple):
    data: bytes
    instructions: int
    reads: int
    writes: int


def _address(rng, lines):
    """In one of three regions that lie far apart, as a process has them."""
    return rng.choice((0x600000, 0x2AAAAAAAB000, 0x7FFFFFF00000)) + 64 * rng.randrange(lines)


def sample(kind, records=3000, seed=0, lines=2000):
    rng, out = random.Random(seed), []
    instructions = reads = writes = 0
    for number in range(records):
        others, first, second = rng.randrange(40), _address(rng, lines), _address(rng, lines)
        pc, stores = 0x400000 + 4 * (number % 3000), rng.random() < 0.3
        loads = kind == "ramulator" or rng.random() < 0.4
        if kind == "ramulator":
            out.append(f"{others} {first}" + f" {second}" * stores + "\n")
        elif kind == "ramulator-memory":
            loads, others = not stores, 0
            out.append(f"{first:#x} {'W' if stores else 'R'}\n")
        elif kind == "usimm":
            loads = not stores
            out.append(f"{others} W {first:#x}\n" if stores else f"{others} R {first:#x} {pc:#x}\n")
        elif kind == "lackey":
            out.append(f"I  {pc:08x},4\n")
            if loads or stores:
                out.append(f" {'M' if loads and stores else 'L' if loads else 'S'} {first:x},8\n")
        else:
            places = (second * stores, 0, first * loads, 0, 0, 0)
            out.append(struct.pack("<QBB2B4B2Q4Q", pc, 0, 0, 3, 0, 4, 5, 0, 0, *places))
        instructions += 1 if kind in ("lackey", "champsim") else others + loads
        reads, writes = reads + loads, writes + stores
    if kind == "lackey":
        out = ["==7== Lackey, an example Valgrind tool\n", "==7== \n", *out, "==7== Exit code: 0\n"]
    data = b"".join(each if isinstance(each, bytes) else each.encode() for each in out)
    return Sample(data, instructions, reads, writes)


KINDS = ("ramulator", "ramulator-memory", "usimm", "champsim", "lackey")
