"""What a profile gives. These are plain values: they outlive it, and can be pickled."""

import csv
import dataclasses
import html
import io
import json
from typing import Any, Dict, Optional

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
        parsed: Record = json.loads(self.text, object_hook=Record)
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
    """One case of a cause, as in `waveprof analyze --format json`. What does not apply is None."""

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
    input_dims: Optional[list[Any]] = dataclasses.field(hash=False)
    range: Optional[str]
    values: Record = dataclasses.field(hash=False)  # the evidence as named numbers


def findings_of(analysis: Record) -> list[Finding]:
    """A later library may have further fields."""
    names = [field.name for field in dataclasses.fields(Finding)]
    return [Finding(**{name: row[name] for name in names}) for row in analysis.get("findings", [])]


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
