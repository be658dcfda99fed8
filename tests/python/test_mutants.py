"""Each security check is taken out of the real source in turn, and a test must notice.

The mutants are built once, as a user's own schemes would be. An environment variable says which
of them is in force.
"""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest

import cryptoguard

ROOT = Path(__file__).parents[2]
CORE = ROOT / "src" / "mem" / "crypto_guard" / "core"
STAMPED = ("gcm", "ccm", "zhang", "amp-mp", "ascon")
PADDED = ("ctr", "prince")
COUNTING = ("sgx-mee", "vault", "morphable", "synergy")
TREES = ("tree", *COUNTING)
STAMPS, XTS = CORE / "schemes/timestamped.cc", CORE / "crypto/xts.hh"
TREE, HASHES = CORE / "tree/tree_scheme.cc", CORE / "tree/hash_tree.cc"
CIPHER, NONCE = CORE / "tree/group_cipher.cc", CORE / "tree/group_cipher.hh"
NODES, TYPE = CORE / "tree/counter_tree.cc", CORE / "tree/tree_type.cc"
WHOLE, SPLIT = CORE / "formats/whole.cc", CORE / "formats/split.cc"
MORPHABLE, ARTIFACT = CORE / "formats/morphable.cc", CORE / "formats/artifact_morphable.cc"
EXAMPLE, OSIRIS = ROOT / "examples/early_gcm.cc", ROOT / "examples/osiris.cc"
STORE = CORE / "tree/metadata_store.cc"
TDX, SEV = CORE / "schemes/tdx.cc", CORE / "schemes/sev.cc"
PADS, ASCON = CORE / "schemes/address_pads.hh", CORE / "schemes/ascon.cc"
SCHEMES = [
    CORE / f"schemes/{name.replace('-', '_')}.cc"
    for name in (*STAMPED, *TREES, *PADDED, "xts", "tdx", "sev")
]


class Mutant(NamedTuple):
    schemes: tuple
    file: Path
    text: str
    #: What takes its place. ON is true while this mutant is in force.
    changed: str
    #: The conformance check that must fail.
    killer: str
    settings: tuple = ()


def unchecked(call):
    return f"try {{ {call} }} catch (const Violation &) {{ if (!ON) throw; }}"


