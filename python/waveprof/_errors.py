"""The exceptions. Each holds one sentence, which is the library's wherever the library failed."""


class Error(Exception):
    """Any failure of waveprof's."""


class OutOfMemoryError(Error, MemoryError):
    """The profile does not fit in memory."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class FormatError(Error):
    """The input is damaged, or no profile."""


class LimitError(Error):
    """The input passes a documented limit."""


class EmptyError(Error):
    """Nothing of what was asked for was recorded, or the filters select nothing."""


class UsageError(Error, ValueError):
    """The request makes no sense, whatever the input."""


class LibraryError(Error):
    """libwaveprof or the waveprof program is missing, or does not suit this package."""


class ClusterError(Error):
    """Dask's scheduler or its workers cannot do the work."""


# By the members of enum waveprof_status.
_BY_STATUS = {1: OutOfMemoryError, 2: FileError, 3: FormatError, 4: LimitError, 5: EmptyError,
              6: UsageError}


def error_of(status: int, message: str) -> Error:
    return _BY_STATUS.get(status, Error)(message)
