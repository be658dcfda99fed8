"""The script that the cryptoguard command gives gem5: job.py JOB.json RESULT.json

It needs nothing of the package, so gem5 may embed another version of Python.
"""

import contextlib
import ctypes
import json
import signal
import sys
from pathlib import Path

import _m5
import m5

import simulation

PR_SET_PDEATHSIG = 1

# A sweep that is killed must not leave simulations running.
with contextlib.suppress(AttributeError):
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)

job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
if _m5.core.TRACING_ON:
    # gem5 turns abort() into exit status 0; only the last system call tells.
    m5.debug.flags["SyscallBase"].enable()
    m5.trace.output("syscalls.txt")
Path(sys.argv[2]).write_text(json.dumps(simulation.simulate(job)), encoding="utf-8")
