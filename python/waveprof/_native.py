"""The functions of libwaveprof, with the types that its headers give them."""

from __future__ import annotations

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from typing import Any

from . import _files
from ._errors import LibraryError

_STRINGS = POINTER(c_char_p)
_NEW_OBJECT = POINTER(c_void_p)

# Each has its result, and then its parameters. The names lack their "waveprof_".
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "new": (c_void_p,),
    "free": (None, c_void_p),
    "error": (c_char_p, c_void_p),
    "set": (c_int, c_void_p, c_char_p, c_char_p),
    "open_paths": (c_int, c_void_p, _STRINGS, c_size_t),
    "note_count": (c_size_t, c_void_p),
    "note": (c_char_p, c_void_p, c_size_t),
    "table_count": (c_size_t, c_void_p),
    "table_name": (c_char_p, c_void_p, c_size_t),
    "table": (c_int, c_void_p, c_char_p, _STRINGS, c_void_p),
    "show": (c_int, c_void_p, c_char_p, _STRINGS, _NEW_OBJECT),
    "diff": (c_int, c_void_p, c_void_p, _STRINGS, _NEW_OBJECT),
    "document_free": (None, c_void_p),
    "document_text": (c_void_p, c_void_p),
    "document_size": (c_size_t, c_void_p),
    "document_note_count": (c_size_t, c_void_p),
    "document_note": (c_char_p, c_void_p, c_size_t),
    "document_fails": (c_int, c_void_p),
    "save": (c_int, c_void_p, c_char_p, c_char_p, c_size_t),
    "open_job": (c_int, c_void_p, _STRINGS, c_size_t, c_void_p, c_void_p),
    "task_count": (c_size_t, c_void_p),
    "task": (c_void_p, c_void_p, c_size_t, POINTER(c_size_t)),
    "task_name": (c_char_p, c_void_p, c_size_t),
    "task_done": (None, c_void_p, c_size_t, c_char_p, c_size_t),
    "task_failed": (None, c_void_p, c_size_t, c_char_p),
    "digest": (c_int, c_void_p, c_char_p, c_size_t, _NEW_OBJECT, POINTER(c_size_t)),
}


@functools.lru_cache(maxsize=None)
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(_files.library()))
    except OSError as error:
        raise LibraryError(f"cannot load libwaveprof: {error}") from None


@functools.lru_cache(maxsize=None)
def _function(name: str) -> Any:
    try:
        function = _library()[f"waveprof_{name}"]
    except AttributeError:
        raise LibraryError(f"{_files.library()} lacks waveprof_{name}; it is older than this "
                           "package") from None
    function.restype, *parameters = _PROTOTYPES[name]
    function.argtypes = parameters
    return function


def call(name: str, *arguments: object) -> Any:
    """Other threads of Python run meanwhile."""
    return _function(name)(*arguments)


def text_of(raw: bytes) -> str:
    """A profile may hold any bytes. As in tables, those that are no UTF-8 become U+FFFD."""
    return raw.decode("utf-8", "replace")


def bytes_at(address: int, size: int) -> bytes:
    """Unlike ctypes.string_at, this takes a size past 2 GiB."""
    return (ctypes.c_char * size).from_address(address).raw if size else b""


def strings(words: list[bytes]) -> ctypes.Array[c_char_p]:
    """Gives an array that ends in NULL."""
    return (c_char_p * (len(words) + 1))(*words)


def listed(name: str, owner: object) -> list[str]:
    """Walks a list of texts, such as with waveprof_note_count and waveprof_note."""
    count = call(f"{name.removesuffix('_name')}_count", owner)
    return [text_of(call(name, owner, index)) for index in range(count)]


def version() -> str:
    return text_of(call("version"))
