"""Attack each design with several keys."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cryptoguard.studies import tools
from cryptoguard.studies.bench import Bench, Work
from cryptoguard.studies.leakage import report
from cryptoguard.studies.leakage.attacks import FEWEST_TRACES, assess, correlate
from cryptoguard.studies.leakage.chip import Chip, Design, repeated_patterns, updates
from cryptoguard.studies.parameters import Parameter
from cryptoguard.support.errors import InputError
from cryptoguard.support.values import between, bounded, count, number

PARAMETERS = {
    "noise": Parameter(
        "3.41",
        between(number, 0.01, 10**4),
        "the standard deviation of a sample's noise, in bits of Hamming weight",
    ),
    "traces": Parameter(
        "500000", bounded(count, FEWEST_TRACES, 10**7), "the most that an attack may take"
    ),
    "trials": Parameter("15", bounded(count, 1, 1000), "keys that CPA attacks in each design"),
    "cores": Parameter("3", bounded(count, 2, 16), "how many work at once, in the later designs"),
    "delay": Parameter("3", bounded(count, 0, 8), "the most cycles by which a core starts late"),
    "key_life": Parameter(
        "512", bounded(count, FEWEST_TRACES, 10**9), "traces under one key, in the last design"
    ),
    "seed": Parameter("0", count, "of the keys, the blocks and the noise"),
}
#: Pammu changes the key after so much plaintext.
_PUBLISHED_KEY_BYTES = 500 * 10**6
_UPDATES = 10_000


def _designs(chosen: Mapping[str, Any]) -> list[Design]:
    cores, delay, life = chosen["cores"], chosen["delay"], chosen["key_life"]
    return [
        Design("pure noise", 0),
        Design("one core", 1),
        Design(f"{cores} cores", cores),
        Design("+ random delays", cores, delay),
        Design("+ key adjusting", cores, delay, _PUBLISHED_KEY_BYTES // 16 // cores),
        Design(f"+ a key for {life:,} traces", cores, delay, life),
    ]


def _patterns(seed: int) -> pd.DataFrame:
    rows = []
    for name, adjusted in (("random", False), ("random, and adjusted", True)):
        keys = itertools.islice(updates(np.random.default_rng(seed), adjusted), _UPDATES + 1)
        rows.append((name, _UPDATES, *repeated_patterns(list(keys))))
    return pd.DataFrame(rows, columns=["keys", "updates", "same weight", "same distance"])


def leakage(bench: Bench) -> Work:
    chosen = bench.take(PARAMETERS)
    bench.refuse_settings()
    bench.refuse_workloads()
    scalib = tools.SCALIB.require()
    try:
        from scalib.config import Config
    except ImportError as error:  # As on a CPU without AVX2.
        raise InputError(f"{scalib} does not load: {error}") from None

    def attacked(design: Design) -> report.Attacked:
        seeds = np.random.default_rng(chosen["seed"]).spawn(1 + chosen["trials"])
        first, *rest = (Chip(design, chosen["noise"], each) for each in seeds)
        recoveries = [correlate(each, chosen["traces"]) for each in rest]
        assessment = assess(first, chosen["traces"])
        logging.getLogger("cryptoguard").info("leakage: attacked '%s'", design.name)
        return report.Attacked(design, recoveries, assessment)

    def work() -> pd.DataFrame:
        with Config(n_threads=1, show_progress=False).activate():
            results = [attacked(each) for each in _designs(chosen)]
        main, sections = report.sections(results, chosen["noise"], _patterns(chosen["seed"]))
        source = f"The statistics are from {scalib}."
        bench.publish("Power analysis of simulated AES cores", sections, source, PARAMETERS)
        return main

    return work
