"""`export` to tables and trees, reading exports back, and `query`."""

import contextlib
import json
import os
import sqlite3
import subprocess

import pc_samples
import traces
from support import CHECKOUT, Case, csv_rows, launch, only, snapshot, wide, write
from traces import GEMM, RUN

NAMES = ["=cmd|'/c calc'!A1", "+1", "-1+1", "@SUM(A1)", 'a,"b";\n', "'); DROP TABLE kernels; --"]
STATISTICS = "Name,Calls,TotalDurationNs,MinNs,MaxNs\nscale,5,5003,900,1200\nadd,1,70,70,70\n"
# Each with the grid and the workgroup of its first kernel.
WRITERS = {traces.rocprofv3_csv: "256,2,1,32,2,1", traces.rocprofv3_json: "64,8,1,64,1,1",
           traces.rocpd: "64,8,1,64,1,1",
           **dict.fromkeys([traces.kineto, traces.nsys_db, traces.nsys_csv, traces.ncu_csv,
                            traces.rpd], "512,1,1,64,1,1")}


class Exporting(Case):
    def run_of(self, writer=traces.rocprofv3_csv):
        return self.trace(writer(RUN))

    def hits(self):
        return self.workload(launch("a", TCC_HIT_sum=30, TCC_MISS_sum=10),
                             launch("b", TCC_HIT_sum=0, TCC_MISS_sum=0))

    def sql(self, path, statement):
        with contextlib.closing(sqlite3.connect(self.root / path)) as database, database:
            return database.execute(statement).fetchall()


class ReadingBack(Exporting):
    def assert_comes_back(self, path, *filters):
        expected = self.waveprof("kernels", path, *filters, "--format", "csv")
        dispatches = self.waveprof("export", path, *filters, "--to", "csv")
        for name in ("out.db", "out.json"):
            self.waveprof("export", path, *filters, "-o", name)
            self.assertEqual(self.waveprof("kernels", name, "--format", "csv"), expected, name)
        self.assertEqual(self.waveprof("export", "out.db", "--to", "csv"), dispatches)
        return csv_rows(dispatches)

    def test_each_format_comes_back_with_three_dimensions(self):
        for writer, expected in WRITERS.items():
            with self.subTest(writer.__name__):
                first = self.assert_comes_back(self.run_of(writer))[0]
                sizes = [int(first[f"{size}_{axis}"]) for size in ("grid", "workgroup")
                         for axis in "xyz"]
                self.assertEqual(",".join(map(str, sizes)), expected)

    def test_ranks_totals_averaged_passes_and_odd_names_come_back(self):
        self.assert_comes_back(self.trace({**traces.rocprofv3_csv(RUN, "rank3/1_"),
                                           **traces.rocprofv3_csv(RUN, "rank8/2_")}))
        self.assertCountEqual(self.kernels("out.json", "--rank", 8), traces.KERNELS)
        self.assert_comes_back(self.trace({"results.stats.csv": STATISTICS}))
        self.assert_comes_back(self.workload(*map(launch, NAMES), launch("untimed", 0)))
        self.assert_comes_back(self.directory({
            "pmc_perf_0.csv": wide([launch(ns=1000, SQ_WAVES=4)]),
            "pmc_perf_1.csv": wide([launch(ns=1001, TCC_HIT_sum=4)])}))

    def test_filters_are_honoured_and_remembered(self):
        self.waveprof("export", self.run_of(), "--range", "step 10", "-o", "out.db")
        self.assertEqual([count for _, count, _ in self.kernels("out.db")], [1, 1])
        self.assert_mentions(self.stderr, "made with filters")

    def test_what_a_filter_left_out_is_not_idle_time(self):
        run = traces.Run([traces.Kernel("ab"[n % 2], 9 * n, 9 * n + 9, n + 1) for n in range(401)])
        path = self.trace(traces.rocprofv3_csv(run))
        for name in "out.db", "out.json":
            self.waveprof("export", path, "-k", "a", "-o", name)
            split = self.split(name)
            self.assertEqual((split["idle_ns"], split["unrecorded_ns"]), (0, 200 * 9000))
            self.assertEqual([f["rule"] for f in self.json(name)["findings"]
                              if not f["rule"].startswith("launch.")], [])

    def test_a_trace_opens_whole(self):
        path = self.run_of(traces.rocpd)
        expected = self.json(path)
        for name in ("out.db", "out.json"):
            self.waveprof("export", path, "-o", name)
            shown = self.json(name)
            for key in ("timeline", "calls", "copies", "ranges", "findings"):
                self.assertEqual(shown[key], expected[key])

    def test_a_workload_opens_whole_with_the_users_corrections(self):
        path, setting = self.sample(), ("--specs-correction", "max_sclk:1234")
        self.waveprof("export", path, *setting, "-o", "out.db")
        self.assertEqual(self.metrics("out.db"), self.metrics(path, *setting))

    def test_a_latency_keeps_the_counters_of_its_own_pass(self):
        path = self.directory({
            "pmc_perf.csv": wide([launch(SQ_INSTS_LDS=50)]),
            "SQ_INST_LEVEL_LDS.csv": wide(only([launch(SQ_INSTS_LDS=10, SQ_ACCUM_PREV_HIRES=640)],
                                               "SQ_INSTS_LDS", "SQ_ACCUM_PREV_HIRES"))})
        self.waveprof("export", path, "-o", "out.db")
        self.assertEqual(self.metrics("out.db", "-b", 12).value("12.2", "LDS Latency"), 64)
        self.assertEqual(
            self.sql("out.db", "SELECT value FROM counters WHERE name = 'SQ_INSTS_LDS'"), [(50,)])

    def test_later_columns_do_no_harm_but_a_later_version_or_damage_is_refused(self):
        path = self.run_of()
        for statement, cause in [
                ("ALTER TABLE dispatch_rows ADD later", None),
                ("UPDATE waveprof SET value = 2 WHERE key = 'schema_version'", "update waveprof"),
                ("DELETE FROM waveprof", "no schema_version"),
                ("DELETE FROM kernels", "not among the kernels"),
                ("UPDATE dispatch_rows SET rank = 7", "not among the ranks")]:
            self.waveprof("export", path, "-o", "out.db")
            self.sql("out.db", statement)
            if cause:
                self.assert_mentions(self.refusal("kernels", "out.db"), "out.db", cause)
            else:
                self.assertCountEqual(self.kernels("out.db"), traces.KERNELS)

    def test_an_export_beside_its_profile_does_not_count_twice(self):
        path = self.run_of()
        for name in ("sqlite", "chrome", "csv"):
            self.waveprof("export", path, "--to", name, "-o", f"{path}/{name}")
        self.assertCountEqual(self.kernels(path), traces.KERNELS)


