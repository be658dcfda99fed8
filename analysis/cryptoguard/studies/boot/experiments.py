"""Seal a program, load it through each engine and start it; then tamper with it."""

from __future__ import annotations

import logging
import math
import random
from dataclasses import replace
from fractions import Fraction
from typing import Any

import pandas as pd

from cryptoguard.backends.base import Machine
from cryptoguard.execution.checks import checked
from cryptoguard.execution.local import measure_or_raise
from cryptoguard.execution.planning import Planner
from cryptoguard.programs.workload import PROGRAM_NAME, Workload
from cryptoguard.results.measurement import Measurement
from cryptoguard.settings import resolve
from cryptoguard.settings.engines import find_engine
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.studies.boot import report
from cryptoguard.studies.boot.engines import ENGINES, Engine
from cryptoguard.studies.boot.image import BLOCK, MAX_BYTES, open_elsewhere, seal
from cryptoguard.studies.boot.loader import Device
from cryptoguard.studies.boot.tampering import TAMPERINGS
from cryptoguard.studies.parameters import Parameter
from cryptoguard.support import values
from cryptoguard.support.errors import InputError, RunError
from cryptoguard.support.scratch import scratch_folder

#: Abdellatif's Table 3: the rates at which a Virtex-5 and a Spartan-3 are configured.
TARGET_MBPS = {"compact-gcm": 800, "compact-ccm": 400}


def _key(value: object) -> str:
    if len(digits := values.hex_key(value)) != 32:
        raise InputError("the compact engines have AES-128 alone, so give 32 hex digits")
    return digits


PARAMETERS = {
    "key": Parameter(bytes(range(16)).hex(), _key, "seals the image; it is no secret"),
    "trials": Parameter("25", values.bounded(values.count, 1, 10**5), "of each tampering"),
    "seed": Parameter("0", values.count, "of where they fall"),
}


def _cycles(kind: type[Engine], key: bytes, blocks: int) -> int:
    engine, size = kind(key), BLOCK * blocks
    Device(size).load(engine, seal(kind.mode, key, bytes(size)))
    return engine.cycles


def _rates(name: str, key: bytes, size: int, cycles: int) -> dict[str, Any]:
    megahertz, target = find_engine(name).facts["clock_mhz"], TARGET_MBPS[name]
    short, long = (_cycles(ENGINES[name], key, blocks) for blocks in (16, 32))
    each, fixed = (long - short) // 16, 2 * short - long
    spare = 8 * BLOCK * Fraction(megahertz) / target - each
    return {
        "engine": name,
        "MHz": round(megahertz),
        "cycles": cycles,
        "Mbit/s": 8 * size * megahertz / cycles,
        "sustained": 8 * BLOCK * megahertz / each,
        "target": target,
        "met from (bytes)": BLOCK * math.ceil(fixed / spare) if spare > 0 else None,
    }


def _run(planner: Planner, workload: Workload, program: bytes) -> Measurement:
    with scratch_folder() as scratch:
        path = scratch / workload.program.name
        path.write_bytes(program)
        path.chmod(0o700)
        run = planner.run(
            replace(workload, program=path).hashed(), Machine(resolve().platform, None)
        )
        (result,) = measure_or_raise(planner, [run])
    return result


def _tamper(name: str, key: bytes, image: bytes, trials: int, seed: int) -> list[dict[str, Any]]:
    chance, device, rows = random.Random(seed), Device(len(image)), []
    for kind, tampering in TAMPERINGS.items():
        outcomes = []
        for _ in range(trials):
            device.load(ENGINES[name](key, stepped=False), tampering(image, chance))
            is_clear = device.memory == bytes(len(image))
            outcomes.append((device.program() is None, device.written > 0, is_clear))
        counts = map(sum, zip(*outcomes, strict=True))
        found = dict(zip(("refused", "had loaded some", "left clear"), counts, strict=True))
        rows.append({"engine": name, "image": kind, "trials": trials, **found})
    return rows


def boot(bench: Bench) -> Work:
    chosen = bench.take(PARAMETERS)
    bench.refuse_settings()
    (workload,) = checked(bench.planner.backend, [bench.one_workload("quicksort")], [resolve()])
    if workload.trace:
        raise InputError("the boot study starts what it loads, so it needs a program, not a trace")
    if workload.program.stat().st_size > MAX_BYTES:
        raise InputError(f"{workload.program} is not below 16 MiB, which is the limit of an image")
    key, program = bytes.fromhex(chosen["key"]), workload.program.read_bytes()

    def work() -> pd.DataFrame:
        rates, attacks, images = [], [], {}
        for name, kind in ENGINES.items():
            logging.getLogger("cryptoguard").info("boot: loading through %s", name)
            image = images[f"image.{kind.mode}"] = seal(kind.mode, key, program)
            engine, device = kind(key), Device(len(program))
            device.load(engine, image)
            loaded = device.program()
            if loaded != program or open_elsewhere(kind.mode, key, image) != program:
                raise RunError("error", f"{name} did not give the program back; no report was made")
            started = _run(bench.planner, workload, loaded)
            rates.append(
                _rates(name, key, len(program), engine.cycles)
                | {"instructions run": int(started.figures["instructions"])}
            )
            attacks += _tamper(name, key, image, chosen["trials"], chosen["seed"])
        subject = (
            f"{workload.name}, of {len(program):,} bytes, "
            f"with the SHA-256 {workload.hashes[PROGRAM_NAME]}"
        )
        frame = pd.DataFrame(rates)
        sections = report.sections(frame, pd.DataFrame(attacks), subject)
        ran_on = f"The program ran on {bench.planner.backend.description()}."
        bench.publish("Authenticated loading", sections, ran_on, PARAMETERS, images)
        return frame

    return work
