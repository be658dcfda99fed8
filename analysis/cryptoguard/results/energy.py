"""The energy of an engine, and of a whole chip. docs/firmware.md has the sources."""

from __future__ import annotations

from cryptoguard.results.measurement import OF_EACH_GUARD, Figures, stat
from cryptoguard.settings import Point, chip
from cryptoguard.settings.engines import picojoules
from cryptoguard.support import values


def _of_one_engine(point: Point, busy: float, steps: float, products: float) -> float | None:
    facts = point.engine.facts
    if "power_mw" in facts and "clock_mhz" in facts and "cipher_pj" not in facts:
        published = busy * facts["power_mw"] / facts["clock_mhz"]
        return float(published) if point.engine_is_as_published else None
    each = picojoules(point.engine)
    return None if each is None else (steps * each[0] + products * each[1]) / 1000


def engine_nj(point: Point, run: Figures) -> float | None:
    """Of all the guards. It is None if one's is not known."""
    energies = [
        _of_one_engine(
            each, *(run[stat.ofGuard(index, n) if point.others else n] for n in OF_EACH_GUARD)
        )
        for index, each in enumerate((*point.others, point))
    ]
    return None if None in energies else sum(filter(None, energies))


def chip_nj(point: Point, run: Figures) -> float:
    """Of the core and the memories, from figures whose `cycles` are those at work."""
    asleep = run.get(stat.sleepCycles, 0)
    awake = run[stat.cycles] + run.get(stat.idleCycles, 0) - asleep
    uses = [(point["power.active"], awake), (point["power.sleep"], asleep)]
    uses += [
        (each["power"], run[stat.busyOf(each["name"])])
        for each in chip.parts(point.settings, "memories")
        if not each["on_chip"]
    ]
    work = sum(values.milliwatts(power) * cycles for power, cycles in uses)
    return 1e6 * work / float(values.hertz(point["clock"]))
