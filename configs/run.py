"""Run a program on a CryptoGuard platform, straight from gem5:

gem5.opt configs/run.py PROGRAM [--set KEY=VALUE]... [--baseline] [-- ARGS]
"""

from __future__ import annotations

import argparse
import configparser
import importlib.util
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import m5

import counting
import simulation


def import_package() -> None:
    """Load the package that this file came with, and nothing that is installed beside it."""
    if importlib.util.find_spec("tomllib") is None:
        m5.util.fatal(
            "this script needs a gem5 with Python 3.11; `cryptoguard run` works with older"
        )
    root = Path(__file__).resolve().parent.parent
    package = root if (root / "__init__.py").exists() else root / "analysis" / "cryptoguard"
    spec = importlib.util.spec_from_file_location("cryptoguard", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["cryptoguard"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["cryptoguard"])


def parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", help="a static program, or a manifest")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--baseline", action="store_true", help="leave the guard out")
    parser.add_argument("--threaded", action="store_true", help="one program on all the cores")
    parser.add_argument("--dump-memory", metavar="FILE")
    parser.add_argument("--max-instructions", type=int, metavar="N")
    parser.add_argument("--fast-forward", type=int, metavar="N", help="run N in atomic mode first")
    parser.add_argument("--checkpoint", metavar="DIR", help="take a checkpoint, and go on")
    parser.add_argument("--checkpoint-at", type=int, default=1, metavar="N", help="after N more")
    parser.add_argument("--restore", metavar="DIR", help="start from a checkpoint")
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:split])
    if options.baseline and options.dump_memory:
        parser.error("--dump-memory needs the guard, which --baseline leaves out")
    if options.restore and not (Path(options.restore) / "m5.cpt").is_file():
        parser.error(f"{options.restore} holds no checkpoint")
    options.metadata_apart = False
    if options.restore:
        saved = configparser.ConfigParser(interpolation=None, strict=False)
        saved.read(Path(options.restore) / "m5.cpt", encoding="latin-1")
        if options.baseline and "system.guard" in saved:
            parser.error(f"{options.restore} holds ciphertext, which --baseline cannot read")
        # An unguarded checkpoint has no room for tags in its memory.
        options.metadata_apart = "system.guard" not in saved or saved.getboolean(
            "system.guard", "metadata_apart", fallback=False
        )
    return options, words[split + 1 :]


def run(options: argparse.Namespace, arguments: list[str]) -> int:
    from cryptoguard import settings
    from cryptoguard.programs.catalog import find_workload
    from cryptoguard.programs.markers import marker_facts
    from cryptoguard.programs.staging import staged
    from cryptoguard.programs.threads import settled
    from cryptoguard.support.errors import InputError

    point = settings.resolve(settings.assignments(options.set))
    workload = find_workload(options.workload, arguments)
    if workload.mix:
        raise InputError("a mix needs `cryptoguard run --backend gem5`")
    if "chip" in point.platform:
        raise InputError("firmware needs `cryptoguard run --backend gem5`")
    if point["dcache.write"] == "through":
        raise InputError(
            "gem5's caches write back, so dcache.write=through needs the built-in back end"
        )
    if point["skip"] and (options.restore or options.fast_forward):
        raise InputError("skip cannot go with --restore or --fast-forward; use warmup")
    if point["loop"]:
        raise InputError("gem5 cannot start a program again, so loop needs the built-in back end")
    if point["fast_forward"] and options.fast_forward:
        raise InputError("give fast_forward or --fast-forward, and not both")
    if options.restore:
        # A checkpoint restores into the CPUs named system.cpu, which the flag makes atomic.
        options.fast_forward = options.fast_forward or point["fast_forward"]
    facts = marker_facts(workload.program, point.platform)
    facts["awaits_marker"] &= not options.restore
    copies = 1 if options.threaded or settled(workload).threaded else point["cores"]
    with ExitStack() as stack:
        stages = [stack.enter_context(staged(workload)) for _ in range(copies)]
        result = simulation.simulate(
            {
                **vars(options),
                "platform": point.platform,
                "guard": None if options.baseline else point.guard,
                "guests": [stage.description() | facts for stage in stages],
                "dump": options.dump_memory,
            }
        )
        for index, stage in enumerate(stages):
            sys.stdout.buffer.write(stage.stdout.read_bytes())
            sys.stderr.buffer.write(stage.stderr.read_bytes())
            kept = Path(m5.options.outdir) / f"guest{index}"
            shutil.copytree(stage.directory, kept, dirs_exist_ok=True)

    print(f"{result['cause']}, at tick {m5.curTick()} with code {result['code']}", file=sys.stderr)
    if result["cause"] == counting.FULL:
        return 0
    if result["cause"] in simulation.ENDINGS:
        return int(result["code"] != workload.expected_exit)
    return int(result["code"]) or 1


def main() -> int:
    options, arguments = parse(sys.argv[1:])
    import_package()
    from cryptoguard.support.errors import CryptoGuardError

    try:
        return run(options, arguments)
    except CryptoGuardError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status


sys.exit(main())
