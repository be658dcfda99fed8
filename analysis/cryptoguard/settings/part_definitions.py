"""The settings of each of a chip's memories, devices and DMA streams, as `memories.flash.size`."""

from __future__ import annotations

from dataclasses import replace

from cryptoguard.settings.definitions import KEYS
from cryptoguard.settings.kinds import (
    CLOCK,
    DELAY,
    GIB,
    MIB,
    Key,
    counted,
    flag,
    one_of,
    powered,
    sized,
)
from cryptoguard.support import values
from cryptoguard.support.values import bounded, count

#: As a memory's alias.
NO_ALIAS = "none"
_address = bounded(values.size, 0, 16 * GIB)
_START = Key(
    _address,
    None,
    is_address=True,
    help="Its first address.",
    takes="0 to 16GiB",
    if_unset="required",
)
_PLACE = {
    "start": _START,
    "size": sized(1, 16 * GIB, None, "Its size.", power_of_two=False, if_unset="required"),
}
PARTS = {
    "memories": {
        **_PLACE,
        "alias": Key(
            lambda value: NO_ALIAS if values.word(value) == NO_ALIAS else _address(value),
            None,
            is_address=True,
            help="Where a second window shows the same bytes. A memory or a device that lies there "
            "takes the window's place.",
            takes="an address, or `none`",
            if_unset="`none`",
        ),
        "on_chip": flag(None, "The core reaches it with no cache and no guard.", "`false`"),
        "protected": flag(None, "With `false`, it holds plain text.", "`true` off chip"),
        "read_only": flag(None, "A store to it is an error, so it needs no timestamps.", "`false`"),
        "latency": Key(
            values.latency,
            None,
            help="The time before a transfer's first bits, or of a whole access on chip.",
            takes=DELAY,
            if_unset="as `memory.latency`; 1 on chip",
        ),
        "write_latency": Key(
            values.latency,
            None,
            help="The same for a write.",
            takes=DELAY,
            if_unset="as `latency`",
        ),
        "bus_bits": counted(
            1,
            32768,
            None,
            "The bits in each beat of its bus.",
            power_of_two=True,
            if_unset="8 times `memory.bus_bytes`",
        ),
        "bus_clock": Key(
            values.clock,
            None,
            help="The rate of beats. For a double data rate, double this or `bus_bits`.",
            takes=CLOCK,
            if_unset="as `clock`",
        ),
        "power": powered("What it draws while its bus is busy, off chip.", "`50mW`, assumed"),
        "scheme": replace(
            KEYS["guard.scheme"],
            default=None,
            help="Its own scheme. Memories with one scheme and one engine share a guard.",
            takes="as `guard.scheme`",
            if_unset="as `guard.scheme`",
        ),
        "engine": replace(
            KEYS["guard.engine"], help="Its own engine.", if_unset="as `guard.engine`"
        ),
    },
    "devices": {
        **_PLACE,
        "kind": one_of(
            ("harmless", "unknown", "uart", "clint", "plic", "finisher"),
            None,
            "What it does; [Firmware](../firmware.md#devices) has each kind.",
            if_unset="`harmless`",
        ),
        "reads": Key(
            count,
            None,
            help="What every load from a harmless device returns.",
            takes="0 or more",
            if_unset="what was last stored there, or 0",
        ),
        "clock": Key(
            values.clock,
            None,
            help="The rate at which a `clint` counts `mtime`. No other kind has a clock.",
            takes=CLOCK,
            if_unset="`10MHz`",
        ),
    },
    "dma": {
        "memory": Key(
            values.word,
            None,
            help="The off-chip memory that the stream goes through, line by line.",
            takes="a memory's name",
            if_unset="required",
        ),
        "rate": Key(
            values.rate,
            None,
            help="The bytes that its peripheral takes or gives in a second. A megabyte is 10⁶.",
            takes="a rate, such as `30MB/s`",
            if_unset="required",
        ),
        "write": flag(None, "It writes, as a camera does, and does not read.", "`false`"),
        "buffer": sized(
            16,
            MIB,
            None,
            "What its peripheral can hold. A line that is later than that is an underrun.",
            power_of_two=False,
            if_unset="`256B`, assumed",
        ),
    },
}
