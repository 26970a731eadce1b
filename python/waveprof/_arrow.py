"""Takes tables from the library through Arrow's C stream interface, with or without pyarrow."""

from __future__ import annotations

import ctypes
import importlib
import sys
import threading
import weakref
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from typing import Any, Callable, Iterator, Optional, Union

from . import _native
from ._errors import Error, UsageError
from ._results import Record

Cell = Optional[Union[int, float, str]]
_RELEASE = CFUNCTYPE(None, c_void_p)
_GET = CFUNCTYPE(c_int, c_void_p, c_void_p)


class _Owning(ctypes.Structure):
    """One of Arrow's structs. It owns nothing once it was released, or a consumer has moved it."""

    def __del__(self) -> None:
        if self._b_needsfree_ and self.release:  # A child belongs to its parent.
            self.release(ctypes.addressof(self))


class _Schema(_Owning):
    _fields_ = [("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p),
                ("flags", c_int64), ("n_children", c_int64), ("children", POINTER(c_void_p)),
                ("dictionary", c_void_p), ("release", _RELEASE), ("private_data", c_void_p)]


class _Array(_Owning):
    _fields_ = [("length", c_int64), ("null_count", c_int64), ("offset", c_int64),
                ("n_buffers", c_int64), ("n_children", c_int64), ("buffers", POINTER(c_void_p)),
                ("children", POINTER(c_void_p)), ("dictionary", c_void_p), ("release", _RELEASE),
                ("private_data", c_void_p)]


class Stream(_Owning):
    _fields_ = [("get_schema", _GET), ("get_next", _GET),
                ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)), ("release", _RELEASE),
                ("private_data", c_void_p)]

    def _fill(self, getter: Any, struct: _Owning) -> None:
        if getter(byref(self), byref(struct)):
            raise Error(_native.text_of(self.get_last_error(byref(self)) or b"the table broke off"))

    def formats(self) -> dict[str, bytes]:
        """Gives each column's name and type."""
        schema = _Schema()
        self._fill(self.get_schema, schema)
        fields = map(_Schema.from_address, schema.children[:schema.n_children])
        return {_native.text_of(field.name): field.format for field in fields}

    def batches(self) -> Iterator[_Array]:
        while True:
            batch = _Array()
            self._fill(self.get_next, batch)
            if not batch.release:
                return
            yield batch


def _cells(column: _Array, form: bytes) -> list[Cell]:
    first, end = column.offset, column.offset + column.length
    cells: list[Cell]
    if form == b"u":
        bounds = ctypes.cast(column.buffers[1], POINTER(ctypes.c_int32))[first:end + 1]
        text = _native.bytes_at(column.buffers[2], bounds[-1])
        cells = [text[start:stop].decode() for start, stop in zip(bounds, bounds[1:])]
    elif form == b"l":
        cells = ctypes.cast(column.buffers[1], POINTER(c_int64))[first:end]
    elif form == b"g":
        cells = ctypes.cast(column.buffers[1], POINTER(ctypes.c_double))[first:end]
    else:
        raise Error(f"reading Arrow's type {form.decode()} takes pyarrow")
    if not column.null_count or not column.buffers[0]:
        return cells
    known = _native.bytes_at(column.buffers[0], (end + 7) // 8)
    return [cell if known[row >> 3] >> (row & 7) & 1 else None
            for row, cell in enumerate(cells, first)]


def _columns(batch: _Array, formats: dict[str, bytes]) -> dict[str, list[Cell]]:
    return {name: _cells(_Array.from_address(address), form) for (name, form), address
            in zip(formats.items(), batch.children[:batch.n_children])}


class _Capsules:
    """Keeps each stream that was handed out for as long as its capsule is in use.

    A capsule's own destructor cannot do that here. It may run while an exception is being raised,
    and a destructor that is written in Python would destroy that exception.
    """

    _NAME = b"arrow_array_stream"  # A capsule keeps the pointer to it.

    def __init__(self) -> None:
        self._held: dict[int, tuple[object, Stream]] = {}
        self._sweeping = threading.Lock()

    def wrap(self, stream: Stream) -> object:
        new = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
            ("PyCapsule_New", ctypes.pythonapi))
        capsule = new(ctypes.addressof(stream), self._NAME, None)
        self._held[id(capsule)] = capsule, stream
        return capsule

    def sweep(self) -> None:
        if not self._sweeping.acquire(blocking=False):
            return
        try:
            unused = (object(),)
            for key, entry in self._held.copy().items():
                if sys.getrefcount(entry[0]) == sys.getrefcount(unused[0]):
                    del self._held[key]
        finally:
            self._sweeping.release()


_capsules = _Capsules()


class Table:
    """A table, where pyarrow is not installed. Its members are named as those of pyarrow's.

    polars, DuckDB and any other reader of `__arrow_c_stream__` take it as it is, any number of
    times. Iterating gives the rows. It keeps its profile in memory, even once that is closed.
    """

    def __init__(self, name: str, new_stream: Callable[[], Stream]) -> None:
        self._name, self._new_stream = name, new_stream
        self._unread = [new_stream()]
        self._formats = self._unread[0].formats()
        self._row_count: Optional[int] = None
        weakref.finalize(self, _capsules.sweep)

    def _stream(self) -> Stream:
        try:
            return self._unread.pop()
        except IndexError:
            return self._new_stream()

    def _pieces(self) -> Iterator[dict[str, list[Cell]]]:
        return (_columns(batch, self._formats) for batch in self._stream().batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The types are fixed, which the interface allows."""
        _capsules.sweep()
        return _capsules.wrap(self._stream())

    @property
    def column_names(self) -> list[str]:
        return list(self._formats)

    @property
    def num_rows(self) -> int:
        if self._row_count is None:
            self._row_count = sum(batch.length for batch in self._stream().batches())
        return self._row_count

    def to_pydict(self) -> dict[str, list[Cell]]:
        """Gives a list for each column, which pandas.DataFrame takes."""
        columns: dict[str, list[Cell]] = {name: [] for name in self._formats}
        for piece in self._pieces():
            for name, cells in piece.items():
                columns[name] += cells
        return columns

    def to_pylist(self) -> list[Record]:
        return list(iter(self))

    def __iter__(self) -> Iterator[Record]:
        for piece in self._pieces():
            yield from (Record(zip(piece, row)) for row in zip(*piece.values()))

    def __len__(self) -> int:
        return self.num_rows

    def __repr__(self) -> str:
        return f"<waveprof.Table {self._name}: {len(self):,} rows of {', '.join(self._formats)}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _UnpickledTable, (self._name, self._formats, self.to_pydict())


class _UnpickledTable(Table):
    """It has its cells as Python's objects, and no library behind it."""

    def __init__(self, name: str, formats: dict[str, bytes], cells: dict[str, list[Cell]]) -> None:
        self._name, self._formats, self._cells = name, formats, cells
        self._row_count = max(map(len, cells.values()))

    def _pieces(self) -> Iterator[dict[str, list[Cell]]]:
        yield self._cells

    def _stream(self) -> Stream:
        raise UsageError("a table that was pickled without pyarrow is no longer Arrow's; pass on "
                         "its to_pydict()")


def table_of(name: str, new_stream: Callable[[], Stream]) -> Any:
    """Gives a pyarrow.Table where pyarrow is installed, and otherwise a Table."""
    try:
        pyarrow = importlib.import_module("pyarrow")
    except ImportError:
        return Table(name, new_stream)
    stream = new_stream()
    # Unlike the way through a capsule, this one is also in releases before 14.
    return pyarrow.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()
