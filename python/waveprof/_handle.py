"""Owns one `struct waveprof`, which only one thread at a time may use."""

from __future__ import annotations

import ctypes
import threading
import weakref
from typing import Iterable, NamedTuple

from . import _native
from ._errors import OutOfMemoryError, error_of
from ._options import PathName, encoded, full_path

Pairs = Iterable["tuple[bytes, bytes]"]


class Shown(NamedTuple):
    content: bytes
    notes: list[str]
    fails: bool


def options_array(pairs: Pairs) -> object:
    return _native.strings([word for pair in pairs for word in pair])


class Handle:
    """It is freed with its last reference, so that no thread can free it under another."""

    def __init__(self, settings: Pairs = ()) -> None:
        self.lock = threading.RLock()
        self.address: int = _native.call("new")
        if not self.address:
            raise OutOfMemoryError("out of memory")
        # At exit, a daemon thread may still be at work in it.
        weakref.finalize(self, _native.call, "free", self.address).atexit = False
        for name, value in settings:
            self.run("set", name, value)

    def run(self, function: str, *arguments: object) -> None:
        """Calls a function that gives a status."""
        with self.lock:
            status = _native.call(function, self.address, *arguments)
            if status:
                raise error_of(status, _native.text_of(_native.call("error", self.address)))

    def listed(self, function: str) -> list[str]:
        with self.lock:
            return _native.listed(function, self.address)

    def document(self, function: str, subject: object, options: Pairs) -> Shown:
        """Calls waveprof_show or waveprof_diff."""
        document = ctypes.c_void_p()
        try:
            self.run(function, subject, options_array(options), ctypes.byref(document))
            return Shown(_native.bytes_at(_native.call("document_text", document),
                                          _native.call("document_size", document)),
                         _native.listed("document_note", document),
                         bool(_native.call("document_fails", document)))
        finally:
            _native.call("document_free", document)

    def save(self, path: PathName, content: bytes) -> None:
        """The file appears whole or not at all, and never replaces an input or a recording."""
        self.run("save", encoded(full_path(path)), content, len(content))
