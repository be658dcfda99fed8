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
STAMPED = ("gcm", "ccm", "zhang", "amp-mp")
STAMPS, XTS = CORE / "schemes/timestamped.cc", CORE / "schemes/xts.cc"
TREE, HASHES = CORE / "tree/tree_scheme.cc", CORE / "tree/hash_tree.cc"
FORMATS, EXAMPLE = CORE / "tree/counter_format.cc", ROOT / "examples/early_gcm.cc"
SCHEMES = [CORE / f"schemes/{name}.cc" for name in ("gcm", "ccm", "zhang", "amp_mp", "tree")]


class Mutant(NamedTuple):
    schemes: tuple
    file: Path
    text: str
    #: What takes its place. ON is true while this mutant is in force.
    changed: str
    #: The conformance check that must fail.
    killer: str
    settings: tuple = ()


TWO_BITS, WIDE = ("guard.timestamp_bits=2",), ("guard.counters=monolithic",)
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
        ("tree",), TREE, "throw Violation(", "if (!ON) throw Violation(", "spoofing"
    ),
    "whole MAC": Mutant(
        ("tree",),
        TREE,
        "begin() + geometry.macSize.count",
        "begin() + geometry.macSize.count - ON",
        "spoofing",
    ),
    "index in the nonce": Mutant(
        ("tree",), TREE, "{group.index << 24", "{(ON ? 0 : group.index) << 24", "relocation"
    ),
    "counter in the nonce": Mutant(
        ("tree",), TREE, "uint32_t(counter)}", "uint32_t(ON ? 0 : counter)}", "fresh pads"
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
        ("tree",), FORMATS, "majorOf(block) + 1", "majorOf(block) + !ON", "fresh pads"
    ),
    "minor counter": Mutant(
        ("tree",),
        FORMATS,
        "minorOf(block, slot) + 1",
        "ON ? 1 : minorOf(block, slot) + 1",
        "replay",
    ),
    "whole counter": Mutant(
        ("tree",), FORMATS, "get(block, slot) + 1", "ON ? 1 : get(block, slot) + 1", "replay", WIDE
    ),
    # Faults of other kinds, which show that the other checks can fail.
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
    files = [STAMPS, XTS, TREE, HASHES, FORMATS, *SCHEMES, EXAMPLE]
    (folder / "mutants.cc").write_text(PRELUDE + rename + "".join(map(source_of, files)))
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
    assert "round trips" not in failed


def test_the_default_replay_campaign_tests_the_tree(with_mutant):
    words = ["attack", "patricia", "--kind=replay", "--set=guard.scheme=mutant-tree"]
    scores = [with_mutant(name, *words)[1][0] for name in ("", "hash of a counter block")]
    assert [(each["detected"], each["missed"]) for each in scores] == [(100, 0), (0, 100)]
