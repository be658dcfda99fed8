"""The cryptoguard command."""

from __future__ import annotations

import gc
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress

from cryptoguard.cli.parser import parse
from cryptoguard.support.errors import CryptoGuardError, CryptoGuardWarning

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Stopped(KeyboardInterrupt):
    """A signal that should end the command as Ctrl-C does. Its argument is the number."""


def _stop(number: int, _frame: object) -> None:
    # Another, while the workers stop, would end Python under their feet.
    for each in _STOPPING:
        signal.signal(each, signal.SIG_IGN)
    raise _Stopped(number)


def _stop_on_signals() -> None:
    if threading.current_thread() is not threading.main_thread():
        return
    for number in _STOPPING:
        # nohup asks for a hang-up to be ignored.
        if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(number, _stop)


def _say(message: str) -> None:
    print(f"cryptoguard: {message}", file=sys.stderr)


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A workload's name may hold what the locale cannot.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("cryptoguard")
    log.handlers, log.level, log.propagate = [logging.StreamHandler()], logging.INFO, False
    command = None
    # The usual threshold spends a tenth of a short command on the objects of imports.
    gc.set_threshold(50_000)
    _stop_on_signals()
    try:
        options = parse(list(sys.argv[1:] if words is None else words))
        command = options.command
        with warnings.catch_warnings():
            warnings.simplefilter("always", CryptoGuardWarning)
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            # Here, so that --help is quick and a Ctrl-C during the import is handled.
            if command == "run":
                from cryptoguard.cli.running import run

                status: int = run(options)
            else:
                from cryptoguard.cli import commands

                status = getattr(commands, command.replace("-", "_"))(options)
            sys.stdout.flush()
            return status
    except CryptoGuardError as error:
        _say(f"error: {error}")
        return error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        _say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 1
    except KeyboardInterrupt as stop:
        resumable = command in ("sweep", "reproduce")
        # After a hang-up, there may be no terminal to tell.
        with suppress(OSError):
            _say("interrupted" + ("; run the same command to go on" if resumable else ""))
        return 128 + int(stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT)
