"""What changed between two profiles."""

import dataclasses
import os
import re
from typing import Iterator, Mapping, Optional, Union

from . import _native, _options
from ._handle import Handle, Shown
from ._options import PathName, Paths, Value
from ._profile import Profile, log_note, open_whole
from ._results import Document, Record, Rows, as_preformatted


@dataclasses.dataclass(frozen=True, repr=False)
class Diff:
    """The result of `diff`. Its rows are those of `waveprof diff --format json`."""

    text: str
    json: Record = dataclasses.field(hash=False)  # all of it
    fails: bool  # the gate of `fail_over`, where the command exits with 3

    @property
    def summary(self) -> Record:
        """Has base_ns, new_ns, change_percent, significant and verdict, among others."""
        summary: Record = self.json["summary"]
        return summary

    @property
    def kernels(self) -> Rows:
        return Rows(self.json.get("kernels", []))

    @property
    def operators(self) -> Rows:
        return Rows(self.json.get("operators", []))

    @property
    def steps(self) -> Rows:
        return Rows(self.json.get("steps", []))

    @property
    def findings(self) -> Rows:
        """Those that came or went."""
        return Rows(self.json.get("findings", []))

    @property
    def traced(self) -> Rows:
        """The cycles of waves, where both have a thread trace. Without times there is only this."""
        return Rows(self.json.get("traced", []))

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_html_(self) -> str:
        return as_preformatted(self.text)


def _compare(base: Handle, new: Handle, options: list[tuple[bytes, bytes]], form: str) -> Shown:
    # Two threads that compare the same profiles in opposite ways must lock them in one order.
    first, second = sorted((base, new), key=id)
    with first.lock, second.lock:
        return base.document("diff", new.address, [*options, (b"format", form.encode())])


def _opened(side: Union[Profile, Paths], filters: Mapping[str, Value]) -> Profile:
    if not isinstance(side, Profile):
        return open_whole(_options.full_paths(side), filters)
    _options.check_names(filters, ())
    return side


def _tied_to(base: Profile, filters: Mapping[str, Value]) -> Mapping[str, Value]:
    """A kernel's number is the base's. In the new run it stands for the kernel of that name."""
    kernels, patterns = ([] if filters.get(name) is None else _options.words(name, filters[name])
                         for name in ("kernel", "kernel_regex"))
    numbers = {int(word) for word in kernels if word.isdecimal()}
    if not numbers:
        return filters
    patterns += ["^" + re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", row.name) + "$"
                 for row in base.show("kernels", format="json").json().kernels
                 if row.index in numbers]
    return {**filters, "kernel": [word for word in kernels if not word.isdecimal()] or None,
            "kernel_regex": patterns or None}


def diff(base: Union[Profile, Paths], new: Union[Profile, Paths], *,
         output: Optional[PathName] = None, **options: Value) -> Diff:
    """Says what changed from `base` to `new`, and whether that is more than noise.

    Each is an open profile, or what `open` takes. The options are `fail_over`, `pair`, those of the
    text, and for two paths the filters. `output` names a file to write as well, in the format of
    its ending, such as "change.html".
    """
    _options.check_names(options, _options.OF_DIFF + _options.FILTERS)
    given = {name: options.pop(name) for name in _options.FILTERS if name in options}
    # Each serves twice, which an iterator would not.
    filters: Mapping[str, Value] = {name: list(value) if isinstance(value, Iterator) else value
                                    for name, value in given.items()}
    pairs = _options.pairs_of(options, _options.OF_DIFF)
    base = _opened(base, filters)
    profiles = base, _opened(new, _tied_to(base, filters))
    handles = profiles[0]._handle, profiles[1]._handle

    screen = _compare(*handles, pairs, "text")
    told = tuple(profiles[0].notes + profiles[1].notes)  # Here they follow their profile's path.
    for note in dict.fromkeys(screen.notes):
        if not note.endswith(told):
            log_note(note)
    if output is not None:
        written = _compare(*handles, pairs, _options.format_of(output, "text"))
        # A handle guards only its own inputs.
        target = os.path.realpath(_options.full_path(output))
        is_new = any(os.path.realpath(path) == target for path in profiles[1]._paths)
        handles[is_new].save(output, written.content)
    rows = Document(_native.text_of(_compare(*handles, pairs, "json").content), "json")
    return Diff(_native.text_of(screen.content), rows.json(), screen.fails)
