"""An open profile, and what can be asked of it."""

from __future__ import annotations

import ctypes
import logging
from typing import Any, Iterable, Mapping, NoReturn, Optional

from . import _native, _options
from ._arrow import Stream, table_of
from ._errors import UsageError
from ._handle import Handle, options_array
from ._options import PathName, Paths, Value
from ._results import (Document, Finding, Metric, as_preformatted, findings_of, metrics_of,
                       printable)

log = logging.getLogger("waveprof")


def log_note(note: str) -> None:
    log.warning("note: %s", printable(note))


class Profile:
    """What `open` and `open_job` give. Printing it gives the first screen, as a notebook does.

    Threads may share it, and take turns. Its memory is freed by `close`, at the end of a `with`
    block, or with its last reference. All that it has given stays valid.
    """

    def __init__(self, handle: Handle, paths: list[str]) -> None:
        self._open_handle: Optional[Handle] = handle
        self._paths = paths
        self._notes: dict[str, None] = {}

    def _told(self) -> Profile:
        """Logs the notes of opening. One that is opened for a single result has that one's."""
        self._tell(self._handle.listed("note"))
        return self

    @property
    def _handle(self) -> Handle:
        handle = self._open_handle
        if handle is None:
            raise UsageError("the profile is closed")
        return handle

    def _tell(self, notes: Iterable[str]) -> None:
        for note in notes:
            if note not in self._notes:
                self._notes[note] = None
                log_note(note)

    @property
    def notes(self) -> list[str]:
        """What to know about the data, such as a file that is cut short. Results may add some.

        Each is also logged once, as a warning of the logger "waveprof".
        """
        return list(self._notes)

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes. `waveprof query --schema` explains their columns."""
        return self._handle.listed("table_name")

    def table(self, name: str, **options: Value) -> Any:
        """Gives a table of `waveprof query`, as a pyarrow.Table, or without pyarrow as a Table.

        `block` chooses the metrics in "metrics", and `kernel_verbose` shortens kernels' names.
        """
        if name == "findings":
            raise UsageError("findings are no table; pandas.DataFrame and polars.DataFrame take "
                             "the list that findings() gives")
        handle, words = self._handle, options_array(_options.pairs_of(options, _options.OF_TABLE))

        def new_stream() -> Stream:
            stream = Stream()
            handle.run("table", _options.encoded(name), words, ctypes.byref(stream))
            return stream

        return table_of(name, new_stream)

    def findings(self) -> list[Finding]:
        """Gives faults of the data, causes of slowness by falling gain, and time set apart."""
        return findings_of(self.show("analyze", format="json").json())

    def metrics(self, block: Value = None, *, channels: bool = False) -> list[Metric]:
        """Gives each figure of the metric tables, over the kernels that the filters let through.

        `block` is a panel (17, "l2"), a table ("17.2"), a metric ("17.2.3" or its name), or a list
        of those. With `channels`, the L2's tables have a row for each channel.
        """
        return metrics_of(self.show("metrics", format="csv", block=block, channels=channels).text)

    def report(self, path: Optional[PathName] = None, **options: Value) -> Optional[Document]:
        """Writes the offline HTML page to `path`. Without one, gives it for a notebook to show.

        As with the command, an ending such as .json or .md gives the summary in that format.
        """
        _options.check_names(options, _options.OF_SHOW)
        document = self.show("report", output=path, **options)
        return document if path is None else None

    def show(self, command: str = "analyze", *, output: Optional[PathName] = None,
             **options: Value) -> Document:
        """Gives what a command writes, such as show("operators", by="class", format="json").

        The options are those of the command that say what to show. It is also written to `output`,
        whose ending then gives the format.
        """
        form = options["format"] = str(options.get("format") or _options.format_of(
            output, "html" if command == "report" else "text"))
        handle = self._handle
        shown = handle.document("show", _options.encoded(command),
                                _options.pairs_of(options, _options.OF_SHOW))
        self._tell(shown.notes)
        if output is not None:
            handle.save(output, shown.content)
        return Document(_native.text_of(shown.content), form)

    def close(self) -> None:
        self._open_handle = None

    def __enter__(self) -> Profile:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __str__(self) -> str:
        return self.show().text if self._open_handle else repr(self)

    def __repr__(self) -> str:
        more = f" and {len(self._paths) - 1} more" if len(self._paths) > 1 else ""
        state = "" if self._open_handle else "closed "
        return f"<{state}waveprof.Profile {self._paths[0]!r}{more}>"

    def _repr_mimebundle_(self, **wishes: object) -> dict[str, str]:
        screen = str(self)
        return {"text/plain": screen, "text/html": as_preformatted(screen)}

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Profile cannot be pickled; pass on its path, or its tables and findings")


def open(path: Paths, **filters: Value) -> Profile:
    """Reads a file, a directory, or a list of those as one profile.

    The filters are the command's options, with _ for -, as in open("traces", rank=[0, 3],
    kernel="gemm", time="2s-3s", gpu="MI300X"). A list repeats an option, and None leaves it out.
    """
    return open_whole(_options.full_paths(path), filters)._told()


def open_whole(paths: list[str], filters: Mapping[str, Value]) -> Profile:
    """The results give the paths as they are spelt here."""
    handle = Handle(_options.pairs_of(filters, _options.FILTERS))
    handle.run("open_paths", _native.strings(list(map(_options.encoded, paths))), len(paths))
    return Profile(handle, paths)
