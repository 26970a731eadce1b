"""`python -m waveprof` is the waveprof command."""

import os
import signal
import sys

from . import _files
from ._errors import Error


def main() -> int:
    try:
        program = str(_files.program())
        # Python ignores these, and so would the program and all that it starts.
        for number in signal.SIGPIPE, signal.SIGXFSZ:
            signal.signal(number, signal.SIG_DFL)
        os.execv(program, [program, *sys.argv[1:]])
    except (Error, OSError) as error:
        print(f"waveprof: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
