"""Turns keyword arguments into the options of the command line. The library judges their values."""

from __future__ import annotations

import difflib
import numbers
import os
from typing import Iterable, Mapping, Optional, Sequence, Union

from ._errors import UsageError

PathName = Union[str, "os.PathLike[str]"]
Paths = Union[PathName, Sequence[PathName]]
_Single = Union[PathName, float]
Value = Optional[Union[_Single, Iterable[_Single], Mapping[str, _Single]]]

_IDS = ("dispatch", "gpu_id", "stream", "rank")
_FILES = ("binary", "metrics_file", "names_file", "operators_file", "source")
_OF_CLUSTER = ("client", "scheduler")
_ENDINGS = {".txt": "text", ".csv": "csv", ".json": "json", ".md": "md", ".markdown": "md",
            ".html": "html", ".htm": "html"}
_OTHER_ENDINGS = {
    ".svg": "only `waveprof roofline` draws an SVG",
    **dict.fromkeys((".db", ".sqlite", ".sqlite3", ".pftrace"),
                    "only `waveprof export` writes that format"),
    **dict.fromkeys((".parquet", ".arrow", ".feather"),
                    "pyarrow, polars or DuckDB writes that format, from a profile's table()")}

# Those that say how to read and analyse a profile.
FILTERS = ("kernel", "kernel_regex", *_IDS, "range", "time", *_FILES, "gpu", "specs_correction",
           "system", "normal_unit", "average", "threads", "phase", "step", "join_type", "device",
           "footprint", "link", "network")
FLAGS = ("details", "counters", "channels", "specs", "list_stats")
STYLE = ("width", "max_stat_num", "kernel_verbose", "decimal", "time_unit")
OF_SHOW = ("format", "by", "block", *STYLE, *FLAGS)
OF_TABLE = ("block", "kernel_verbose")
OF_DIFF = ("pair", "fail_over", *STYLE)
REPEATABLE = ("kernel", "kernel_regex", *_IDS, "range", "time", *_FILES, "block", "pair")


def encoded(text: object) -> bytes:
    if not isinstance(text, str):
        raise UsageError(f"a name is a str, not {type(text).__name__}")
    if "\0" in text:
        raise UsageError(f"{text!r} holds a NUL")
    return os.fsencode(text)


def full_path(path: object) -> str:
    """The library may read a file again later, when the working directory has changed."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise UsageError(f"a path is a str or a Path, not {type(path).__name__}")
    name = os.path.expanduser(os.fsdecode(path))
    if not name:
        raise UsageError("the path is empty")
    return name if os.path.isabs(name) else os.path.join(os.getcwd(), name)


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, os.PathLike))


def _members(value: object) -> list[object]:
    return list(value) if _is_list(value) and isinstance(value, Iterable) else [value]


def full_paths(paths: Paths) -> list[str]:
    found = [full_path(path) for path in _members(paths)]
    if not found:
        raise UsageError("the list of paths is empty")
    return found


def _word(name: str, value: object) -> str:
    if hasattr(value, "as_py"):  # It is a cell of pyarrow's.
        value = value.as_py()
    if name in FLAGS:
        return "1" if value else "0"
    if name in _FILES:
        return full_path(value)
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        # A column of ids that has a gap is one of floats in pandas.
        return str(int(float(value))) if float(value).is_integer() and not isinstance(
            value, numbers.Integral) else str(value)
    raise UsageError(f"{name} takes text or a number, not {value!r:.60}")


def words(name: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        if name != "specs_correction":
            raise UsageError(f"{name} takes no dict")
        return [",".join(f"{key}:{_word(name, figure)}" for key, figure in value.items())]
    if _is_list(value) and name not in REPEATABLE:
        raise UsageError(f"{name} takes one value, not a {type(value).__name__}")
    if isinstance(value, range) and name in _IDS and value and value.step == 1:
        return [f"{value[0]}-{value[-1]}"]
    found = [_word(name, member) for member in _members(value)]
    if not found:
        raise UsageError(f"{name} is empty, and would select nothing; None selects all")
    return found


def check_names(given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name in known:
            continue
        if name in FILTERS:
            raise UsageError(f"{name} says how to read the profile; give it to waveprof.open")
        if name in _OF_CLUSTER and "rank" in known:
            raise UsageError(f'there is no option "{name}"; a cluster is the client of '
                             "waveprof.open_job")
        if name in OF_SHOW and set(known) == set(FILTERS):
            raise UsageError(f"{name} says what to show; give it to the profile's show()")
        near = difflib.get_close_matches(name.lower().replace("-", "_"), known, 1, 0.7)
        raise UsageError(f'there is no option "{name}"; ' + (
            f'did you mean "{near[0]}"?' if near else f"there are {', '.join(sorted(known))}"))


def pairs_of(options: Mapping[str, Value], known: Sequence[str]) -> list[tuple[bytes, bytes]]:
    """Gives each name and value as the library takes them. An option that is None is left out."""
    check_names(options, known)
    return [(encoded(name.replace("_", "-")), encoded(word))
            for name, value in options.items() if value is not None
            for word in words(name, value)]


def format_of(path: Optional[PathName], usual: str) -> str:
    """Gives the format that the ending of a file's name asks for."""
    ending = "" if path is None else os.path.splitext(full_path(path))[1]
    if ending.lower() in _OTHER_ENDINGS:
        raise UsageError(f"{path}: {_OTHER_ENDINGS[ending.lower()]}")
    return _ENDINGS.get(ending, usual)
