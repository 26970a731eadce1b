"""A command line that has --scheduler, whose job is read on a Dask cluster."""

from __future__ import annotations

import argparse
import logging
import os
import sys
from typing import NoReturn

from . import _job, _options
from ._errors import Error, FileError, UsageError
from ._profile import Profile, log, log_note, open_whole
from ._results import printable

_COMMANDS = ("analyze", "kernels", "operators", "steps", "collectives")
_OTHER_NAMES = {"kernel": "-k", "dispatch": "-d", "block": "-b", "normal_unit": "-n",
                "time_unit": "-t", "specs": "-s", "rank": "--nodes"}
_TAKE_SEVERAL = ("-k", "--kernel", "-d", "--dispatch", "--gpu-id", "--stream", "--rank", "--nodes")
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; `waveprof COMMAND --help` lists the options")


def _one_value_each(words: list[str]) -> list[str]:
    """Repeats an option before each of its further values, as in `--rank 1 2`."""
    spelt: list[str] = []
    for word in words:
        may_be_path = "/" in word or not word.isdecimal() and os.path.exists(word)
        if len(spelt) > 1 and spelt[-2] in _TAKE_SEVERAL and word[:1] != "-" and not may_be_path:
            spelt.append(spelt[-2])
        spelt.append(word)
    return spelt


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(allow_abbrev=False, add_help=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--scheduler", required=True)
    parser.add_argument("-p", "--path", action="append", default=[])
    parser.add_argument("-o", "--output")
    parser.add_argument("-q", "--quiet", action="store_true")
    for name in _options.FILTERS + _options.OF_SHOW:
        spellings = ["--" + name.replace("_", "-"), *_OTHER_NAMES.get(name, "").split()]
        parser.add_argument(*spellings, default=None, action=(
            "store_true" if name in _options.FLAGS else
            "append" if name in _options.REPEATABLE else "store"))
    given, others = parser.parse_known_intermixed_args(_one_value_each(words))
    if others:
        raise UsageError(f"{others[0]} is no option, or does not work with --scheduler")
    return given


def _command_and_paths(given: argparse.Namespace) -> tuple[str, list[str]]:
    words = list(given.words)
    command = words.pop(0) if words and words[0] in _COMMANDS else None
    paths = words + given.path
    is_other_command = (not command and words and len(paths) > 1 and words[0].isalpha()
                        and not os.path.exists(words[0]))
    if is_other_command or not paths:
        raise UsageError(f"--scheduler takes one of the commands {', '.join(_COMMANDS)}, and the "
                         "job's directory or files")
    if len(given.path) > 1:
        raise UsageError("each -p is a profile, and --scheduler reads one; give its files no -p")
    return command or "analyze", paths


def _width(is_for_screen: bool) -> int | None:
    """Chooses as the program does."""
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() else 0
    if not width and is_for_screen and sys.stdout.isatty():
        width = os.get_terminal_size().columns
    return min(max(width, 40), 1000) if width else None


def _print(text: str) -> None:
    """It is UTF-8 in any locale."""
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            output.write(text.encode())
    except BrokenPipeError:
        pass  # Its reader, such as head, has seen enough.
    except OSError as error:
        raise FileError(f"cannot write to standard output: {error.strerror}") from None


def _open(command: str, paths: list[str], given: argparse.Namespace) -> Profile:
    """Opens on the cluster, unless its digests could not give what is asked for."""
    filters = {name: getattr(given, name) for name in _options.FILTERS}
    if given.by not in (None, "kernel", "shape"):
        log_note(f"This is read whole, on this machine, since --by {given.by} needs single events.")
        return open_whole(paths, filters)
    if command == "collectives" and given.rank:
        log_note("This is read on this machine. Workers only match collectives without --rank.")
        return _job.open_named(paths, None, filters)
    return _job.open_named(paths, given.scheduler, filters)


def _run(words: list[str]) -> None:
    given = _parse(words)
    command, paths = _command_and_paths(given)
    output = None if given.output == "-" else given.output
    given.width = given.width or _width(output is None)
    log.setLevel(logging.ERROR if given.quiet else logging.WARNING)
    options = {name: getattr(given, name) for name in _options.OF_SHOW}
    document = _open(command, paths, given).show(command, output=output, **options)
    if output is None:
        _print(document.text)


def run(words: list[str]) -> int:
    """Gives the exit status."""
    try:
        _run(words)
    except Error as error:
        print(f"waveprof: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