TWO_BITS, WIDE = ("guard.timestamp_bits=2",), ("guard.counters=monolithic",)
AS_ARTIFACT, THROUGH = ("guard.variant=artifact",), ("guard.cache.write=through",)
SC_64 = ("guard.nodes=uniform",)
IN_FLIGHT = "plan && plan->waitFor({plan->serial() - 1, 0}) != NoStep"
MUTANTS = {
    "tag comparison": Mutant(
        STAMPED, STAMPS, "throw Violation(", "if (!ON) throw Violation(", "relocation"
    ),
    "address in the nonce": Mutant(
        STAMPED, STAMPS, "{group.address.value,", "{ON ? 0 : group.address.value,", "relocation"
    ),
    "timestamp in the nonce": Mutant(
        STAMPED, STAMPS, "value, timestamp}", "value, ON ? 0 : timestamp}", "replay"
    ),
    "timestamp advance": Mutant(STAMPED, STAMPS, "timestamp + 1", "timestamp + !ON", "replay"),
    "overflow test": Mutant(
        STAMPED, STAMPS, "== lastTimestamp)", "== lastTimestamp && !ON)", "replay", TWO_BITS
    ),
    "new key": Mutant(
        STAMPED,
        STAMPS,
        "key = std::move(next)",
        "key = ON ? previousKey : next",
        "fresh pads",
        TWO_BITS,
    ),
    "tweak": Mutant(("xts",), XTS, "i < 8;", "i < 8 && !ON;", "secrecy"),
    "MAC comparison": Mutant(
        TREES, CIPHER, "throw Violation(", "if (!ON) throw Violation(", "spoofing"
    ),
    "whole MAC": Mutant(
        TREES,
        CIPHER,
        "mac == truncated(due, macBits)",
        "ON ? truncated(mac, 48) == truncated(due, 48) : mac == truncated(due, macBits)",
        "spoofing",
    ),
    "index in the nonce": Mutant(
        TREES, NONCE, "{number << 24", "{(ON ? 0 : number) << 24", "relocation"
    ),
    "counter in the nonce": Mutant(
        TREES, NONCE, "uint32_t(counter)}", "uint32_t(ON ? 0 : counter)}", "fresh pads"
    ),
    "check before a page is re-encrypted": Mutant(
        ("tree",),
        TREE,
        "open(group, was, mac, plain);",
        unchecked("open(group, was, mac, plain);"),
        "spoofing",
    ),
    "hash of a counter block": Mutant(
        ("tree",), HASHES, "throw Violation(", "if (!ON || id.level) throw Violation(", "replay"
    ),
    "hash of a node": Mutant(
        ("tree",), HASHES, "throw Violation(", "if (!ON || !id.level) throw Violation(", "replay"
    ),
    "hash in the root": Mutant(
        ("tree",),
        HASHES,
        "} else if (!std::equal",
        "} else if (!(ON && geometry.isUnderRoot(id)) && !std::equal",
        "replay",
    ),
    "unwritten block": Mutant(("tree",), HASHES, "bytes = {};", "if (!ON) bytes = {};", "spoofing"),
    "major counter": Mutant(
        ("tree",), SPLIT, "majorOf(block) + 1", "majorOf(block) + !ON", "fresh pads"
    ),
    "minor counter": Mutant(
        ("tree",),
        SPLIT,
        "minorOf(block, slot) + 1",
        "ON ? 1 : minorOf(block, slot) + 1",
        "replay",
    ),
    "whole counter": Mutant(
        ("tree", "sgx-mee", "synergy"),
        WHOLE,
        "get(block, slot) + 1",
        "ON ? 1 : get(block, slot) + 1",
        "replay",
        WIDE,
    ),
    "MAC of a counter block": Mutant(
        COUNTING, NODES, "throw Violation(", "if (!ON || id.level) throw Violation(", "replay"
    ),
    # In the 256 KiB of the check, Morphable Counters lie right under the root.
    "MAC of a node": Mutant(
        ("sgx-mee", "vault", "synergy"),
        NODES,
        "throw Violation(",
        "if (!ON || !id.level) throw Violation(",
        "replay",
    ),
    "counter in the root": Mutant(
        COUNTING,
        NODES,
        "} else if (!std::equal",
        "} else if (!(ON && geometry.isUnderRoot(id)) && !std::equal",
        "replay",
    ),
    "block with no counter": Mutant(
        COUNTING, NODES, "bytes = {};", "if (!ON) bytes = {};", "spoofing"
    ),
    "place in a block's MAC": Mutant(
        COUNTING, NODES, "nonceOf(place,", "nonceOf(ON ? 0 : place,", "replay"
    ),
    "parent's counter in a block's MAC": Mutant(
        COUNTING, NODES, "counter).bytes()", "ON ? 0 : counter).bytes()", "replay"
    ),
    "check before a sibling is signed": Mutant(
        ("vault",),
        NODES,
        "verify(sibling, was, bytes);",
        unchecked("verify(sibling, was, bytes);"),
        "replay",
        SC_64,
    ),
    "check before a neighbour is re-encrypted": Mutant(
        ("vault", "morphable"),
        TREE,
        "open(group, was, stale, bytes);",
        unchecked("open(group, was, stale, bytes);"),
        "spoofing",
    ),
    "packed minor": Mutant(
        ("vault",), SPLIT, "minor.of(block) + 1", "ON ? 1 : minor.of(block) + 1", "replay"
    ),
    "packed major": Mutant(
        ("vault",), SPLIT, "loadBig(major, 8) + 1", "ON ? 1 : loadBig(major, 8) + 1", "fresh pads"
    ),
    "the artifact's base past its largest minor": Mutant(
        ("morphable",),
        ARTIFACT,
        "raiseBase(state, set, past)",
        "raiseBase(state, set, ON ? 1 : past)",
        "fresh pads",
        AS_ARTIFACT,
    ),
    "spill in a block's MAC": Mutant(
        ("vault",),
        NODES,
        "CounterBytes + geometry.spill.count",
        "CounterBytes + !ON * geometry.spill.count",
        "replay",
        AS_ARTIFACT,
    ),
    "root after a crash": Mutant(
        ("osiris",), OSIRIS, "throw Violation(", "if (!ON) throw Violation(", "replay while off"
    ),
    "stop-loss": Mutant(
        ("osiris",),
        OSIRIS,
        "advance.counter % stopLoss",
        "advance.counter % (stopLoss + ON)",
        "crashes",
    ),
    "uncharged recovery": Mutant(
        ("osiris",), OSIRIS, "plan.read(dataOf", "if (!ON) plan.read(dataOf", "crashes"
    ),
    "write-through of counters": Mutant(
        TREES,
        STORE,
        "if (through ||",
        "if ((through && !(ON && id.level == 0)) ||",
        "crashes",
        THROUGH,
    ),
    "overflow in a functional write": Mutant(
        ("morph-bmt",),
        TREE,
        "advance.overflowed && staged",
        "advance.overflowed && staged && (plan || !ON)",
        "overflows",
    ),
    "major past the largest minor": Mutant(
        ("morphable",),
        MORPHABLE,
        "major + largest + 1",
        "major + (ON ? 0 : largest) + 1",
        "fresh pads",
    ),
    "base past the largest minor": Mutant(
        ("morphable",), MORPHABLE, "Minor.limit() + 1", "(ON ? 0 : Minor.limit()) + 1", "fresh pads"
    ),
    "TDX's comparison": Mutant(
        ("tdx",), TDX, "throw Violation(", "if (!ON) throw Violation(", "spoofing"
    ),
    "tweak in TDX's MAC": Mutant(
        ("tdx",),
        TDX,
        "const Block tweak = Xts",
        "const Block tweak = ON ? Block{} : Xts",
        "relocation",
    ),
    "whole line in TDX's MAC": Mutant(
        ("tdx",), TDX, "size_t(end - input)", "size_t(end - input - ON)", "spoofing"
    ),
    "SEV's tweak": Mutant(
        ("sev",),
        SEV,
        "tweakOf(group.address.value)",
        "tweakOf(ON ? 0 : group.address.value)",
        "secrecy",
    ),
    "address in the counter": Mutant(
        PADDED, PADS, "(group.address.value + at)", "(!ON * group.address.value + at)", "secrecy"
    ),
    "claim to be read-only": Mutant(PADDED, PADS, "readOnly = true", "readOnly = !ON", "rewrites"),
    "address in Ascon's nonce": Mutant(
        ("ascon",), ASCON, "nonce.high", "ON ? 0 : nonce.high", "secrecy"
    ),
    "timestamp in Ascon's nonce": Mutant(
        ("ascon",), ASCON, "nonce.low", "ON ? 0 : nonce.low", "rewrites"
    ),
    "whole tag": Mutant(
        ("ascon",),
        STAMPS,
        "stored != truncated(due, width.bits)",
        "ON ? truncated(stored, 64) != truncated(due, 64) : stored != truncated(due, width.bits)",
        "spoofing",
    ),
    # Faults of other kinds, which show that the other checks can fail.
    "pads left on": Mutant(
        PADDED,
        PADS,
        "addPads(group, plain, plain)",
        "if (!ON) addPads(group, plain, plain)",
        "round trips",
    ),
    "line that wears out": Mutant(
        PADDED,
        PADS,
        "uint8_t cipher[",
        "if (ON && states.at(group.index).timestamp++ > 255) return; uint8_t cipher[",
        "overflows",
    ),
    "written bits lost in a checkpoint": Mutant(
        PADDED,
        PADS,
        "  private:",
        "void restore(std::istream &in) override { if (!ON) Scheme::restore(in); } private:",
        "checkpoints",
    ),
    "written bits lost in a crash": Mutant(
        PADDED,
        PADS,
        "const Pads pads;",
        "const Pads pads; void recover(std::istream &, Plan &) override "
        "{ if (ON) forEachWritten([&](Group each) { states.at(each.index) = {}; }); }",
        "crashes",
    ),
    "XOR before the data": Mutant(
        PADDED, PADS, "key_stream, {data}", "key_stream, {ON ? NoStep : data}", "traffic"
    ),
    "pads kept from a functional read": Mutant(
        PADDED,
        PADS,
        "if (!isWritten(group))",
        "if (ON && std::exchange(states.at(group.index).timestamp, !plan) && plan) plan->join({});"
        "if (!isWritten(group))",
        "functional accesses",
    ),
    "line lost behind another access": Mutant(
        PADDED,
        PADS,
        "memory.write(dataOf",
        f"if (!(ON && {IN_FLIGHT})) memory.write(dataOf",
        "order under load",
    ),
    "Ascon's direction": Mutant(
        ("ascon",), ASCON, "(direction, ", "(ON ? Direction::Encrypt : direction, ", "round trips"
    ),
    "group left under the old key": Mutant(
        ("ascon",), STAMPS, "seal(group, 0,", "if (!ON) seal(group, 0,", "overflows", TWO_BITS
    ),
    "epoch lost in a checkpoint": Mutant(
        ("ascon",), STAMPS, "< saved_epoch", "< saved_epoch && !ON", "checkpoints", TWO_BITS
    ),
    "check before the tag": Mutant(
        ("ascon",), STAMPS, "{data, tag}", "{data, ON ? NoStep : tag}", "traffic"
    ),
    "timestamp of a functional write": Mutant(
        ("ascon",),
        STAMPS,
        "seal(group, states.get",
        "if (ON && !plan) advance(group); seal(group, states.get",
        "functional accesses",
        TWO_BITS,
    ),
    "group lost behind another access": Mutant(
        ("ascon",),
        STAMPS,
        "tags.send(group, sealed, *plan);",
        f"tags.send(group, sealed, *plan); if (ON && {IN_FLIGHT}) return;",
        "order under load",
    ),
    "uncharged tag": Mutant(
        ("early-gcm",),
        EXAMPLE,
        "plan->write(tagOf(group)",
        "if (!ON) plan->write(tagOf(group)",
        "traffic",
    ),
    "answer before the data": Mutant(
        ("early-gcm",),
        EXAMPLE,
        "join({pads, data})",
        "join({pads, ON ? NoStep : data})",
        "traffic",
        ("guard.overlap=true",),
    ),
    "lost state": Mutant(
        ("early-gcm",),
        EXAMPLE,
        "  private:",
        "void restore(std::istream &in) override { if (!ON) Scheme::restore(in); } private:",
        "checkpoints",
    ),
    "unmarked parameter": Mutant(
        ("early-gcm",),
        EXAMPLE,
        "{group.address.value,",
        "{group.address.value + (ON && early),",
        "checkpoints",
    ),
}

