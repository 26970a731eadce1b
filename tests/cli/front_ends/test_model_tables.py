"""Operators, steps, collectives, frames and memory in query, the exports and the library."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

import logs
import pc_samples
import xplanes
from corpus import CORPUS, needs_corpus
from jobs import MIB, slow_training
from models import GIB, Model
from support import Case, csv_rows, write
from thread_traces import loop, op, write_trace

# The fields that the library gives of each list, in its order and by their names in json.
IN_THE_LIBRARY = {
    "operators": "name input_dims input_types shape class part basis bound "
                 "count gpu_ns flops bytes gflops gbs roof_percent attainable_ns",
    "steps": "name kind step phase rank wall_ns gpu_ns idle_ns kernels batch tokens",
    "collectives": "kind group_name group ranks ranks_seen bytes transfer_ns wait_ns late_rank "
                   "bus_gbs link_gbs",
    "findings": "rule operator input_dims range file source instruction rank line "
                "bound_percent bound_ns",
    "dispatches": "operator_id step"}
# SQL keeps the commands' names of these for itself.
RENAMED = {"operator_id": "index", "group_id": "group"}
# What only a command or only a table has. A table has a kernel's number, and a command its name.
NOT_SHARED = {"note", "kernel", "step_id", "collective_id", "group_description"}
ENDINGS = ".db", ".json", ".pftrace"


def plain(value):
    """Gives a value in one form, whether it comes from json, a database or text."""
    if value in (None, "", "null"):
        return None
    if isinstance(value, (list, dict)):
        return json.dumps(value, separators=(",", ":"))
    try:
        return float(f"{float(value):.12g}")
    except ValueError:
        return value


def plain_rows(rows, keys=None):
    rows = [{RENAMED.get(key, key): plain(value) for key, value in row.items()} for row in rows]
    return [{key: value for key, value in row.items()
             if key not in NOT_SHARED and (not keys or key in keys)} for row in rows]


class Tables(Case):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.path = self.trace(slow_training())

    def select(self, sql, *options):
        return [tuple(row.values()) for row in self.json("query", self.path, sql, *options)["rows"]]


class FrontEnds(Tables):
    """Each method that begins with `by_` gives the rows of a table."""

    def by_query(self, path, table, *options):
        return self.json("query", path, f"SELECT * FROM {table}", *options)["rows"]

    def by_sqlite(self, path, table, *options):
        self.waveprof("export", path, "-o", "all.db", *options)
        with closing(sqlite3.connect(self.root / "all.db")) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(f"SELECT * FROM {table}")]

    def by_one_csv(self, path, table, *options):
        return csv_rows(self.waveprof("export", path, "--to", "csv", "--table", table, *options))

    def by_all_csv(self, path, table, *options):
        self.waveprof("export", path, "--to", "csv", "-o", "all", *options)
        return csv_rows((self.root / "all" / f"{table}.csv").read_text())

    def from_library(self, path, table, *options):
        lines = subprocess.run(
            [os.environ["WAVEPROF_LIBRARY_CLIENT"], path, table,
             *(str(word).lstrip("-") for word in options)],
            cwd=self.root, check=True, capture_output=True, text=True).stdout.splitlines()
        return plain_rows(dict(zip(IN_THE_LIBRARY[table].split(), line.split("\t")))
                          for line in lines)

    def assert_in_library(self, path, table, rows, *options):
        keys = [RENAMED.get(key, key) for key in IN_THE_LIBRARY[table].split()]
        self.assertEqual(self.from_library(path, table, *options), plain_rows(rows, keys))

    def assert_everywhere(self, path, table, *options, ways="query sqlite one_csv all_csv"):
        rows = self.json(table, path, *options)[table]
        self.assertTrue(rows)
        for way in ways.split():
            with self.subTest(way, table=table, options=options):
                self.assertEqual(plain_rows(getattr(self, "by_" + way)(path, table, *options)),
                                 plain_rows(rows))
        self.assert_in_library(path, table, rows, *options)

    def test_all_have_the_rows_of_the_commands(self):
        for table in "operators", "steps", "collectives":
            self.assert_everywhere(self.path, table)

    def test_all_follow_the_filters(self):
        for options in ("--step", 2), ("--rank", 0):
            for table in "operators", "steps", "collectives":
                self.assert_everywhere(self.path, table, *options, ways="query")

    def test_the_library_has_the_subjects_of_the_findings(self):
        findings = self.json(self.path)["findings"]
        for key in "operator", "input_dims", "file", "line", "rank":
            self.assertTrue(any(finding[key] is not None for finding in findings), key)
        self.assert_in_library(self.path, "findings", findings)

    def test_the_library_has_the_findings_of_a_thread_trace(self):
        write_trace(self.root / "traced", {"_Z1kv": [
            loop(100, op("global_load_dwordx4 v[4:7], v0, s[0:1]", "/a/k.hip:1"),
                 op("s_waitcnt vmcnt(0)", "/a/k.hip:2", stall=400),
                 *[op("v_fma_f32 v1, v4, v5, v1", "/a/k.hip:2")] * 20),
            op("s_endpgm")]}, sources={"/a/k.hip": "x = a[i];\ns += x;\n"})
        findings = self.json("traced")["findings"]
        self.assertEqual([(f["rule"], f["line"], f["source"], f["instruction"], f["bound_ns"])
                          for f in findings],
                         [("code.memory-wait", 1, "x = a[i];", "s_waitcnt vmcnt(0)", None)])
        self.assertGreater(findings[0]["bound_percent"], 50)
        self.assert_in_library("traced", "findings", findings)

    def test_the_library_has_the_findings_of_pc_samples(self):
        samples = {"7_pc_sampling_stochastic.csv": pc_samples.table(
            pc_samples.hits(150, "s_barrier", "k.hip:2", stall="BARRIER_WAIT") +
            pc_samples.hits(50, "v_mov_b32 v0, 0", "k.hip:1"))}
        small = [{**row, "Grid_Size_X": 256} for row in pc_samples.kernel_trace([("k", 2)])]
        for files, rules in ((samples, {"code.barrier-wait"}),
                             ({**samples, "7_kernel_trace.csv": small},
                              {"code.barrier-wait", "launch.grid-small"})):
            path = self.trace(files)
            findings = self.json(path, "--gpu", "MI300X")["findings"]
            self.assertEqual({(f["rule"], f["line"]) for f in findings}, {(r, 2) for r in rules})
            self.assert_in_library(path, "findings", findings, "--gpu", "MI300X")

    def test_query_says_what_it_leaves_out(self):
        self.assertIn("No table has findings", self.waveprof("query", "--schema"))

    def test_the_library_leads_from_a_dispatch_to_its_operator_and_its_step(self):
        sql = ("SELECT operator_id, step FROM dispatches LEFT JOIN steps USING (step_id) "
               "ORDER BY dispatch")
        for options in (), ("--step", 3):
            self.assert_in_library(self.path, "dispatches",
                                   self.json("query", self.path, sql, *options)["rows"], *options)

    @needs_corpus
    def test_real_traces(self):
        for case, table in [("compile-triton", "operators"), ("sglang-decode", "operators"),
                            ("qwen-mi300", "operators"), ("vllm-graph-decode", "steps"),
                            ("dlrm-8rank", "collectives")]:
            path = CORPUS / "kineto" / case
            self.assert_everywhere(path, table, ways="query sqlite")
            self.assert_in_library(path, "findings", self.json(path)["findings"])


class Queries(Tables):
    def test_a_dispatch_leads_to_its_operator_step_module_and_line(self):
        self.assertEqual(
            self.select("SELECT o.name, shape, d.class, module, module_instance, function, file, "
                        "line, duration_ns FROM dispatches d JOIN operators o USING (operator_id) "
                        "WHERE rank = 1 AND step_id = 2 ORDER BY start_ns LIMIT 2"),
            [("aten::mm", "2048 x 2048 x 2048 bf16", "matrix", "Net/Linear", "Linear_3", "forward",
              "net.py", 12, 2_500_000),
             ("aten::add", "[2048,2048]x2 bf16", "elementwise", "Net", "Net_0", "forward",
              "net.py", 12, 20_000)])

    def test_a_copy_does_too(self):
        self.assertEqual(
            self.select("SELECT name, c.class, step_id, module, function, line FROM copies c "
                        "JOIN operators USING (operator_id) WHERE rank = 0 ORDER BY step_id"),
            [("aten::copy_", "copy", step, None, "main", 7) for step in (1, 2, 3, 4)])

    def test_the_work_adds_up_to_the_rows_and_groups_of_the_commands(self):
        def times(column):
            return dict(self.select(
                f"SELECT {column}, sum(duration_ns) FROM (SELECT {column}, duration_ns FROM "
                f"dispatches UNION ALL SELECT {column}, duration_ns FROM copies) GROUP BY 1"))

        self.assertEqual(times("operator_id"),
                         dict(self.select("SELECT operator_id, gpu_ns FROM operators")))
        steps = self.select("SELECT step_id, sum(gpu_ns) FROM step_parts GROUP BY 1")
        self.assertEqual(times("step_id"), dict(steps))
        for by in "class", "module":
            groups = self.json("operators", self.path, "--by", by)["groups"]
            self.assertEqual({name or "(no module)": ns for name, ns in times(by).items()},
                             {group["name"]: group["gpu_ns"] for group in groups})

    def test_a_star_gives_the_columns_that_are_computed_on_request(self):
        row = self.json("query", self.path, "SELECT * FROM dispatches")["rows"][0]
        self.assertEqual([row[key] for key in ("class", "step_id", "line")], ["matrix", 1, 12])

    def test_operators_are_worked_out_only_for_a_query_that_uses_them(self):
        broken = "--operators-file", write(self.root / "broken.txt", "no stanza\n")
        self.assertEqual(self.select("SELECT count(*), max(step_id) FROM dispatches", *broken),
                         [(24, 4)])
        self.assertIn("broken.txt", self.refusal(
            "query", self.path, "SELECT class FROM dispatches", *broken))

    def test_each_rank_has_its_part_in_a_collective(self):
        self.assertEqual(
            self.select("SELECT p.rank, bytes, gpu_ns, p.wait_ns, exposed_wait_ns, "
                        "exposed_transfer_ns, is_late, d.duration_ns FROM collective_parts p "
                        "JOIN collectives USING (collective_id) JOIN dispatches d USING (dispatch) "
                        "WHERE number = 1 ORDER BY 1"),
            [(0, 64 * MIB, 3_500_000, 1_500_000, 1_500_000, 2_000_000, 0, 3_500_000),
             (1, 64 * MIB, 2_000_000, 0, 0, 2_000_000, 1, 2_000_000)])

    def test_steps_that_no_range_marks_have_their_own_ids(self):
        model = Model()
        for _ in range(12):
            for name in "a", "b", "c":
                model.kernel(name, 50)
        self.path = self.trace(model.files())
        self.assertEqual(
            self.select("SELECT step, phase, count(*) FROM steps JOIN dispatches USING (step_id) "
                        "GROUP BY step_id"), [(step, 1, 3) for step in range(1, 13)])

    def test_frames_nest(self):
        self.assertEqual(
            self.select("SELECT f.function, f.file, f.line, f.is_module, p.function, count(*) "
                        "FROM frames f LEFT JOIN frames p ON p.id = f.parent_id WHERE f.rank = 1 "
                        "GROUP BY f.name ORDER BY min(f.start_ns)"),
            [("main", "train.py", 7, 0, None, 4), ("load", "data.py", 30, 0, "main", 4),
             ("Net_0", None, None, 1, "main", 4), ("forward", "net.py", 12, 0, "Net_0", 4),
             ("Linear_3", None, None, 1, "forward", 4)])

    def test_memory_events(self):
        self.assertEqual(
            self.select("SELECT gpu, allocated_bytes, reserved_bytes, refused_bytes "
                        "FROM memory_events WHERE rank = 1 ORDER BY time_ns"),
            [(0, held * GIB, 20 * GIB, refused) for held, refused in
             [(10, None), (11, None), (12, None), (12, 200 * GIB), (13, None)]])

    def test_the_filters_choose_frames_and_memory_events(self):
        options = "--step", 2, "--rank", 1
        frames = "SELECT rank, function FROM frames ORDER BY start_ns"
        expected = [(1, name) for name in ("main", "load", "Net_0", "forward", "Linear_3")]
        self.assertEqual(self.select(frames, *options), expected)
        self.assertEqual(self.select(frames, "--range", "ProfilerStep#1", "--rank", 1), expected)
        self.assertEqual(self.select("SELECT rank, allocated_bytes FROM memory_events", *options),
                         [(1, 11 * GIB)])

    def test_sqlite_itself_lists_the_tables_that_a_query_does_not_name(self):
        self.assertIn(("step_parts",), self.select("SELECT name FROM sqlite_master"))

    def test_a_profile_without_them_has_empty_tables(self):
        self.path = self.sample()
        for table in "steps", "step_parts", "collectives", "frames", "memory_events":
            self.assertEqual(self.select(f"SELECT count(*) FROM {table}"), [(0,)])


class ReadingBack(Tables):
    def answer(self, command, path):
        report = self.json(command, path)
        report.pop("next", None)
        for key in "path", "format":
            report["profile"].pop(key, None)
        return report

    def assert_same_answers(self, path, commands, endings=ENDINGS):
        for ending in endings:
            self.waveprof("export", path, "-o", "out" + ending)
        for command in commands.split():
            original = self.answer(command, path)
            for ending in endings:
                with self.subTest(command, path=str(path), ending=ending):
                    self.assertEqual(self.answer(command, "out" + ending), original)

    def test_a_job(self):
        self.assert_same_answers(self.path, "analyze operators steps collectives")

    def test_frames_and_memory_events(self):
        queries = ["SELECT rank, thread, name, duration_ns FROM frames ORDER BY rank, start_ns",
                   "SELECT rank, thread, gpu, allocated_bytes, reserved_bytes, refused_bytes "
                   "FROM memory_events ORDER BY rank, time_ns"]
        original = [self.select(sql) for sql in queries]
        source = self.path
        for ending in ENDINGS:
            self.path = "out" + ending
            self.waveprof("export", source, "-o", self.path)
            self.assertEqual([self.select(sql) for sql in queries], original, ending)

    def test_a_job_that_lacks_a_rank_still_knows_it(self):
        files = {name: text.replace('"world_size": 2', '"world_size": 8')
                 for name, text in slow_training().items()}
        self.assertEqual([note["topic"] for note in self.json(self.trace(files, "part"))["notes"]],
                         ["missing-ranks"])
        self.assert_same_answers("part", "collectives")

    def test_a_log_of_llama_cpp(self):
        path = write(self.root / "vulkan.log", logs.llama_log())
        self.assert_same_answers(path, "analyze operators steps")

    def test_a_trace_of_jax(self):
        path = write(self.root / "run.xplane.pb", xplanes.training())
        self.assert_same_answers(path, "analyze operators steps")

    def test_a_backward_pass_keeps_its_range_if_the_main_thread_ran_some_of_it(self):
        model = Model()
        model.thread = 2
        with model.op("autograd::engine::evaluate_function: MmBackward0"):
            model.mm(64, 64, 64, us=10)
        model.thread = 1
        model.add("user_annotation", "backward", 900, 200, 100, 1, {})
        model.add("cpu_op", "torch::autograd::AccumulateGrad", 910, 5, 100, 1, {})
        path = self.trace(model.files())
        self.assertEqual(self.times("ranges", path), {"backward": 10_000})
        self.assert_same_answers(path, "analyze")

    @needs_corpus
    def test_real_traces(self):
        for case, commands in [("kineto/dlrm-8rank", "analyze collectives"),
                               ("kineto/hta-old-2rank", "operators collectives"),
                               ("kineto/qwen-mi300", "analyze"),
                               ("kineto/sglang-decode", "analyze operators steps"),
                               ("kineto/compile-triton", "operators"),
                               ("proton/tritonbench", "operators"),
                               ("xplane/jax-conv", "analyze operators")]:
            self.assert_same_answers(CORPUS / case, commands)
