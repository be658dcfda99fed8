"""The commands and their options."""

from __future__ import annotations

import argparse
from typing import Any

from cryptoguard.support.version import full_version

_WORKLOAD = "a bundled name, a manifest, a static program or a trace"
_OR_A_MIX = f"{_WORKLOAD}; or A+B, for one on each core"

_REPEATED: dict[str, Any] = {"action": "append", "default": []}
_PAIRS = {**_REPEATED, "metavar": "KEY=VALUE"}
_WORKLOADS = {**_REPEATED, "dest": "workloads", "metavar": "WORKLOAD"}

_OPTIONS: dict[str, dict[str, Any]] = {
    "--set": {**_PAIRS, "help": "a setting"},
    "--json": {"action": "store_true", "help": "print one JSON value and nothing else"},
    "--backend": {"metavar": "builtin|gem5", "help": "builtin, unless --gem5 is given"},
    "--gem5": {"metavar": "PATH", "help": "the gem5 binary (default: $CRYPTOGUARD_GEM5)"},
    "--max-instructions": {"metavar": "N", "help": "fail a run that goes on for longer"},
    "--timeout": {"metavar": "SECONDS", "help": "fail a run that takes more host time"},
    "--unequal-work": {"metavar": "PCT", "help": "how far the two runs' instructions may differ"},
    "--mibench": {"metavar": "DIR", "help": "a MiBench tree, already compiled"},
    "--stdin": {"metavar": "FILE", "help": "the program's input; - reads a pipe"},
    "--out": {"metavar": "DIR", "required": True, "help": "where the results go"},
    "--jobs": {"type": int, "metavar": "N", "help": "runs at a time (default: one for each core)"},
    "--trace-format": {"metavar": "NAME", "help": "a trace's format, if its content leaves doubt"},
    "--trace-unit": {"metavar": "BYTES", "help": "the unit of a trace's addresses (default: 1)"},
    "--trace-caches": {
        "action": argparse.BooleanOptionalAction,
        "help": "whether to send a trace of misses or of gem5's packets through the caches",
    },
    "--trace-clock": {
        "metavar": "CLOCK",
        "help": "what a trace's times count, if not its tool's usual clock",
    },
    "--trace-addresses": {
        "metavar": "KIND",
        "help": "physical, virtual or packed (default: as its format has them)",
    },
    "--seed": {"default": "0", "metavar": "S", "help": "of the random choices (default: 0)"},
    "--simpoints": {"metavar": "FILE", "help": "the intervals that SimPoint chose"},
    "--weights": {"metavar": "FILE", "help": "SimPoint's weights for them"},
    "--interval": {"metavar": "N", "help": "the instructions in each"},
}
_TRACE = tuple(name for name in _OPTIONS if name.startswith("--trace-"))
_HOST = ("--backend", "--gem5")
_SIMULATION = ("--set", *_HOST, "--max-instructions", "--timeout", *_TRACE)
_COMPARISON = (*_SIMULATION, "--stdin", "--unequal-work", "--mibench")
#: The commands that give the words after -- to their program.
_WITH_ARGUMENTS = ("run", "attack", "profile", "trace")


class _WithSettings(argparse.ArgumentParser):
    """Lists the schemes' settings, but only when asked, since that loads the core."""

    takes_settings = False

    def format_help(self) -> str:
        if not self.takes_settings:
            return super().format_help()
        from cryptoguard.settings.keys import scheme_settings

        lines = [
            f"  {each['key']}={each['default']}\n      {each['meaning']} ({each['values']})"
            f"\n      for {each['schemes']}"
            for each in scheme_settings()
        ]
        heading = "settings of the schemes, with their defaults (the manual has the rest):"
        return "\n".join([super().format_help(), heading, *lines, ""])


