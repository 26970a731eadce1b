"""`python -m waveprof` is the waveprof command. With --scheduler, it reads on a Dask cluster."""

from __future__ import annotations

import itertools
import os
import signal
import sys

from . import _command, _files
from ._errors import Error


def _is_for_cluster(words: list[str]) -> bool:
    """What follows "--" belongs to a profiled program, and help is the program's."""
    own = {word.partition("=")[0] for word in itertools.takewhile("--".__ne__, words)}
    return "--scheduler" in own and words[0] != "profile" and not own & {"-h", "--help"}


def main() -> int:
    words = sys.argv[1:]
    if _is_for_cluster(words):
        return _command.run(words)
    try:
        program = str(_files.program())
        # Python ignores these, and so would the program and all that it starts.
        for number in signal.SIGPIPE, signal.SIGXFSZ:
            signal.signal(number, signal.SIG_DFL)
        os.execv(program, [program, *words])
    except (Error, OSError) as error:
        print(f"waveprof: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
