"""Code under src/ uses only what lies below it, and only the command line prints or exits."""

import re
import unittest
from collections import Counter
from pathlib import Path

from dependencies import File, cycles, read_files, uses

CHECKOUT = Path(__file__).resolve().parents[3]
FILES = read_files(CHECKOUT / "src")
USES = uses(FILES)

MODEL = {"base", "gpu", "isa", "names", "model"}
ANALYSIS = MODEL | {"binary", "metrics", "analysis"}
MAY_USE = {
    "base": set(),
    "gpu": {"base"},
    "isa": {"base", "gpu"},
    "binary": {"base", "gpu", "isa"},
    "names": {"base"},
    "model": MODEL,
    "store": {"base", "gpu", "binary"},
    "tracer": {"store"},
    "read": MODEL | {"binary", "store"},
    "metrics": MODEL,
    "analysis": ANALYSIS,
    "session": ANALYSIS | {"store", "read"},
    "report": ANALYSIS | {"session"},
    "tui": ANALYSIS | {"session", "report"},
    "export": ANALYSIS,
    "show": ANALYSIS | {"store", "read", "session", "report", "export"},
    "library": ANALYSIS | {"session", "report", "export", "show"},
    "roofs": MODEL | {"read"},
    "collect": MODEL | {"binary", "store", "read", "metrics", "roofs"},
    "cli": ANALYSIS | {"store", "read", "session", "report", "tui", "export", "show", "roofs",
                       "collect"},
}

# The subfolders of each layer, lowest first. A subfolder may use those before it. Files may also
# use those of a folder that contains theirs, or that theirs contains.
SUBFOLDERS = {
    "base": ["text", "io", "csv", "json", "protobuf", "sqlite"],
    "isa": ["loops"],
    "binary": ["code"],
    "model": ["counters", "code"],
    "tracer": ["core", "opencl", "hip/runtime", "hip/code", "hip/work", "hip/copies", "hip/queues",
               "hip/activity", "hip/calls", "hip"],
    "read": ["sink", "sink/sifting", "link", "join", "formats/common", "formats/counter_table",
             "formats/rocm", "formats/chrome", "formats/nvidia", "formats/totals",
             "formats/perfetto", "formats/xla", "formats/waveprof", "formats/tracer",
             "formats/thread_trace", "formats", "layouts", "narrowing",
             "pc_samples", "thread_traces", "processes", "replays", "code", "digests"],
    "analysis": ["audit", "hotspots", "timeline", "host", "steps", "costs", "collectives",
                 "operators", "diagnosis/idle", "diagnosis", "diagnosis/rules",
                 "diagnosis/rules/operators",
                 "diagnosis/rules/counters", "diagnosis/rules/code",
                 "diagnosis/rules/code/patterns", "diagnosis/rules/measured",
                 "diagnosis/rules/verdicts", "diagnosis/rules/binary", "diagnosis/job",
                 "inspection",
                 "excerpts", "roofline", "diff", "diff/model", "diff/code"],
    "report": ["render", "views", "views/code", "views/metrics", "views/devices", "views/operators",
               "views/hotspots", "views/diff", "reference", "pages/model",
               "pages/job",
               "pages/links", "pages"],
    "collect": ["process", "stock", "plan", "launches", "collectors/rocprofv3",
                "collectors/tracers", "collectors", "privacy", "doctor", "servers", "thread_trace",
                "tracing"],
    "export": ["formats"],
    "cli": ["commands", "help"],
}
ORDER = [Path(layer, name) for layer, names in SUBFOLDERS.items() for name in names]

MAX_FILES_IN_A_FOLDER = 30
PRINTS_OR_EXITS = re.compile(
    r"(?<![\w.>])(?:(?:_?exit|_Exit|quick_exit|abort|v?[fd]?printf|f?puts|putchar|perror)\s*\("
    r"|(?:stdout|stderr|STDOUT_FILENO|STDERR_FILENO)\b)")


def layer_of(file):
    return file.path.parts[0]


def are_nested(folder, other):
    return folder == other or folder in other.parents or other in folder.parents