class Tables(Exporting):
    def test_sqlite_is_sound_and_its_times_are_exact(self):
        self.waveprof("export", self.run_of(), "--to", "sqlite", "-o", "out")
        self.assertEqual(self.sql("out", "PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(self.sql("out", "PRAGMA user_version"), [(1,)])
        self.assertEqual(
            self.sql("out", "SELECT d.name, d.start_ns, d.range, c.name FROM dispatches d "
                            "JOIN calls c USING (call) WHERE d.id = 1"),
            [(GEMM, traces.ns(50), "inner", "hipLaunchKernel")])

    def test_csv_has_a_column_for_each_chosen_metric(self):
        path = self.hits()
        rows = csv_rows(self.waveprof("export", path, "--to", "csv", "-b", "17.1"))
        self.assertEqual([(row["name"], row["Hit Rate"]) for row in rows], [("a", "75"), ("b", "")])
        self.assert_mentions(self.stderr, "whose counters the profile lacks")
        self.assert_mentions(self.refusal("export", path, "--to", "csv", "-b", "12"), "no metric")

    def test_pandas_needs_no_options(self):
        python = "/usr/bin/python3"  # the one that packages install for
        probe = "import importlib.util; exit(not importlib.util.find_spec('pandas'))"
        if not os.path.exists(python) or subprocess.run([python, "-c", probe]).returncode:
            self.skipTest("needs pandas")
        self.waveprof("export", self.run_of(), "--to", "csv", "-o", "trace")
        self.waveprof("export", self.hits(), "--to", "csv", "-o", "counted")
        script = ("import glob, pandas\n"
                  "all = {path: pandas.read_csv(path) for path in glob.glob('[tc]*/*.csv')}\n"
                  "print(len(all), all['trace/dispatches.csv'].start_ns[0],\n"
                  "      all['counted/metrics.csv']['L2 Cache Hit Rate'].mean())")
        shown = subprocess.check_output([python, "-c", script], cwd=self.root, text=True)
        self.assertEqual(shown.split(), ["46", str(traces.ns(50)), "75.0"])

    def test_no_csv_has_a_formula(self):
        path = self.workload(*(launch(name, SQ_WAVES=1, **{"=TCC_HIT": 1}) for name in NAMES),
                             command="=1+1", hostname="@host")
        self.waveprof("export", path, "--to", "csv", "-o", "out")
        self.waveprof("metrics", path, "--save-dfs", "out/saved")
        self.waveprof("query", path, 'SELECT name AS "=x" FROM kernels', "--format", "csv",
                      "-o", "out/query.csv")
        guarded = set()
        for file in (self.root / "out").rglob("*.csv"):
            for row in csv_rows(file.read_text()):
                for cell in [*row, *row.values()]:
                    self.assertNotRegex(cell, r"\A\s*([=+@]|-(?![\d.e-]+\Z))", file.name)
                    guarded |= {file.name} if cell.startswith("'=") else set()
        self.assertLessEqual({"kernels.csv", "dispatches.csv", "system.csv", "query.csv"}, guarded)
        self.assertTrue([name for name in guarded if name.startswith("0.1")])

    def test_hatchet_has_kernels_inside_their_ranges(self):
        def leaves(node, path):
            inner = sum(child["metrics"]["time (inc)"] for child in node["children"])
            self.assertAlmostEqual(node["metrics"]["time (inc)"], node["metrics"]["time"] + inner)
            path = (*path, node["frame"]["name"])
            return {path: node["metrics"]["time"],
                    **{k: v for child in node["children"] for k, v in leaves(child, path).items()}}
        (root,) = json.loads(self.waveprof("export", self.run_of(), "--to", "hatchet"))
        self.assertEqual(leaves(root, ())["GPU", "step 1", "inner", GEMM], 100e-6)

    def test_hatchet_takes_the_deepest_nesting_of_ranges(self):
        """The backward thread's 256 operators lie inside the 256 ranges of the one that waits."""
        run = traces.Run(
            [traces.Kernel(GEMM, 2000, 2010, 1)], [traces.Call("hipLaunchKernel", 600, 601, 1, 9)],
            ranges=[traces.Range(f"r{n}", 1 + n, 1900 - n) for n in range(256)],
            operators=[traces.Range(f"autograd::engine {n}", 300 + n, 1000 - n, 9)
                       for n in range(256)])
        shown = self.waveprof("export", self.trace(traces.kineto(run)), "--to", "hatchet")
        self.assertEqual(shown.count('"children": ['), 514)
        self.assertTrue(shown.endswith('"children": [' + "]}" * 514 + "]\n"))

    def test_every_column_is_documented(self):
        page = (CHECKOUT / "docs/exports.md").read_text()
        for row in self.rows("query", "--schema"):
            (line,) = [line for line in page.splitlines()
                       if line.startswith(f"| `{row['table']}` |")]
            self.assertIn(f"`{row['column']}`", line)


class Writing(Exporting):
    def test_an_input_is_never_written_over(self):
        path = self.trace({"dispatches.csv": wide([launch()])})
        os.symlink(f"{path}/dispatches.csv", self.root / "link")
        before = (self.root / "link").read_bytes()
        for words in (["sqlite", "-o", f"{path}/dispatches.csv"], ["perfetto", "-o", "link"],
                      ["csv", "-o", path]):
            self.assert_mentions(self.refusal("export", path, "--to", *words, status=2), "an input")
        self.assertEqual(os.listdir(self.root / path), ["dispatches.csv"])
        self.assertEqual((self.root / "link").read_bytes(), before)

    def test_a_link_stays_one(self):
        write(self.root / "target", "old")
        os.symlink("target", self.root / "out.db")
        self.waveprof("export", self.run_of(), "-o", "out.db")
        self.assertCountEqual(self.kernels("target"), traces.KERNELS)

    def test_pc_samples_do_not_vanish_silently(self):
        path = self.trace({"7_kernel_trace.csv": pc_samples.kernel_trace([("k", 2)]),
                           "7_pc_sampling_stochastic.csv":
                           pc_samples.table(pc_samples.hits(3, "s_barrier"))})
        self.waveprof("export", path, "-o", "out.pftrace")
        self.assert_mentions(self.stderr, "PC samples", "--table instructions")
        (row,) = csv_rows(self.waveprof("export", path, "--to", "csv", "--table", "instructions"))
        self.assertEqual((row["instruction"], row["samples"]), ("s_barrier", "3"))

    def test_mistakes_are_named(self):
        path = self.run_of()
        for words, status, cause in [
                ([], 2, "--to"), (["--to", "perfeto"], 2, '"perfetto"'),
                (["--to", "html"], 2, "waveprof report"), (["-o", "a.html"], 2, "waveprof report"),
                (["--to", "sqlite"], 2, "-o profile.db"),
                (["--to", "csv", "--table", "call"], 2, '"calls"'),
                (["--to", "chrome", "--plugin-option", "x=1"], 2, "no option"),
                (["--to", "chrome", "-o", "/dev/full"], 1, "No space"),
                (["-o", "no/such.db"], 1, "cannot write no/such.db")]:
            self.assert_mentions(self.refusal("export", path, *words, status=status), cause)


class Query(Exporting):
    def test_whole_numbers_stay_exact_in_every_format(self):
        path = self.run_of()
        sql = "SELECT min(start_ns) + 1 AS t, -min(start_ns) - 1 AS t, 0.5, NULL FROM dispatches"
        exact = traces.ns(50) + 1
        self.assertEqual(self.json("query", path, sql)["rows"],
                         [{"t": exact, "t_2": -exact, "0.5": 0.5, "NULL": None}])
        self.assertEqual(self.rows("query", path, sql)[0]["t_2"], str(-exact))
        for form in ("text", "md"):
            self.assert_mentions(self.waveprof("query", path, sql, "--format", form), str(exact))

    def test_filters_metrics_and_joins(self):
        path = self.hits()
        self.assertEqual(
            self.json("query", path, "-k", "a", "-b", "17.1",
                      "SELECT value FROM Metrics WHERE name = 'Hit Rate'")["rows"], [{"value": 75}])
        self.assertEqual(
            self.rows("query", path, "SELECT count(*) n FROM dispatch_rows JOIN counter_values "
                                     "USING (dispatch)"), [{"n": "4"}])

    def test_what_the_statement_does_not_name_is_not_read(self):
        path = self.workload(launch(SQ_WAVES="many"))
        self.assertEqual(self.rows("query", path, "SELECT name FROM dispatches"),
                         [{"name": "copy"}])
        self.assert_mentions(self.refusal("query", path, "SELECT * FROM counters"), "many")

    def test_nothing_is_written(self):
        path = self.run_of()
        before = snapshot(self.root)
        for sql in ("ATTACH 'x.db' AS x", "VACUUM INTO 'x.db'", "VACUUM", "DELETE FROM kernels",
                    "PRAGMA temp_store = FILE", "CREATE TEMP TABLE t (x)", "SELECT 1; SELECT 2",
                    " "):
            self.assert_mentions(self.refusal("query", path, sql, status=2), "one SELECT")
        self.refusal("query", path, "SELECT load_extension('x')", status=2)
        # Large enough for SQLite to sort in a temporary file, which would touch its directory.
        self.waveprof("query", path,
                      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000) "
                      "SELECT count(*) FROM (SELECT 1 FROM n GROUP BY randomblob(300))",
                      SQLITE_TMPDIR=str(self.root))
        self.assertEqual(snapshot(self.root), before)

    def test_mistakes_show_before_the_profile_is_read(self):
        for sql, cause in [("SELECT nam FROM kernels", '"name"'), ("SELEC 1", 'near "SELEC"'),
                           ("SELECT * FROM dispatch", '"dispatches"')]:
            self.assert_mentions(self.refusal("query", "absent", sql, status=2), cause)
        self.assert_mentions(self.refusal("query", self.run_of(), status=2), "give the SQL")