def _parser() -> argparse.ArgumentParser:
    parser = _WithSettings("cryptoguard", description="What memory encryption costs.")
    parser.add_argument("--version", action="version", version=f"cryptoguard {full_version()}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *options: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose)
        sub.takes_settings = "--set" in options
        for option in options:
            sub.add_argument(*(["-j"] if option == "--jobs" else []), option, **_OPTIONS[option])
        return sub

    purpose = "run one workload with the guard and without"
    run = command("run", purpose, *_COMPARISON, "--json")
    run.add_argument("workload", help=f"{_OR_A_MIX}. Its own arguments follow --")
    run.add_argument("--stdout", metavar="FILE", help="save the protected guest's output")
    run.add_argument("--dump-memory", metavar="FILE", help="save off-chip memory as JSON Lines")
    run.add_argument("--timeline", metavar="FILE", help="save the figures over time as CSV")

    purpose = "run workloads over settings, as in --set dcache.size=2KiB,4KiB"
    sampled = ("--simpoints", "--weights", "--interval")
    sweep = command("sweep", purpose, *_COMPARISON, "--out", "--jobs", *sampled)
    sweep.add_argument("experiment", nargs="?", help="an experiment file, or a bundled one's name")
    sweep.add_argument("-w", "--workload", **_WORKLOADS, help=_OR_A_MIX)
    sweep.add_argument(
        "--config", metavar="BOARD.py", help="a gem5 script of your own; its arguments follow --"
    )
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, or 'slurm'")
    meaning = "write each run's figures over time, and plot them"
    sweep.add_argument("--timeline", action="store_true", help=meaning)

    purpose = "the added cycles by function and by data object"
    limits = ("--max-instructions", "--timeout")
    profile = command("profile", purpose, "--set", *limits, "--stdin", "--mibench", "--json")
    profile.add_argument("workload", help=f"{_WORKLOAD}; its own arguments follow --")
    meaning = "give the guard.ranges that covers these objects, and its overhead"
    profile.add_argument("--protect", **_REPEATED, metavar="NAME", help=meaning)

    purpose = "write what passes a workload's last cache, for a replay on either back end"
    trace = command("trace", purpose, "--set", *limits, *_TRACE, "--stdin", "--mibench", "--json")
    trace.add_argument("workload", help=f"{_WORKLOAD}; its own arguments follow --")
    trace.add_argument(
        "--out", metavar="FILE", required=True, help="compressed if it ends in .gz, .xz or .zst"
    )

    purpose = "run the experiments of Zhang et al. 2021, and write their report"
    command("reproduce", purpose, *_HOST, "--mibench", "--out", "--jobs")

    purpose = "set our figures beside published ones, and write their report"
    study = command("study", purpose, "--set", *_HOST, "--out", "--jobs")
    study.add_argument("name", metavar="baselines|silicon|rtl|leakage|boot|offload")
    meaning = f"for baselines, rtl and boot: {_WORKLOAD}"
    study.add_argument("-w", "--workload", **_WORKLOADS, help=meaning)
    meaning = "a parameter of the study; its report lists them"
    study.add_argument("--param", **_PAIRS, dest="parameters", help=meaning)

    report = command("report", "write a sweep's tables, figures and page again")
    report.add_argument("directory", help="the --out directory of a sweep, or a run's timeline")
    meaning = "normalise performance to this scheme; none is the unprotected run"
    report.add_argument("--baseline", metavar="SCHEME", help=meaning)
    meaning = "keep only the rows with this workload or setting; commas part several values"
    report.add_argument("--where", action="append", metavar="KEY=VALUE", help=meaning)
    meaning = "another name for a workload, a scheme or a swept value"
    report.add_argument("--label", action="append", dest="labels", metavar="OLD=NEW", help=meaning)
    report.add_argument("--log", action="store_true", help="use logarithmic axes")
    report.add_argument("--out", metavar="DIR", help="write here, and leave the sweep's own report")
    report.add_argument("--x", metavar="KEY", help="a setting or 'workload', to go across a figure")
    report.add_argument("--series", metavar="KEY", help="another, with a series for each value")
    report.add_argument("--y", metavar="COLUMN", help="a column of results.csv, to go up it")
    report.add_argument(
        "--budget",
        metavar="PCT|TIME",
        help="list the designs within this overhead, or whose firmware's regions keep to this time",
    )
    report.add_argument(
        "--worst-region", action="store_true", help="hold firmware's longest region to PCT"
    )

    compare = command(
        "compare", "the overhead between two gem5 runs, from their statistics", "--json"
    )
    compare.add_argument("baseline")
    compare.add_argument("protected")
    compare.add_argument(
        "--dump", type=int, metavar="N", help="which dump: from 1, or -1 for the last"
    )

    purpose = "change off-chip memory while a guest runs"
    attack = command("attack", purpose, *_SIMULATION, "--stdin", "--seed", "--json")
    attack.add_argument("workload", help=_OR_A_MIX)
    meaning = "spoof, relocate, replay or crash (default: the first three)"
    attack.add_argument("--kind", **_REPEATED, dest="kinds", metavar="KIND", help=meaning)
    attack.add_argument("--trials", default="100", metavar="N", help="of each kind (default: 100)")
    attack.add_argument("--address", help="make one injection, at this physical address")
    attack.add_argument("--cycle", help="and at this cycle")
    attack.add_argument("--keep", action="store_true", help="do not undo that injection")

    engines = command(
        "engines", "latency, throughput, area and power of each engine", "--json", *_HOST
    )
    engines.add_argument("files", nargs="*", metavar="ENGINE.toml", help="engines of your own")
    engines.add_argument("--measure", action="store_true", help="measure the software costs again")

    command("schemes", "each scheme, with its settings", "--json")

    purpose = "put a scheme through the conformance check"
    check = command("check-scheme", purpose, "--set", "--seed", "--json")
    check.add_argument("scheme", help="its name; $CRYPTOGUARD_SCHEMES names files of your own")

    build = command("build-scheme", "compile schemes of your own, for a gem5 script of your own")
    build.add_argument("source", metavar="SCHEME.cc")
    build.add_argument("--out", metavar="LIBRARY.so", required=True)

    command("doctor", "check the installation, and gem5 if one is named", "--gem5", "--json")
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    passes_on = "--" in words and (
        words[0] in _WITH_ARGUMENTS or any(each.startswith("--config") for each in words)
    )
    split = words.index("--") if passes_on else len(words)
    parser = _parser()
    options, extra = parser.parse_known_args(words[:split])
    if extra:
        is_for_a_program = options.command == "sweep" and "--" in words[:split]
        advice = "; in a sweep, a program's arguments go in its manifest" * is_for_a_program
        parser.error(f"unrecognized arguments: {' '.join(extra)}{advice}")
    if options.command in _WITH_ARGUMENTS:
        options.args = words[split + 1 :]
    elif passes_on:
        options.config_args = words[split + 1 :]
    return options
