from __future__ import annotations

from typing import Any

from m5.objects.ClockedObject import ClockedObject
from m5.params import MaxAddr, Param, ResponsePort, VectorParam, VectorRequestPort
from m5.proxy import Parent
from m5.SimObject import cxxMethod


class CryptoGuard(ClockedObject):
    """Encrypts and authenticates memory. It sits below the point of coherency.

    The defaults are AES-GCM on the four-lane engine of Zhang et al. 2021.
    """

    type = "CryptoGuard"
    cxx_header = "mem/crypto_guard/crypto_guard.hh"
    cxx_class = "gem5::CryptoGuard"

    cpu_side_port = ResponsePort("Carries plaintext, to and from the crossbar")
    mem_side_port = VectorRequestPort("Carries ciphertext; connect each channel")

    system = Param.System(Parent.any, "The system that the guard belongs to")
    ranges = VectorParam.AddrRange("The addresses that the guard answers for")
    protected_ranges = VectorParam.AddrRange([], "Those that it protects; empty means all")
    metadata_base = Param.Addr(MaxAddr, "Start of the tag zone; by default, where the ranges end")
    queue_entries = Param.Unsigned(64, "Accesses in flight before the guard pushes back")

    scheme = Param.String("gcm", "none, gcm, zhang, ccm, amp-mp, xts or tree")
    key = Param.String("000102030405060708090a0b0c0d0e0f", "32, 48 or 64 hex digits")
    group_bytes = Param.MemorySize("0B", "Bytes under one tag; 0 means a line")
    protect = Param.String("data", "data (instruction fills cost nothing) or all")
    accounting = Param.String("full", "full, or engine-only (the baseline's memory traffic)")
    overlap = Param.Bool(False, "Make the key stream during the memory access")
    reorder = Param.Bool(False, "Let an access pass a waiting write to another group")
    timestamp_bits = Param.Unsigned(32, "Width of an on-chip timestamp")
    on_overflow = Param.String("rekey", "rekey, halt or wrap (insecure)")
    bus_bytes = Param.Unsigned(
        0, "Bytes a cycle, if known: statistics then book a group's extra bytes as added"
    )

    engine_clock = Param.Latency("0ns", "The engine's clock or period; 0 means the guard's")
    engine_mode = Param.String("", "gcm, ccm, amp-mp or xts; empty means what the scheme needs")
    lanes = Param.Unsigned(4, "AES cores, and GHASH multipliers (q)")
    timestamp_cycles = Param.Unsigned(4, "Cycles to look up or advance a timestamp")
    aes_cycles = Param.Unsigned(12, "Latency of one AES block")
    aes_interval = Param.Float(1, "Cycles between the blocks that enter one AES core")
    multiply_cycles = Param.Float(1, "Cycles of one GHASH multiplication")
    ghash_schedule = Param.String("logarithmic", "How lanes merge: logarithmic, linear or fixed")
    batch_blocks = Param.Unsigned(0, "Blocks that GHASH takes before it drains; 0 means all")
    drain_cycles = Param.Float(0, "Cycles that each drain takes")
    shared_core = Param.Bool(False, "AES and GHASH take turns, as in software")
    pipelined = Param.Bool(False, "The engine takes a group before the last one is done")
    issue_cycles = Param.Unsigned(0, "Cycles between groups; 0 means as the other values imply")
    fixed_key = Param.Bool(False, "The key is synthesized into the engine")

    tree_arity = Param.Unsigned(8, "Children of a tree node")
    mac_bytes = Param.Unsigned(8, "Size of a data MAC under the tree scheme")
    counters = Param.String("split", "The tree's counters: monolithic or split")
    metadata_cache_bytes = Param.MemorySize("32KiB", "The tree's metadata cache; 0 means none")
    metadata_cache_assoc = Param.Unsigned(8, "Its ways")
    cache_macs = Param.Bool(True, "It holds data MACs as well as counters and nodes")

    attack = Param.String("", "spoof, relocate or replay; empty means no attack")
    attack_trials = Param.UInt64(1, "Trials to score")
    attack_seed = Param.UInt64(0, "Seed of the campaign")
    attack_rate = Param.Float(0.1, "Chance that an access to a group starts a trial on it")
    attack_age = Param.UInt64(1, "How many write-backs old a replayed copy is")
    attack_scripted = Param.Bool(False, "Make one injection, at attack_address and attack_cycle")
    attack_address = Param.Addr(0, "Physical address of the injection")
    attack_cycle = Param.UInt64(0, "Cycle of the injection")
    attack_undo = Param.Bool(True, "Undo a change once it is scored; if not, it ends the run")

    @cxxMethod  # type: ignore[misc]
    def dumpMemory(self, path: str) -> None:
        """Write each written group, as it lies in memory, as a line of JSON."""

    def tag_zone_bytes(self, protected_bytes: int, line_bytes: int = 64) -> int:
        """How much memory the tags, counters and nodes of so many bytes need."""
        from _m5 import crypto_guard as model  # Absent while gem5 is being built.

        config = model.Config()
        for name in model.PARAMETERS:
            value: Any = getattr(self, name)
            setattr(config, name, value.getValue())
        config.line_bytes = line_bytes
        config.cycle_ticks = 1
        config.metadata_base = protected_bytes
        config.protected_ranges = [(0, protected_bytes)]
        return int(model.storage(config)["offchip_bytes"])
