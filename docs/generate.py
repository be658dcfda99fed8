"""Write docs/reference/ from the installed package. With --check, only list what is out of date."""

from __future__ import annotations

import argparse
import ast
import inspect
import os
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

# Importing the settings would add the user's own schemes to the pages.
os.environ.pop("CRYPTOGUARD_SCHEMES", None)

from cryptoguard.cli.parser import _parser
from cryptoguard.reports.drawing.styles import MAX_SERIES
from cryptoguard.results import columns
from cryptoguard.settings import declared, keys, resolve
from cryptoguard.settings.definitions import (
    DRAMS,
    KEYS,
    OWN,
    SERIAL_MEMORIES,
    UNCOUNTED,
    presets,
)
from cryptoguard.settings.engines import _FACTS, _TIMING, preset_engines
from cryptoguard.settings.kinds import Key
from cryptoguard.settings.part_definitions import PARTS
from cryptoguard.support.files import read_toml
from cryptoguard.support.native import core
from cryptoguard.support.paths import WORKLOADS

DOCS = Path(__file__).resolve().parent
PLUGIN = DOCS.parent / "src/mem/crypto_guard"
#: An argument as it is written, and its meaning.
Argument = tuple[str, str]
#: A page is a series of paragraphs, headings and tables.
Blocks = Iterator[str]

DRAM_PARTS = {
    "ddr3": ("`DDR3_1600_8x8`", 12.8),
    "ddr4": ("`DDR4_2400_8x8`", 19.2),
    "ddr5": ("`DDR5_6400_4x8`; a DIMM has two", 25.6),
    "ddr5-4800": (
        "the same at 4,800 MT/s, with [our controller](../servers.md#a-cloud-server)",
        19.2,
    ),
    "lpddr5": ("`LPDDR5_6400_1x16_BG_BL32`", 12.8),
    "hbm2": ("two pseudo-channels of `HBM_2000_4H_1x64`; a stack has eight channels", 32),
}
PLATFORMS = {
    "paper": "The small in-order system of Zhang et al. It has every key's default.",
    "cloud": "Eight cores of [a measured server](../servers.md#a-cloud-server).",
    "modern": "A desktop-like system. All of it is assumed.",
    "server": "Table I of the [Morphable Counters paper](../baselines.md). That paper has no L1s "
    "and no engine, so those are `modern`'s. Its cores are four wide, and these eight. It has all "
    "MACs in ECC bits, where here each scheme places its own.",
    "micro2018": "`server`, with that paper's four-wide cores.",
    "mcu": "A microcontroller like the ESP32-C3, for [firmware](../firmware.md).",
    "virt": "The RAM of QEMU's `virt` machine, for firmware that is linked for it.",
}
NOTES = {
    "Causes of the added cycles": "These add up to protected cycles less baseline cycles. They "
    "are empty unless the core [stalls for every fill](../timing.md), so an estimate has none.",
    "Storage": "These are for all protected memory, touched or not.",
}
WARNINGS = f"""\
- a trace, which has no real data
- a system call that was refused or faked
- a workload that ends before `measure` is reached
- a last cache that misses less than once in 10,000 instructions
- `guard.protect=data`, where instructions make over a quarter of the reads from memory
- [few layouts, or skewed ones](../choosing.md)
- exact and estimated rows in one report
- rows from different simulators
- a setting that the scheme ignores, and an axis that changes no cycle count
- a scheme for read-only memory that is given a write
- protection that no timed access reaches
- firmware that overloads the core, or takes interrupts but never idles
- firmware whose two runs differ by over 5% in their work
- a DMA stream with underruns
- a negative overhead
- engines that are busy for over 80% of a run
- series beyond the {MAX_SERIES} that a plot draws, by name"""


def code(*words: object) -> str:
    return ", ".join(f"`{word}`" for word in words if word != "")


def table(heads: str, rows: Iterable[Iterable[object]]) -> str:
    names = heads.split(", ")
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (names, ["---"] * len(names), *cells))


def assigned(settings: Mapping[str, Any]) -> str:
    return code(*(f"{key}={keys.show(key, value)}" for key, value in settings.items()))


def setting(name: str, key: Key) -> list[str]:
    default = key.if_unset or code(keys.show(name, key.default))
    return [code(name), default, key.takes, key.help]


