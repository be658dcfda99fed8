from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from m5.objects.ClockedObject import ClockedObject
from m5.params import (
    MaxAddr,
    Param,
    ResponsePort,
    VectorParam,
    VectorRequestPort,
    VectorResponsePort,
)
from m5.proxy import Parent
from m5.SimObject import cxxMethod
from m5.util import fatal

#: The core. It is absent while gem5 is being built.
_model: Any = getattr(sys.modules.get("_m5"), "crypto_guard", None)
#: The parameters that were added from its declarations.
_declared: list[str] = []
#: Kept until a guard is made, so that a script with none is not stopped.
_problems: list[str] = []


class CryptoGuard(ClockedObject):
    """Encrypts and authenticates memory. It sits below the point of coherency.

    Beside the parameters below, it has those of core/config.hh and of every scheme.
    The defaults are AES-GCM on the four-lane engine of Zhang et al. 2021.
    """

    type = "CryptoGuard"
    cxx_header = "mem/crypto_guard/crypto_guard.hh"
    cxx_class = "gem5::CryptoGuard"

    cpu_side_port = ResponsePort("Carries plaintext, to and from the crossbar")
    cpu_side_ports = VectorResponsePort("In its place: one for each channel")
    mem_side_port = VectorRequestPort("Carries ciphertext; connect each channel")

    system = Param.System(Parent.any, "The system that the guard belongs to")
    ranges = VectorParam.AddrRange("The addresses that the guard answers for")
    cpu_side_ranges = VectorParam.AddrRange([], "Each port's range; empty means its channel's")
    protected_ranges = VectorParam.AddrRange([], "Those that it protects; empty means all")
    metadata_base = Param.Addr(MaxAddr, "Start of the tag zone; by default, where the ranges end")
    metadata_apart = Param.Bool(False, "The tag zone takes no memory from the system")
    metadata_beside_data = Param.Bool(False, "Metadata is timed on the channel of its access")
    queue_entries = Param.Unsigned(64, "Accesses in flight from one port before it pushes back")

    engine_clock = Param.Latency("0ns", "The engine's clock or period; 0 means the guard's")
    engine_ratio = Param.Float(0, "The guard's cycles in one of the engine's; 0 means as implied")
    declared_values = VectorParam.String([], "Filled in: the other parameters, for the core")

    def __init__(self, **parameters: Any) -> None:
        if _problems:
            fatal("%s", _problems[0])
        if preset := _model.presets().get(str(parameters.get("scheme"))):
            parameters = {**preset, **parameters, "scheme": preset["scheme"]}
        super().__init__(**parameters)

    @cxxMethod  # type: ignore[misc]
    def dumpMemory(self, path: str) -> None:
        """Write each written group, as it lies in memory, as a line of JSON."""

    @cxxMethod  # type: ignore[misc]
    def setTimed(self, timed: bool) -> None:
        """If false, atomic accesses take no time and leave no trace, as functional ones do."""

    @cxxMethod  # type: ignore[misc]
    def holdClock(self, held: bool) -> None:
        """While it is held, the scheme sees no time pass and no load."""

    def tag_zone_bytes(self, protected_bytes: int, line_bytes: int = 64) -> int:
        """How much memory the tags, counters and nodes of so many bytes need."""
        config = _model.Config(
            self._declared_values(), line_bytes, 1, 1, 1, protected_bytes, [(0, protected_bytes)]
        )
        storage = _model.storage(config)
        # gem5's memories have no ECC bits, so what belongs there is in the zone too.
        return int(storage["offchip_bytes"] + storage["ecc_bytes"])

    def _declared_values(self) -> dict[str, str]:
        values = {name: str(getattr(self, name).getValue()) for name in _declared}
        return values | {name: str(value) for name, value in self._left_to_scheme().items()}

    def _left_to_scheme(self) -> dict[str, Any]:
        """The scheme's own defaults, where neither this object nor a subclass gives a value."""
        if str(self.scheme) not in _model.schemes():
            return {}
        left, values = dict(_model.own_values(str(self.scheme))), self._values
        while values is not CryptoGuard._values:
            left = {name: value for name, value in left.items() if name not in values.local}
            values = values.parent
        return left

    def unproxyParams(self) -> None:
        """So that config.ini has the values that are in force."""
        super().unproxyParams()
        for name, value in self._left_to_scheme().items():
            setattr(self, name, value)

    def _implied_ratio(self) -> float:
        """From the clocks as they were given, since ticks have rounded them."""
        domain, divider = self.clk_domain, 1
        while hasattr(domain, "clk_divider"):
            domain, divider = domain.clk_domain, divider * int(domain.clk_divider)
        own, engine = domain.clock[int(domain.init_perf_level)], self.engine_clock
        if not engine.value:
            return 1
        if own.ticks or engine.ticks:
            return float(engine.getValue() / (own.getValue() * divider))
        return float(engine.value / (own.value * divider))

    def _check_protect(self) -> None:
        """Ruby's directories do not say which of their reads are for instructions."""
        ports = [self.cpu_side_port, *self.cpu_side_ports.elements]
        kinds = {kind.__name__ for p in ports if p.peer for kind in type(p.peer.simobj).__mro__}
        if self.protect == "data" and "RubyController" in kinds:
            fatal("%s: Ruby does not tell code from data, so it needs protect=all", self.path())

    def getCCParams(self) -> Any:
        """The C++ struct was generated without the declared parameters, so they go as text."""
        self._check_protect()
        every = self._params
        self.__dict__["_params"] = {k: v for k, v in every.items() if k not in _declared}
        try:
            params = super().getCCParams()
        finally:
            del self.__dict__["_params"]
        params.declared_values = [f"{k}={v}" for k, v in self._declared_values().items()]
        params.engine_ratio = params.engine_ratio or self._implied_ratio()
        return params


def _load_schemes() -> None:
    for path in filter(None, os.environ.get("CRYPTOGUARD_SCHEMES", "").split(os.pathsep)):
        try:
            if not path.endswith(".so"):
                raise ValueError("gem5 takes the library that `cryptoguard build-scheme` makes")
            _model.load_schemes(os.fsencode(Path(path).expanduser().absolute()), _model.FINGERPRINT)
        except ValueError as error:
            _problems.append(f"CRYPTOGUARD_SCHEMES: {path}: {error}")


def _declare_parameters() -> None:
    kinds = {bool: "Bool", int: "UInt64", float: "Float", str: "String"}
    for each in _model.parameters():
        if each.name in CryptoGuard._params or each.name in CryptoGuard._ports:
            _problems.append(f"a scheme declares {each.name}, which every guard has")
            continue
        # An Addr takes a size with its unit, or a plain number.
        kind = "Addr" if each.is_size else kinds[type(each.default)]
        CryptoGuard._new_param(each.name, getattr(Param, kind)(each.default, each.help))
        _declared.append(each.name)


if _model:
    _load_schemes()
    _declare_parameters()