class Layers(unittest.TestCase):
    maxDiff = None

    def test_every_layer_is_in_the_order(self):
        self.assertEqual(set(map(layer_of, FILES)), set(MAY_USE))

    def test_includes_point_only_downwards(self):
        wrong = [f"{file.path} includes {header}" for file in FILES for header in file.includes
                 if header.parts[0] not in MAY_USE[layer_of(file)] | {layer_of(file)}]
        self.assertEqual(wrong, [])

    def test_the_tracer_takes_only_its_record_format_and_table_from_other_layers(self):
        self.assertEqual({str(header) for file in FILES if layer_of(file) == "tracer"
                          for header in file.includes if header.parts[0] != "tracer"},
                         {"store/tracer_record.h", "store/hip_runtimes.h"})

    def test_front_ends_read_a_profile_only_through_a_session(self):
        self.assertEqual({layer_of(file) for file in FILES if Path("read/read.h") in file.includes},
                         {"read", "session", "collect"})

    def test_front_ends_get_no_metric_without_the_audit(self):
        callers = {str(file.path) for file in FILES if layer_of(file) != "analysis"
                   and re.search(r"\bwp_(metric_values|audit|diagnose)\s*\(", file.code)}
        self.assertEqual(callers, {"session/results.c", "session/comparing.c"})

    def test_every_subfolder_is_in_the_order(self):
        self.assertEqual({file.path.parent for file in FILES if len(file.path.parts) > 2},
                         set(ORDER))

    def test_subfolders_use_only_those_before_them(self):
        wrong = [f"{module} uses {other} ({why})" for module in USES
                 for other, why in USES[module].items()
                 if not are_nested(module.parent, other.parent)
                 and ORDER.index(other.parent) > ORDER.index(module.parent)]
        self.assertEqual(wrong, [])

    def test_modules_form_no_cycle(self):
        self.assertEqual("\n\n".join(cycles(USES)), "")

    def test_no_struct_is_defined_twice(self):
        tags = Counter(tag for file in FILES
                       for tag in re.findall(r"\bstruct (wp_\w+) \{", file.code))
        self.assertEqual([tag for tag, count in tags.items() if count > 1], [])

    def test_no_folder_has_too_many_files(self):
        counts = {folder: sum(path.is_file() for path in folder.iterdir())
                  for top in ("src", "tests") for folder in (CHECKOUT / top).glob("**")}
        self.assertEqual({folder: count for folder, count in counts.items()
                          if count > MAX_FILES_IN_A_FOLDER}, {})

    def test_only_the_command_line_prints_or_exits(self):
        wrong = [f"{file.path}: {use}" for file in FILES if layer_of(file) != "cli"
                 for use in PRINTS_OR_EXITS.findall(file.code)]
        self.assertEqual(wrong, [])


class FindingCycles(unittest.TestCase):
    """The search itself, on a table `t` and its entry `e`."""

    TABLE = {"t.h": "int run(void);\nint helper(void);\nextern const int LIMIT;",
             "t.c": '#include "x/t.h"\nconst int LIMIT = 1;\nint helper(void) { return 0; }\n'
                    "static int (*const TABLE[])(void) = {run};"}

    def cycles_in(self, texts):
        return cycles(uses([File(Path("x", name), text) for name, text in texts.items()]))

    def with_entry(self, body):
        return self.cycles_in({**self.TABLE,
                               "e.c": f'#include "x/t.h"\nint run(void) {{ return {body}; }}'})

    def test_an_entry_may_take_its_prototype_from_its_table(self):
        self.assertEqual(self.with_entry('a.helper + b->LIMIT + "helper"[0] /* helper() */'), [])

    def test_an_entry_may_not_use_a_function_or_object_of_its_table(self):
        for name in "helper", "LIMIT":
            self.assertEqual(self.with_entry(name), [f"x/e uses x/t ({name})\nx/t uses x/e (run)"])

    def test_includes_alone_can_form_a_cycle(self):
        ring = {"a.c": '#include "x/b.h"', "a.h": "", "b.h": '#include "x/c.h"',
                "c.h": '#include "x/a.h"', "outside.c": '#include "x/a.h"'}
        self.assertEqual(self.cycles_in(ring),
                         ["x/a uses x/b (b.h)\nx/b uses x/c (c.h)\nx/c uses x/a (a.h)"])
