"""Every setting, with its parser, its default and its meaning.

A declared parameter is listed here only if its spelling, its default, its place or its meaning is
special. docs/generate.py makes the manual's page of settings from this.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache
from typing import Any

from cryptoguard.settings import declared
from cryptoguard.settings.kinds import (
    CLOCK,
    DELAY,
    GIB,
    KIB,
    MIB,
    Key,
    counted,
    flag,
    listed,
    one_of,
    powered,
    sized,
)
from cryptoguard.support import values
from cryptoguard.support.errors import InputError
from cryptoguard.support.files import is_toml
from cryptoguard.support.names import squeeze
from cryptoguard.support.paths import bundled_presets
from cryptoguard.support.values import bounded, choice, count

#: As the value of a setting: whatever the scheme chooses.
OWN = "own"
MAX_CORES = 64
PART_NAME = r"(?!all$)[a-z][a-z0-9_-]{0,31}"
#: The memories that gem5 models.
DRAMS = ("ddr3", "ddr4", "ddr5", "ddr5-4800", "lpddr5", "hbm2")
#: Assumed: the cycles before a transfer's first bytes, and the bytes in each cycle after.
SERIAL_MEMORIES = {
    "ssram": {"memory.latency": 2, "memory.bus_bytes": 4},
    "sdram": {"memory.latency": 8, "memory.bus_bytes": 4},
}
#: From the core outward.
OUTER_CACHES = ("l2", "l3")
#: The instructions that come before any is counted, in their order.
UNCOUNTED = ("skip", "fast_forward", "warmup")
#: Values of `sample`.
WHOLE, AUTO, SHORTEST_PERIOD = "none", "auto", 20_000


@cache
def presets() -> dict[str, Any]:
    return bundled_presets("platforms") | {"scheme": declared.PRESETS}


def _platform(value: object) -> str:
    name = str(value).strip()
    return name if is_toml(name) else choice(*presets()["platform"])(name)


def _engine_clock(value: object) -> str:
    return "published" if values.word(value) == "published" else values.clock(value)


def _engines(value: object) -> int | str:
    return "per-channel" if squeeze(str(value)) == "per.channel" else bounded(count, 1, 256)(value)


def _latency(value: object) -> int | str:
    return "own" if values.word(value) == "own" else values.latency(value)


def _measure(value: object) -> int | str:
    is_time = re.search(r"(s|sec|min|h)$", values.word(value))
    return values.duration(value) if is_time else count(value)


def _sample(value: object) -> int | str:
    word = values.word(value)
    if word in ("none", "off", "false", "0"):
        return WHOLE
    if word in (AUTO, "on", "true"):
        return AUTO
    if not word[:1].isdigit() or count(value) < SHORTEST_PERIOD:
        raise InputError(
            f"'{value}' is not auto, none, or at least {SHORTEST_PERIOD:,} instructions from one "
            "window to the next"
        )
    return count(value)


def _share(value: object) -> float:
    if not 0 <= (share := values.percent(value)) <= 100:
        raise InputError(f"'{value}' is not a percentage from 0 to 100")
    return int(share) if share.is_integer() else share


def _link_rate(value: object) -> str:
    if not 1e8 <= (rate := values.bytes_per_second(value)) <= 256e9:
        raise InputError(f"'{value}' is not from 100MB/s to 256GB/s")
    return f"{rate / 1e9:.9g}GB/s"


def _functions(help: str) -> Key:
    def parse(value: object) -> str:
        return "+".join(sorted({each.strip() for each in values.text(value).split("+")} - {""}))

    return Key(parse, None, help=help, takes="names, joined by `+`", if_unset="none")


def _ranges(value: object) -> str:
    """Names of memories, and then ranges of addresses."""
    pieces = [piece.strip() for piece in values.word(value).split("+")]
    names = sorted({piece for piece in pieces if re.fullmatch(PART_NAME, piece)})
    spans = "+".join(piece for piece in pieces if piece not in names)
    if pieces == ["all"] or not names:
        return values.ranges(value)
    return "+".join(names + ([values.ranges(spans)] if len(spans) else []))


def _ways(cache: str, default: int) -> Key:
    return counted(1, 1024, default, f"The {cache}'s ways. Replacement is LRU.", power_of_two=True)


def _instructions(help: str) -> Key:
    return Key(count, 0, help=help, takes="0 or more")


def _declared(name: str, **changes: Any) -> Key:
    parameter = declared.SETTINGS[name]
    parse, takes = declared.parser_of(parameter), declared.range_of(parameter)
    if parameter.choices or isinstance(parameter.default, bool):
        takes = listed(takes.split(", "))
    key = Key(parse, parameter.default, parameter.is_size, help=f"{parameter.help}.", takes=takes)
    if parameter.follows_scheme:
        key = replace(
            key, parse=lambda each: OWN if values.word(each) == OWN else parse(each), default=OWN
        )
    return replace(key, **changes)


def _of_the_engine(name: str) -> Key:
    return _declared(name, default=None, if_unset="the engine's")


# A key that decides others comes before them.
KEYS = {
    "platform": Key(
        _platform,
        "paper",
        help="A named group of settings to start from. Whatever else you set wins over it.",
        takes=f"{listed(presets()['platform'])}, or a `.toml` file",
    ),
    "cpu": one_of(
        ("timing", "minor", "o3"),
        "timing",
        "The core: `timing` is in order, `o3` is out of order, and `minor` is gem5's in-order "
        "pipeline, which needs gem5. In a TOML file, write `cpu.type` beside other `cpu.*` keys.",
    ),
    "cpu.width": counted(
        1,
        16,
        8,
        "The instructions that each stage of an `o3` core handles in a cycle. Other cores "
        "ignore it.",
    ),
    "cpu.window": counted(
        16,
        1024,
        192,
        "The size of an `o3` core's reorder buffer. Other cores ignore it. The rest keeps the "
        "proportions of gem5's O3: the issue queue has a third as many entries, and the load and "
        "store queues a sixth each. There are 64 more physical registers of each kind than the "
        "window has entries, and at least 256.",
    ),
    "cpu.store_sets": one_of(
        ("filtered", "stock"),
        "filtered",
        "Which loads of an `o3` core wait for older stores. `stock` is gem5's predictor, which one "
        "chance alias can hold in a slow state. `filtered` keeps out loads that seldom alias.",
        formerly="stock",
    ),
    "clock": Key(values.clock, "100MHz", help="The clock of the cores.", takes=CLOCK),
    "cores": counted(
        1,
        MAX_CORES,
        1,
        "The number of cores. Each runs a copy of the workload or a part of a mix, or one "
        "of its threads.",
    ),
    "icache.size": sized(0, 256 * MIB, 8 * KIB, "Each core's I-cache; 0 means none."),
    "icache.assoc": _ways("I-cache", 1),
    "dcache.size": sized(0, 256 * MIB, 8 * KIB, "Each core's D-cache; 0 means none."),
    "dcache.assoc": _ways("D-cache", 1),
    "dcache.holds": one_of(
        ("data", "all"),
        "data",
        "With `all`, a chip has one cache for code and data, and no I-cache. A preset's `all` "
        "gives way to any `icache.*` setting, and to an L2.",
    ),
    "dcache.write": one_of(
        ("back", "through"),
        "back",
        "With `back`, a store that misses fetches its line. With `through`, each store goes to "
        "memory and fetches nothing; that needs the built-in batched host, with no L2.",
    ),
    "line": sized(16, 128, 64, "The size of a line in every cache."),
    "mshrs": counted(
        1,
        64,
        1,
        "The misses that each L1, or the replay of a trace, may have in flight. With 1, the cache "
        "blocks. An x86 D-cache has at least 2, for locked instructions.",
    ),
    "l2.size": sized(
        0,
        256 * MIB,
        0,
        "An L2; 0 means none. With an L1 of size 0 it needs gem5.",
    ),
    "l2.private": flag(False, "Each core has an L2 of that size. Otherwise they share one."),
    "l2.assoc": _ways("L2", 8),
    "l2.latency": counted(1, 1000, 10, "The cycles of a look-up in the L2."),
    "l2.prefetcher": one_of(
        ("none", "stride"),
        "none",
        "`stride` is gem5's `StridePrefetcher` at its defaults, with a table for each core. It "
        "needs an L2.",
    ),
    "l3.size": sized(0, GIB, 0, "An L3 below the L2, which the cores share; 0 means none."),
    "l3.assoc": _ways("L3", 16),
    "l3.latency": counted(1, 1000, 30, "The cycles of a look-up in the L3."),
    "network.latency": Key(
        values.latency,
        0,
        help="The round trip on chip from the last cache to a memory's controller, where its guard "
        "is. It is rounded up to cycles, and is at most 900 ns.",
        takes=DELAY,
    ),
    "memory": one_of(
        (*SERIAL_MEMORIES, *DRAMS),
        "ssram",
        "The kind of memory. `ssram` and `sdram` are serial: they serve one transfer at a time. "
        "The others are DRAM. In a TOML file, write `memory.type` beside other `memory.*` keys.",
    ),
    "memory.latency": Key(
        values.latency,
        None,
        help="A serial memory's time before the first bytes of a transfer, rounded up to cycles.",
        takes=DELAY,
        if_unset="the memory's",
    ),
    "memory.bus_bytes": sized(
        1,
        4 * KIB,
        None,
        "The bytes that a serial memory moves in each cycle after that.",
        if_unset="the memory's",
    ),
    "memory.size": sized(
        64 * KIB,
        1024 * GIB,
        256 * MIB,
        "The memory that a program may use, in multiples of 64 KiB. Tags come on top.",
        power_of_two=False,
    ),
    "memory.channels": counted(1, 32, 1, "The channels of a DRAM.", power_of_two=True),
    "memory.part": one_of(
        ("corrected", "stock"),
        "corrected",
        "`stock` is gem5's DRAM and controller as they stand. `corrected` keeps channels from "
        "draining their writes in step, and holds `ddr5` to its data sheet.",
        formerly="stock",
    ),
    "far.share": Key(
        _share,
        0,
        help="The percentage of pages that lie in [far memory](../servers.md#far-memory), behind a "
        "CXL link. It makes `frames` random.",
        takes="0 to 100",
    ),
    "far.latency": Key(
        values.latency,
        "70ns",
        help="The link's round trip, beside the time for its data. It is at most 900 ns.",
        takes=DELAY,
    ),
    "far.bandwidth": Key(
        _link_rate,
        "32GB/s",
        help="What the link carries in each direction. A gigabyte is 10⁹ bytes.",
        takes="100MB/s to 256GB/s",
    ),
    "far.memory": one_of(DRAMS, None, "The DRAM behind the link.", if_unset="as `memory`"),
    "far.channels": counted(
        1, 32, None, "Its channels.", power_of_two=True, if_unset="as `memory.channels`"
    ),
    "far.scheme": one_of(
        (*declared.SCHEMES, *presets()["scheme"]),
        None,
        "The scheme of far memory, which has a guard of its own.",
        if_unset="as `guard.scheme`",
        takes="as `guard.scheme`",
    ),
    "warmup": _instructions(
        "Instructions after `fast_forward` that are simulated in full, but not counted."
    ),
    "region": one_of(
        ("marked", "all"),
        "marked",
        "`marked` counts only what lies between gem5's markers, if the program has any. `all` "
        "ignores them.",
        formerly="all",
    ),
    "region_start": one_of(
        ("settled", "at-once"),
        "settled",
        "With `settled`, a core that comes to its first region waits, uncounted, until the "
        "other cores come to theirs and a DRAM has written its queues and been refreshed.",
        formerly="at-once",
    ),
    "skip": _instructions(
        "Instructions at the start that pass with no cache, no engine and no time. Memory is "
        "still encrypted."
    ),
    "fast_forward": _instructions(
        "Instructions after `skip` that warm the caches and age the counters, but take no time."
    ),
    "measure": Key(
        _measure,
        0,
        help="How much to count, after which the program is stopped; 0 means to its end.",
        takes="instructions, or for firmware a time such as `100ms`",
    ),
    "sample": Key(
        _sample,
        WHOLE,
        help="Time only [windows of the run](../sampling.md), and give each overhead an interval. "
        "`auto` takes enough for ±1 point, or for a twentieth of a large overhead.",
        takes="`none`, `auto`, or the instructions from one window to the next",
    ),
    "idle": _functions(
        "Firmware's functions whose time is idle, beside [the waits that are found]"
        "(../firmware.md#work-and-idleness)."
    ),
    "ends_in": _functions(
        "Firmware's functions in which a halt is [a good end](../firmware.md#how-a-run-ends)."
    ),
    "power.active": powered(
        "What a chip draws while its core runs.", "[an ESP32-C3's](../firmware.md#energy)"
    ),
    "power.sleep": powered("What it draws in `wfi`.", "likewise"),
    "loop": flag(False, "Start a workload again whenever it ends, until `measure` is reached."),
    "frames": one_of(
        ("ordered", "random"),
        "ordered",
        "Where a program's pages lie. `ordered` fills memory from its start, as gem5 does. "
        "`random` gives each page a frame anywhere in memory, as a running system does.",
    ),
    "layout": Key(
        count,
        0,
        help="A seed that moves the program's stack, heap and pages. With `frames=ordered`, 0 is "
        "gem5's own placement.",
        takes="0 or more",
    ),
    "host": one_of(
        ("auto", "batched", "events"),
        "auto",
        "Which of the built-in back end's simulators times the machine. `batched` is exact, and "
        "times one in-order core with blocking caches. `events` is an estimate for the rest. "
        "`auto` takes the first where it can. gem5 ignores this.",
    ),
    "guard.scheme": one_of(
        (*declared.SCHEMES, *presets()["scheme"]), "gcm", "What the guard stores and checks."
    ),
    "guard.engine": Key(
        lambda value: str(value).strip(),
        None,
        help="The hardware that runs the scheme's ciphers, and so sets their cycles. `own` is the "
        "scheme's, whatever the platform gives.",
        takes="`own`, a preset, or a `.toml` file",
        if_unset="the scheme's",
    ),
    "guard.lanes": replace(_of_the_engine("guard.lanes"), takes="a power of two below 2³²"),
    "guard.timestamp_cycles": _of_the_engine("guard.timestamp_cycles"),
    "guard.aes_cycles": _of_the_engine("guard.aes_cycles"),
    "guard.issue_cycles": _of_the_engine("guard.issue_cycles"),
    "guard.latency": Key(
        _latency,
        "own",
        help="One fixed time for every job of the engine. `own` keeps the engine's formulas.",
        takes=f"`own`, {DELAY}",
    ),
    "guard.clock": Key(
        _engine_clock,
        None,
        help="The engine's clock. `published` is the one that its source gives.",
        takes=f"`published`, {CLOCK}",
        if_unset="as `clock`",
    ),
    "guard.group": sized(
        16, 4 * KIB, None, "The bytes under one tag: a line or more.", if_unset="as `line`"
    ),
    "guard.protect": _declared(
        "guard.protect",
        help="With `data`, instruction fills cost nothing, as in Zhang et al. An L2 needs `all`.",
    ),
    "guard.accounting": _declared(
        "guard.accounting",
        help="`engine-only` charges the engine's cycles, but makes only the baseline's transfers.",
    ),
    "guard.overlap": _declared("guard.overlap"),
    "guard.reorder": _declared("guard.reorder"),
    "guard.timestamp_bits": _declared("guard.timestamp_bits"),
    "guard.on_overflow": _declared(
        "guard.on_overflow", default=None, if_unset="`rekey`; `halt` if the engine's key is fixed"
    ),
    "guard.key": _declared(
        "guard.key",
        parse=values.hex_key,
        help="The key of the cipher. Results record it.",
        if_unset="a test key, the bytes 0 to 15",
        takes="32, 48 or 64 hex digits",
    ),
    "guard.engines": Key(
        _engines,
        1,
        help="How many engines share all the work. With `per-channel`, each channel has an engine "
        "and a queue.",
        takes="1 to 256, or `per-channel`",
    ),
    "guard.ranges": Key(
        _ranges,
        "all",
        help="What to protect: physical ranges, as in `0:1MiB+4MiB:8MiB`, or a chip's memories, "
        "as in `flash+psram`.",
        takes="`all`, ranges or names",
    ),
    "guard.queue": counted(
        1, 256, 64, "The accesses in flight for one channel before the guard pushes back."
    ),
    "guard.mac_place": _declared(
        "guard.mac_place",
        formerly="zone",
        help="With `zone`, a tag is a transfer of its own. With `ecc`, it comes with its line. "
        "With `inline`, it follows its line in the same burst of a serial memory.",
    ),
}
if taken := {f"guard.{name}" for name in ("scheme", "engine", "clock", "ranges", "queue")} & set(
    declared.SETTINGS
):
    raise InputError(f"a scheme declares {taken.pop()}, which is a setting of every guard")
KEYS |= {name: _declared(name) for name in declared.SETTINGS if name not in KEYS}