def settings_page() -> Blocks:
    heads = "Key, Default, Values, Meaning"
    of_schemes = {f"guard.{declared.PARAMETERS[n].setting}": s for n, s in declared.USERS.items()}
    counting = ("region", *UNCOUNTED, "measure", "loop", "layout")
    guard = [name for name in KEYS if name.startswith("guard.") and name not in of_schemes]
    platform = [name for name in KEYS if name not in (*counting, *guard, *of_schemes)]

    def listing(names: Iterable[str]) -> str:
        return table(heads, (setting(name, KEYS[name]) for name in names))

    yield "# Every setting"
    yield "[Settings](../settings.md) explains how to give these keys to a run."
    yield from ("## Platform", listing(platform), "## Kinds of memory")
    yield "The timing of the two serial memories is assumed."
    serial = SERIAL_MEMORIES.items()
    yield table("`memory`, Sets", ((code(name), assigned(each)) for name, each in serial))
    yield "Each [DRAM](../dram.md) has its own timing. With `hbm2`, a line has at most 64 bytes."
    drams = ((code(name), *DRAM_PARTS[name]) for name in DRAMS)
    yield table("`memory`, One channel is gem5's, Peak in GB/s", drams)
    yield "## What is counted"
    yield "See [regions](../regions.md) and [layouts](../choosing.md) for examples."
    yield from (listing(counting), "## Guard")
    yield "The [catalog](catalog.md) lists the schemes and the engines."
    yield from (listing(guard), "## Schemes")
    yield (
        "Each scheme declares its own settings and ignores the others, so that one sweep can cover "
        "several. `cryptoguard schemes` also lists those of [your own](../own-scheme.md)."
    )
    rows = ([*setting(name, KEYS[name]), code(*users)] for name, users in of_schemes.items())
    yield table(f"{heads}, Schemes", rows)
    yield (
        "The prototype of Zhang et al. has 8-bit timestamps. A default of `own` follows the "
        "scheme, and results record the value that it stood for:"
    )
    own = [name for name in of_schemes if KEYS[name].default == OWN]
    yield table(
        f"Scheme, {code(*own)}",
        ([code(name), *(own_value(name, key) for key in own)] for name in of_schemes[own[0]]),
    )
    yield "## A chip's memories, devices and DMA streams"
    yield (
        "These describe a [chip for firmware](../firmware.md), in place of the one memory above. "
        "A memory starts and ends at a multiple of 4 KiB."
    )
    for family, fields in PARTS.items():
        yield table(heads, (setting(f"{family}.NAME.{name}", key) for name, key in fields.items()))
    yield "## Platform presets"
    yield "[Their file](../../configs/platforms.toml) says what is published and what is assumed."
    given = {name: keys.parse_settings(each) for name, each in presets()["platform"].items()}
    yield table("`platform`, Is", ((code(name), PLATFORMS[name]) for name in given))
    yield "A blank is a key that the preset does not set."
    shown = {n: {k: code(keys.show(k, v)) for k, v in given[n].items()} for n in given if given[n]}
    used = dict.fromkeys(key for each in shown.values() for key in each)
    rows = ([code(key), *(each.get(key, "") for each in shown.values())] for key in used)
    yield table(f"Key, {code(*shown)}", rows)


def own_value(scheme: str, key: str) -> str:
    value = resolve({"guard.scheme": scheme})[key]
    return code(keys.show(key, value)) if declared.is_used(key, scheme) else ""


def columns_page() -> Blocks:
    yield "# Columns, statuses and warnings"
    yield (
        "These are the fields of `run --json`, of a sweep's [`results.csv`](../results.md) and of "
        "the frames in Python. A row also has each [setting](settings.md) under its key, with "
        "sizes in bytes. Below, `N` stands for a number and `NAME` for a name."
    )
    for topic, meanings in columns.MEANINGS.items():
        yield from (f"## {topic}", NOTES.get(topic, ""))
        yield table("Column, Meaning", ((code(name), text) for name, text in meanings.items()))
    yield from ("## Statuses", "A row whose status is not `ok` has no measured figures.")
    yield table("`status`, Meaning", ((code(k), text) for k, text in columns.STATUSES.items()))
    yield from ("## Warnings", "Results give a [warning](../results.md#warnings) for:", WARNINGS)


def prose(text: str) -> str:
    """Plain text, kept from being read as Markdown."""
    return re.sub(r"([*<])", r"\\\1", text.replace("%%", "%"))


def spelling(action: argparse.Action) -> str:
    name = str(action.metavar or action.dest.upper())
    if not action.option_strings:
        return {"?": f"[{name}]", "*": f"[{name} ...]", "+": f"{name} ..."}.get(
            str(action.nargs), name
        )
    return ", ".join(action.option_strings) + ("" if action.nargs == 0 else f" {name}")


def repeated(lists: Iterable[Collection[Argument]]) -> list[Argument]:
    """Each argument that means the same in several lists, with its commonest meaning."""
    counts = Counter(each for arguments in lists for each in arguments)
    commonest = {name: meaning for (name, meaning), _ in reversed(counts.most_common())}
    return sorted(each for each in commonest.items() if counts[each] > 1)


