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
#: The headers come first, so that their guards keep the real ones out.
PARTS = """
crypto/xts.hh tree/group_cipher.hh schemes/address_pads.hh schemes/timestamped.cc
tree/group_cipher.cc tree/tree_scheme.cc tree/tree_type.cc tree/hash_tree.cc tree/counter_tree.cc
tree/metadata_store.cc formats/whole.cc formats/split.cc formats/morphable.cc
formats/artifact_morphable.cc crypto/sha3.cc
"""
SCHEMES = """
gcm ccm zhang amp_mp ascon tree sgx_mee vault morphable synergy ctr prince xts tdx sev counter_light
"""
FILES = [*PARTS.split(), *(f"schemes/{name}.cc" for name in SCHEMES.split())]
FILES += ["examples/early_gcm.cc", "examples/osiris.cc"]
PRELUDE = """
#include <cstdlib>
#include "mem/crypto_guard/core/scheme.hh"
#define IN_FLIGHT plan && plan->waitFor({plan->serial() - 1, 0}) != NoStep
static const int mutantInForce = std::atoi(std::getenv("MUTANT"));
static bool registerMutant(cryptoguard::SchemeType type)
{ type.name = "mutant-" + type.name; return cryptoguard::registerScheme(type); }
"""
MORPHABLE_UNDER_HASHES = """
static const bool mixed = registerMutant(TreeScheme::type("morph-bmt", "", [](const Config &) {
    return Design{{&morphableCounters()}, 64, 64, 8};
}));
"""
TOKEN = re.compile(r"«.*?»|\w+|\S")


class Mutant(NamedTuple):
    file: str
    schemes: tuple
    settings: tuple
    killer: str
    code: str


def read_mutants():
    heading = None
    for line in Path(__file__).with_name("mutants.txt").read_text("utf-8").splitlines():
        if line.startswith(" "):
            name, killer, code = line.strip().split(" | ")
            yield name, heading._replace(killer=killer, code=code)
        elif line and not line.startswith("#"):
            file, *words = line.split()
            settings = tuple(word for word in words if "=" in word)
            schemes = tuple(word for word in words if "=" not in word)
            heading = Mutant(file.rstrip(":"), schemes, settings, "", "")


MUTANTS = dict(read_mutants())
NUMBERS = {name: number for number, name in enumerate(["", *MUTANTS])}


def source_of(file):
    return ((ROOT if file.startswith("examples") else CORE) / file).read_text()


def uncommented(text):
    return re.sub(r'("(?:\\.|[^"\\\n])*")|//.*|/\*[\s\S]*?\*/', lambda each: each[1] or " ", text)


def additions(name, text):
    """Each place where a mutant adds to the text, with what it adds."""
    tokens = TOKEN.findall(MUTANTS[name].code)
    parts = (
        "()" if "«" in each else re.sub(r"^\w+$", r"\\b\g<0>\\b", re.escape(each))
        for each in tokens
    )
    found = list(re.finditer(r"(?=\S)" + r"\s*".join(parts), text))
    assert len(found) == 1, f"the source has moved under '{name}'"
    for group, added in enumerate((each for each in tokens if "«" in each), 1):
        yield (
            found[0].start(group),
            added[1:-1].replace("ON", f"(mutantInForce == {NUMBERS[name]})"),
        )


def mutated(file, source):
    text = uncommented(source)
    names = [name for name, mutant in MUTANTS.items() if mutant.file == file]
    for at, added in sorted(
        (each for name in names for each in additions(name, text)), reverse=True
    ):
        text = f"{text[:at]} {added} {text[at:]}"
    text = re.sub(r"\bregistered\b", f"registered_{Path(file).stem}", text)
    return re.sub(r"\bregisterScheme\b", "registerMutant", text)


@pytest.mark.parametrize("gap", [" ", "\n\t", " // throw Violation(\n"])
def test_the_mutants_survive_any_layout_of_the_source(gap):
    for file in FILES:
        source = source_of(file)
        respaced = gap.join(TOKEN.findall(uncommented(source)))
        assert TOKEN.findall(mutated(file, respaced)) == TOKEN.findall(mutated(file, source))


@pytest.mark.parametrize("source", ["i < 80;", "ii < 8;", "i < 8; i < 8;", "// i < 8;"])
def test_a_mutant_needs_its_very_tokens_once(source):
    with pytest.raises(AssertionError, match="the source has moved under 'tweak'"):
        mutated("crypto/xts.hh", source)


@pytest.fixture(scope="module")
def with_mutant(cli, once):
    def build(library):
        sources = "".join(mutated(file, source_of(file)) for file in FILES)
        library.with_suffix(".cc").write_text(PRELUDE + sources + MORPHABLE_UNDER_HASHES)
        cryptoguard.build_scheme(library.with_suffix(".cc"), library)

    library = once("mutants.so", build)

    def run(name, *words):
        chosen = {"CRYPTOGUARD_SCHEMES": str(library), "MUTANT": str(NUMBERS[name])}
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
