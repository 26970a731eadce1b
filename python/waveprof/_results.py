"""What a profile gives. These are plain values: they outlive it, and can be pickled."""

import csv
import dataclasses
import html
import io
import json
from typing import Any, Dict, List, Optional

from ._errors import UsageError


class Record(Dict[str, Any]):
    """An object of the command's json, whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f'there is no "{name}"; there are {", ".join(self)}') from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def _as_json(value: object) -> str:
    """It is spelt as in tables, so that the two can be joined."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _of_one_type(cells: list[Any]) -> list[Any]:
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {int, float}:
        return [None if cell is None else float(cell) for cell in cells]
    if len(kinds) == 1 and kinds <= {bool, int, float}:
        return cells
    return [cell if cell is None or isinstance(cell, str) else _as_json(cell) for cell in cells]


class Rows(List[Record]):
    """A list of the command's json, whose members are objects."""

    def to_pydict(self) -> dict[str, list[Any]]:
        """Gives a list for each column, which pandas, polars and pyarrow take.

        What is nested becomes JSON text, since shapes have no one depth that a column could have.
        """
        names = dict.fromkeys(name for row in self for name in row)
        return {name: _of_one_type([row.get(name) for row in self]) for name in names}


def _record_of(members: dict[str, Any]) -> Record:
    return Record(
        (name, Rows(value) if isinstance(value, list) and all(
            isinstance(row, Record) for row in value) else value)
        for name, value in members.items())


def printable(text: str) -> str:
    """A note or an error may quote a profile, which must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def as_preformatted(text: str) -> str:
    """Notebooks look for neither links nor formulas in such an element."""
    return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(text)}</pre>'


@dataclasses.dataclass(frozen=True, repr=False)
class Document:
    """What a command writes. Printing it gives the text, and a notebook shows it."""

    text: str
    format: str

    def json(self) -> Record:
        """Parses a document that was asked for with format="json"."""
        if self.format != "json":
            raise UsageError(f'this document is {self.format}; ask for it with format="json"')
        parsed: Record = json.loads(self.text, object_hook=_record_of)
        return parsed

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        if self.format == "html":
            return f"<waveprof.Document: {len(self.text):,} characters of HTML>"
        return self.text.rstrip("\n")

    def _repr_html_(self) -> str:
        if self.format != "html":
            return as_preformatted(self.text)
        # The page gets an origin of its own, from which it cannot reach the notebook.
        return (f'<iframe sandbox="allow-scripts allow-downloads" srcdoc="{html.escape(self.text)}"'
                ' title="waveprof" style="width: 100%; height: 800px; border: 0"></iframe>')


@dataclasses.dataclass(frozen=True)
class Finding:
    """One case of a cause, as in `waveprof analyze --format json`. What does not apply is None.

    Its fields are the columns of a data frame, so the two that are nested are kept as JSON text.
    """

    rule: str
    kernel: Optional[str]
    bound_ns: Optional[float]  # the most time that a fix can save
    bound_percent: Optional[float]
    certainty: Optional[str]  # of the bound: "measured", "estimate" or "hint"
    evidence: str
    advice: str
    file: Optional[str]
    line: Optional[int]
    source: Optional[str]
    instruction: Optional[str]
    samples: Optional[int]
    samples_percent: Optional[float]
    rank: Optional[int]
    operator: Optional[str]
    input_dims_json: Optional[str]
    range: Optional[str]
    values_json: str

    @property
    def input_dims(self) -> Optional[list[Any]]:
        """The shapes of the operator's inputs."""
        dims: Optional[list[Any]] = json.loads(self.input_dims_json or "null")
        return dims

    @property
    def values(self) -> Record:
        """The evidence as named numbers."""
        return Record(json.loads(self.values_json))


def _finding_of(row: Record) -> Finding:
    """A later library may have further fields."""
    dims = row["input_dims"]
    fields = Record(row, input_dims_json=None if dims is None else _as_json(dims),
                    values_json=_as_json(row["values"]))
    return Finding(**{field.name: fields[field.name] for field in dataclasses.fields(Finding)})


def findings_of(analysis: Record) -> list[Finding]:
    return list(map(_finding_of, analysis.get("findings", [])))


@dataclasses.dataclass(frozen=True)
class Metric:
    """One figure of a metric: a row of `waveprof metrics --format csv`."""

    id: str  # such as "17.1.2"
    table: str
    metric: str
    column: str  # such as "Avg" or "Peak"
    value: Optional[float]
    unit: str
    note: Optional[str]  # why the value is missing or in doubt; or a value that is text
    kernel: Optional[str]  # in the tables that have a row for each kernel


def _metric_of(row: dict[str, str]) -> Metric:
    value: Optional[float]
    try:
        value, note = float(row["value"]), row["note"]
    except ValueError:  # It is missing, or it is text, as in the system's description.
        value, note = None, row["value"] or row["note"]
    return Metric(row["id"], row["table"], row["metric"], row["column"], value, row["unit"],
                  note or None, row["kernel"] or None)


def metrics_of(text: str) -> list[Metric]:
    return list(map(_metric_of, csv.DictReader(io.StringIO(text, newline=""))))
