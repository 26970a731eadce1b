"""Why a program is slow on an AMD GPU, from any profile that the waveprof command reads.

    import waveprof

    profile = waveprof.open("trace.json.gz")
    for finding in profile.findings():
        print(finding.rule, finding.bound_percent, finding.advice)
    kernels = profile.table("kernels")

All analysis is done by libwaveprof, so the results are those of the command.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._arrow import Table
from ._diff import Diff, diff
from ._errors import (ClusterError, EmptyError, Error, FileError, FormatError, LibraryError,
                      LimitError, OutOfMemoryError, UsageError)
from ._job import open_job
from ._native import version as _version
from ._profile import Profile, open
from ._results import Document, Finding, Metric, Record, Rows

__all__ = [
    "ClusterError", "Diff", "Document", "EmptyError", "Error", "FileError", "Finding",
    "FormatError", "LibraryError", "LimitError", "Metric", "OutOfMemoryError", "Profile", "Record",
    "Rows", "Table", "UsageError", "diff", "open", "open_job"]

# A type checker that saw __getattr__ would accept any misspelt name.
if _TYPE_CHECKING:
    __version__: str
else:
    def __getattr__(name: str) -> str:
        """The version is the library's, which is not loaded before it is needed."""
        if name == "__version__":
            return _version()
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# Tracebacks and pickles then have the public names, which last.
for _name in __all__:
    globals()[_name].__module__ = __name__