def options(parser: argparse.ArgumentParser) -> dict[Argument, argparse.Action]:
    shown = [a for a in parser._actions if a.dest != "help"]
    shown.sort(key=lambda action: bool(action.option_strings))
    again: dict[type, str] = {argparse._AppendAction: " (may be repeated)"}
    return {(code(spelling(a)), prose(a.help or "") + again.get(type(a), "")): a for a in shown}


def commands_page() -> Blocks:
    yield "# Commands"
    yield (
        "`cryptoguard COMMAND --help` prints the same options, and `cryptoguard --version` prints "
        "the [version](../results.md#versions). The commands are also [functions](python.md)."
    )
    (commands,) = (a for a in _parser()._actions if isinstance(a, argparse._SubParsersAction))
    taken = {name: options(parser) for name, parser in commands.choices.items()}
    shared = repeated([k for k, a in each.items() if a.option_strings] for each in taken.values())
    yield from ("## Shared options", table("Option, Meaning", shared))
    for name, parser in commands.choices.items():
        actions = taken[name].values()
        needed = [spelling(a) for a in actions if a.required or not a.option_strings]
        usage = " ".join(
            ["cryptoguard", name, *needed, *["[OPTIONS]"] * (len(needed) < len(actions))]
        )
        names = [a.option_strings[0] for each, a in taken[name].items() if each in shared]
        more = f" It takes the [shared](#shared-options) {code(*names)}." * bool(names)
        yield from (f"## `{name}`", f"{code(usage)}: {prose(parser.description)}.{more}")
        if own := [each for each in taken[name] if each[1] and each not in shared]:
            yield table("Argument, Meaning", own)
    yield "## Exit status"
    exits = {
        0: "The command is done.",
        1: "A run failed.",
        2: "The usage or an input was bad.",
        3: "There was an integrity violation that was not a scored attack.",
        "130, 143, 129": "Ctrl-C, SIGTERM or SIGHUP stopped it. It cleans up after each.",
    }
    yield table("Status, Meaning", exits.items())


def signature(node: ast.FunctionDef | ast.ClassDef) -> str:
    """From the source, since how a type prints depends on the version of Python."""
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(map(ast.unparse, node.bases))
        fields = [ast.unparse(each) for each in node.body if isinstance(each, ast.AnnAssign)]
        return "\n    ".join([f"class {node.name}" + f"({bases})" * bool(bases), *fields])
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    arguments = ast.unparse(node.args).replace("=", " = ")
    if len(line := f"{node.name}({arguments}){returns}") <= 80:
        return line
    # The tildes keep each parameter on one line.
    words = " ".join(
        each.replace(" ", "~") for each in re.split(r"(?<=,) (?=\*|/|\w+:)", arguments)
    )
    filled = textwrap.indent(textwrap.fill(words, 84, break_on_hyphens=False), "    ")
    return f"{node.name}(\n{filled.replace('~', ' ')}\n){returns}"


def described(docstring: str) -> list[Argument]:
    """Those in its section Args."""
    section = docstring.partition("\nArgs:\n")[2].partition("\n\n")[0]
    found = re.findall(r"^    (\S+): (.*)", re.sub(r"\n {8}", " ", section), re.M)
    return [(code(name), meaning) for name, meaning in found]


def paragraph(block: str, shared: Collection[Argument]) -> str:
    """One of a docstring."""
    if block.startswith("Args:\n"):
        own = (each for each in described(f"\n{block}") if each not in shared)
        return "\n".join(f"- {name}: {meaning}" for name, meaning in own)
    return block.replace("Returns:\n", "**Returns:**\n").replace("\n    ", "\n")


def python_page() -> Blocks:
    yield "# Python API"
    yield "[Sweeps](../sweeps.md) shows these in use. `pd` is pandas."
    for path in ("cryptoguard", "cryptoguard.settings", "cryptoguard.crypto"):
        module = import_module(path)
        yield from (f"## `{path}`", inspect.cleandoc(module.__doc__ or ""))
        own = [k for k, v in vars(module).items() if getattr(v, "__module__", "") == path]
        names = getattr(module, "__all__", None) or [each for each in own if each[0] != "_"]
        sources = (inspect.getsource(v) for k in names if callable(v := getattr(module, k)))
        nodes: list[Any] = [ast.parse(source).body[0] for source in sources]
        docstrings = {node: ast.get_docstring(node) or "" for node in nodes}
        if shared := repeated(map(described, docstrings.values())):
            yield "These arguments have the same meaning in each function that gives them no other."
            yield table("Argument, Meaning", shared)
        for node, docstring in docstrings.items():
            yield from (f"### `{node.name}`", f"```python\n{signature(node)}\n```")
            yield from (paragraph(block, shared) for block in docstring.split("\n\n"))


