"""Jobs whose right outcome comes from NIST or from another library."""

from __future__ import annotations

import itertools
import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from cryptoguard.studies.rtl.simulation import SLOT, Job, Outcome, Simulator
from cryptoguard.studies.vectors import read_cases, unhex

#: A dump's further groups are left out, since each costs about a millisecond for each design.
MAX_GROUPS = 1 << 14


class Case(NamedTuple):
    job: Job
    #: None if the job must be refused.
    text: bytes | None
    #: Of an encryption, perhaps cut short.
    tag: bytes = b""

    def is_met_by(self, outcome: Outcome) -> bool:
        if self.job.tag is None:
            return outcome.text == self.text and outcome.tag.startswith(self.tag)
        verdict = outcome.text if outcome.authentic else None
        return verdict == self.text and not any(outcome.tag)


def passed(simulator: Simulator, cases: Sequence[Case], pace: str = "burst") -> int:
    outcomes = simulator.run([each.job for each in cases], pace)
    return sum(map(Case.is_met_by, cases, outcomes))


def nist_cases() -> list[Case]:
    """All of CAVP's for AES-128-GCM with an IV of 96 bits."""
    cases = []
    for name in ("gcmEncryptExtIV128", "gcmDecrypt128"):
        for each in read_cases(f"ciphers/AES/GCM/{name}.rsp"):
            key, iv, ciphertext, aad, tag = unhex(each, "key", "iv", "ct", "aad", "tag")
            plaintext = None if "fail" in each else bytes.fromhex(each["pt"])
            if len(iv) != 12:
                continue
            if plaintext is None or "Decrypt" in name:
                cases.append(Case(Job(key, iv, ciphertext, aad, tag), plaintext))
            else:
                cases.append(Case(Job(key, iv, plaintext, aad), ciphertext, tag))
    return cases


def _opening(key: bytes, iv: bytes, sealed: bytes, aad: bytes = b"") -> Case:
    job = Job(key, iv, sealed[:-SLOT], aad, sealed[-SLOT:])
    try:
        return Case(job, AESGCM(key).decrypt(iv, sealed, aad))
    except InvalidTag:
        return Case(job, None)


def _with_a_flip(data: bytes, chance: random.Random) -> bytes:
    return (int.from_bytes(data) ^ 1 << chance.randrange(8 * len(data))).to_bytes(len(data))


def random_cases(count: int, seed: int = 0) -> list[Case]:
    """Under one key, so that they follow each other through the engine."""
    chance = random.Random(seed)
    key, cases = chance.randbytes(16), []
    for index in range(count):
        iv, text = chance.randbytes(12), chance.randbytes(chance.randrange(400))
        aad = chance.randbytes(chance.choice([0, chance.randrange(200)]))
        sealed = AESGCM(key).encrypt(iv, text, aad)
        if index % 3 == 0:
            cases.append(Case(Job(key, iv, text, aad), sealed[:-SLOT], sealed[-SLOT:]))
        else:
            sent = sealed if index % 3 == 1 else _with_a_flip(sealed, chance)
            cases.append(_opening(key, iv, sent, aad))
    return cases


def dump_cases(dump: Path, key: bytes) -> tuple[list[Case], list[Case]]:
    """The groups of a `gcm` run's memory; and the same, each with one bit flipped."""
    chance, whole, changed = random.Random(0), [], []
    with dump.open() as lines:
        for group in map(json.loads, itertools.islice(lines, MAX_GROUPS)):
            iv = group["address"].to_bytes(8) + group["timestamp"].to_bytes(4)
            sealed = bytes.fromhex(group["ciphertext"] + group["tag"])
            opened = _opening(key, iv, sealed)
            # A group that the other library refuses must not pass by being refused here too.
            whole.append(opened._replace(text=opened.text or b""))
            changed.append(_opening(key, iv, _with_a_flip(sealed, chance)))
    return whole, changed
