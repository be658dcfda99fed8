"""Map a design to Virtex-5 cells with Yosys, and count them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from cryptoguard.studies.rtl.design import copy_sources
from cryptoguard.studies.tools import call
from cryptoguard.support.errors import RunError

#: Yosys's own mapping is for speed, and doubles the LUTs of a tree of XORs. This one is for area.
#: A function of seven or eight inputs takes two or four LUTs and the slice's multiplexers.
_SCRIPT = """
read_verilog -defer -sv {sources}
hierarchy -top {top} {parameters}
synth_xilinx -family xc5v -flatten -noiopad -nosrl -run :map_luts
opt_expr -mux_undef -noclkinv
abc -luts 1,1,1,1,1,1,2,4 -script +strash;if,-a
clean
techmap -map +/xilinx/ff_map.v
techmap -map +/xilinx/lut_map.v -map +/xilinx/cells_map.v -D LUT_WIDTH=6
setattr -mod -unset keep_hierarchy
flatten
clean
tee -q -o cells.json stat -json
"""
_REGISTERS, _LUTS = r"FD\w+", r"LUT\d|INV"
#: The rest are parts of a slice that take no LUT, or are no hardware at all.
_KNOWN_CELLS = rf"{_REGISTERS}|{_LUTS}|MUXF\d|MUXCY|XORCY|CARRY4|\$scopeinfo"


class Area(NamedTuple):
    registers: int
    luts: int


def synthesize(top: str, parameters: Mapping[str, int], folder: Path) -> Area:
    changes = " ".join(f"-chparam {name} {value}" for name, value in parameters.items())
    script = _SCRIPT.format(sources=" ".join(copy_sources(folder)), top=top, parameters=changes)
    (folder / "script.ys").write_text(script)
    call(["yosys", "-q", "script.ys"], folder)
    cells = json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]
    if uncounted := [kind for kind in cells if not re.fullmatch(_KNOWN_CELLS, kind)]:
        raise RunError("error", f"this Yosys left {', '.join(uncounted)}, which are not counted")

    def count(kinds: str) -> int:
        return sum(number for kind, number in cells.items() if re.fullmatch(kinds, kind))

    return Area(count(_REGISTERS), count(_LUTS))