def guard_parameters() -> Iterator[tuple[str, str, str, str]]:
    for node in ast.walk(ast.parse((PLUGIN / "CryptoGuard.py").read_text("utf-8"))):
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(kind, [*given, ast.Constant(str(text))])):
                if re.search("Param|Port", ast.unparse(kind)) and name != "declared_values":
                    yield code(name), code(*map(ast.unparse, given)), "", text
    for name, each in declared.PARAMETERS.items():
        default = "the scheme's" if each.follows_scheme else code(each.default)
        yield code(name), default, code(each.setting and f"guard.{each.setting}"), each.help


def guard_statistics() -> Iterator[tuple[str, str]]:
    source = "".join(
        (PLUGIN / f).read_text("utf-8") for f in ("core/counters.hh", "guard_stats.cc")
    )
    for name, text in re.findall(r'\b(?:X|ADD_\w+)\((\w+),[^"\n]*\s*((?:"[^"]*"[\s\\]*)+)', source):
        yield code(name), "".join(re.findall('"([^"]*)"', text))
    yield from ((code(each.name), each.help) for each in core.counters())


def scheme_row(name: str, scheme: Mapping[str, Any]) -> list[str]:
    caught = ", ".join(kind for kind, catches in scheme["catches"].items() if catches)
    caution = "safe only for read-only memory" if scheme["read_only"] else scheme["warning"]
    summary = scheme["summary"] + f" (**{caution}**)" * bool(caution)
    return [code(name), summary, caught or "nothing", code(scheme["engine"])]


def engine_keys() -> Iterator[tuple[str, str, str]]:
    yield code("name"), "the file's", "What results call it"
    yield code("base"), "", "A preset to take the timing from"
    for name, (_, default) in _TIMING.items():
        meaning = "Which formula applies" if name == "mode" else declared.PARAMETERS[name].help
        yield code(name), "required, or the base's" if default is None else code(default), meaning
    yield from ((code(name), "", meaning) for name, (_, meaning) in _FACTS.items())


def conformance_checks() -> Iterator[tuple[str, str]]:
    source = (DOCS.parent / "src/conformance/checks.hh").read_text("utf-8")
    for name, fault in re.findall(r"/\*\* ([a-z ]+): (.*?)\.[\s*]+\*/", source, re.S):
        yield name, re.sub(r"\n \*", "", fault)


def catalog_page() -> Blocks:
    yield from ("# Catalog", "## Schemes")
    yield (
        "Choose one with `guard.scheme`. The third column lists the [attacks](../schemes.md) that "
        "it is built to detect."
    )
    rows = (scheme_row(*each) for each in declared.SCHEMES.items())
    yield table("Scheme, Is, Catches, Default engine", rows)
    yield "These names stand for a scheme with other defaults:"
    presets = ((code(k), assigned(dict(sorted(v.items())))) for k, v in declared.PRESETS.items())
    yield table("Name, Settings", presets)
    yield "## Engines"
    yield (
        "Choose one with `guard.engine`. [Engines](../engines.md) explains the keys that are "
        "assumed, and `cryptoguard engines` prints each one's latency, throughput, area and power."
    )
    engines = (
        (
            code(name),
            code(*each.modes or [each.timing["mode"]]),
            f"{each.facts['source']}. {each.facts.get('note', '')}".strip(),
            code(*each.facts["assumed"]),
        )
        for name, each in preset_engines().items()
    )
    yield table("Engine, Mode, Source, Assumed", engines)
    yield from ("## Engine files", table("Key, Default, Meaning", engine_keys()))
    yield from ("## Kernels", "[Workloads](../workloads.md) says which to use for what.")
    kernels = (
        (code(prefix + manifest.stem), read_toml(manifest)["description"])
        for folder, prefix in (("kernels", ""), ("threads", "threads/"))
        for manifest in sorted((WORKLOADS / folder).glob("*.toml"))
    )
    yield table("Name, Work", kernels)
    yield "## Conformance checks"
    yield "`check-scheme` runs these. The last six run only for what a scheme claims."
    yield table("Check, Fails if", conformance_checks())
    yield "## Parameters in gem5"
    yield "These are the ports and keywords of `CryptoGuard` in [your own script](../gem5.md)."
    yield table("Parameter, Default, Setting, Meaning", guard_parameters())
    yield "## Statistics in gem5"
    yield "The guard writes these to `stats.txt`, with any that your own schemes declare."
    yield table("Statistic, Meaning", guard_statistics())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if any is stale")
    check, stale = parser.parse_args().check, False
    for page in (settings_page, columns_page, commands_page, python_page, catalog_page):
        path = DOCS / "reference" / f"{page.__name__.removesuffix('_page')}.md"
        notice = "<!-- docs/generate.py writes this page from the code. Edit the code. -->"
        text = "\n\n".join(filter(None, [notice, *page()])) + "\n"
        if not check:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text.encode())
        elif not path.exists() or path.read_text("utf-8") != text:
            print(f"docs/reference/{path.name} is out of date; run `make docs`")
            stale = True
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
