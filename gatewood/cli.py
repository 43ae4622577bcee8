"""The `gatewood` command."""

import argparse
import atexit
import gc
import logging
import os
import signal
import sys
import warnings
from collections import deque
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import version
from io import TextIOWrapper
from pkgutil import iter_modules

from gatewood import commands
from gatewood.models.errors import GatewoodError, GatewoodWarning

CLOSED_PIPE = 141
"""A shell's status for death by SIGPIPE. Windows has no such signal."""


class _Messages(logging.StreamHandler):
    """Several steps may read the same rows, and each then has the same to say of them."""

    def __init__(self) -> None:
        super().__init__(sys.stderr)
        self._latest: deque[str] = deque(maxlen=3)

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._latest:
            self._latest.append(message)
            super().emit(record)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gatewood", description="From data to a verified neural circuit on a Lattice FPGA."
    )
    parser.add_argument("--version", action="version", version=version("gatewood"))
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for _, name, _ in iter_modules(commands.__path__):
        if not name.startswith("_"):
            command = import_module(f"{commands.__name__}.{name}")
            subparser = subparsers.add_parser(
                name, help=command.__doc__, description=command.__doc__
            )
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # Searching for cycles among pandas's and numba's objects, as they load and again at the end,
    # would be a quarter of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    args = build_parser().parse_args(argv)
    log = logging.getLogger("gatewood")
    log.handlers = [_Messages()]
    log.setLevel(logging.INFO)
    log.propagate = False
    # Being terminated or hung up on unwinds as Ctrl-C does, so that no work folder is left.
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with warnings.catch_warnings(action="always", category=GatewoodWarning):
            say_once = cache(log.warning)
            warnings.showwarning = lambda message, *_, **__: say_once("%s", str(message))
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would fail again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except GatewoodError as error:
        log.error("gatewood: %s", error)
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        log.error("gatewood: %s%s", place, error.strerror or error)
        return 1
    except MemoryError:
        log.error("gatewood: out of memory; use fewer rows or columns, or a smaller model")
        return 1
    except KeyboardInterrupt:
        log.error("gatewood: interrupted")
        return 128 + signal.SIGINT
    return 0
