"""Where the library and the program are: in the package, or where WAVEPROF_LIBRARY says."""

import os
from pathlib import Path

from ._errors import LibraryError

_PACKAGE = Path(__file__).resolve().parent


def library() -> Path:
    bundled = sorted((_PACKAGE / "lib").glob("libwaveprof.so*"))
    if bundled:
        return bundled[0]
    named = os.environ.get("WAVEPROF_LIBRARY")
    if named:
        return Path(named).absolute()
    raise LibraryError(f"{_PACKAGE} has no libwaveprof; install the wheel, or set WAVEPROF_LIBRARY "
                       "to a build's libwaveprof.so")


def program() -> Path:
    """It lies beside the library in a build, and in bin/ wherever that is installed."""
    folder = library().parent
    for path in folder.parent / "bin" / "waveprof", folder / "waveprof":
        if path.is_file():
            return path
    raise LibraryError(f"there is no waveprof program in {folder} or in {folder.parent / 'bin'}")
