"""Compile a bundled program, and its twin with symbols: compile_guest.py ELF TWIN FLAG...

The program is stripped, since its hash is cited and symbols can hold paths of this machine.
Asking zig for an unstripped one would have it build its whole C library a second time. So the
twin is the program's own link, run again without the flag that strips.
"""

import os
import re
import subprocess
import sys

ZIG = [sys.executable, "-m", "ziglang"]


def compile_guest(program: str, twin: str, *flags: str) -> None:
    done = subprocess.run(
        [*ZIG, "cc", *flags, "-o", program],
        env={**os.environ, "ZIG_VERBOSE_LINK": "1"},
        stderr=subprocess.PIPE,
    )
    said = os.fsdecode(done.stderr)
    if done.returncode:
        sys.exit(said)
    # zig quotes nothing, but every path here is absolute or follows an option.
    before, after = said.splitlines()[-1].split(f" -o {program} ")
    options = [word for word in before.split() if word != "-s"]
    subprocess.run([*ZIG, *options, "-o", twin, *re.split(" (?=/|--)", after)], check=True)


if __name__ == "__main__":
    compile_guest(*sys.argv[1:])