PRELUDE = """
#include <cstdlib>
#include <string>
static const std::string mutantName = std::getenv("MUTANT");
"""


MORPHABLE_UNDER_HASHES = """
static const bool mixed = registerMutant(TreeScheme::type("morph-bmt", "", [](const Config &) {
    return Design{{&morphableCounters()}, 64, 64, 8};
}));
"""


def source_of(path):
    text = path.read_text()
    for name, mutant in MUTANTS.items():
        if mutant.file == path:
            assert text.count(mutant.text) == 1, f"the source has moved under '{name}'"
            on = f'(mutantName == "{name}")'
            text = text.replace(mutant.text, mutant.changed.replace("ON", on))
    text = re.sub(r"\bregistered\b", f"registered_{path.stem}", text)
    return text.replace("registerScheme(", "registerMutant(")


@pytest.fixture(scope="module")
def with_mutant(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mutants")
    rename = """
#include "mem/crypto_guard/core/scheme.hh"
static bool registerMutant(cryptoguard::SchemeType type)
{ type.name = "mutant-" + type.name; return cryptoguard::registerScheme(type); }
"""
    # The headers come first, so that their guards keep the real ones out.
    parts = [XTS, NONCE, PADS, STAMPS, CIPHER, TREE, TYPE, HASHES, NODES, STORE]
    files = [*parts, WHOLE, SPLIT, MORPHABLE, ARTIFACT, *SCHEMES, EXAMPLE, OSIRIS]
    sources = "".join(map(source_of, files))
    (folder / "mutants.cc").write_text(PRELUDE + rename + sources + MORPHABLE_UNDER_HASHES)
    cryptoguard.build_scheme(folder / "mutants.cc", folder / "mutants.so")

    def run(name, *words):
        chosen = {"CRYPTOGUARD_SCHEMES": str(folder / "mutants.so"), "MUTANT": name}
        done = cli(*words, "--json", env={**os.environ, **chosen})
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    return run


def checked(with_mutant, name, scheme, settings):
    words = [f"--set={each}" for each in ("line=64", *settings)]
    return with_mutant(name, "check-scheme", f"mutant-{scheme}", *words)


@pytest.mark.parametrize(
    ("scheme", "settings"),
    sorted({(scheme, each.settings) for each in MUTANTS.values() for scheme in each.schemes}),
)
def test_with_no_mutant_in_force_every_check_passes(with_mutant, scheme, settings):
    status, checks = checked(with_mutant, "", scheme, settings)
    assert (status, {each["status"] for each in checks}) == (0, {"ok"})


@pytest.mark.parametrize(
    ("name", "scheme"), [(name, each) for name in MUTANTS for each in MUTANTS[name].schemes]
)
def test_the_conformance_check_kills(with_mutant, name, scheme):
    status, checks = checked(with_mutant, name, scheme, MUTANTS[name].settings)
    failed = {each["check"]: each["detail"] for each in checks if each["status"] == "failed"}
    assert status == 1
    assert MUTANTS[name].killer in failed
    # A mutant that no longer keeps its data would prove nothing about its check.
    assert "round trips" not in failed or MUTANTS[name].killer in ("round trips", "overflows")


def test_the_default_replay_campaign_tests_the_tree(with_mutant):
    words = ["attack", "patricia", "--kind=replay", "--set=guard.scheme=mutant-tree"]
    scores = [with_mutant(name, *words)[1][0] for name in ("", "hash of a counter block")]
    assert [(each["detected"], each["missed"]) for each in scores] == [(100, 0), (0, 100)]
